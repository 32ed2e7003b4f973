/** The page with the picture. All that it shows is in its address. */
import { address, answers, ask, askForFile, go, names, offline, recall, records } from "ask.js";
import { Canvas } from "canvas.js";
import { edgeDetails, geneDetails } from "details.js";
import {
  button,
  failure,
  field,
  fill,
  form,
  h,
  hint,
  later,
  notesOf,
  row,
  saveButton,
  select,
  submitButton,
} from "dom.js";
import { asPng, asSvg, caption, figure, legendOnScreen } from "figure.js";
import { saveTable, where } from "table.js";

/** @import {Parameters, Row} from "ask.js" */
/** @import {Edge, Gene, Picture} from "figure.js" */
/** @typedef {{network: string, genes: string[], hide: string[], top: number | null,
 *   min_weight: number | null}} Choice */

const PARTNERS = ["", "0", "1", "2", "3", "5", "8", "12", "20", "30", "50", "100"];

/** A box for gene names, which suggests genes for the last word under any of their names. @param {string} value */
function geneBox(value) {
  const list = h("datalist", { id: "suggestions" });
  const placeholder = offline ? "Any name of a gene" : "Symbols, former names or IDs";
  const input = h("input", { value, placeholder, list: list.id, autocomplete: "off", spellcheck: "false" });
  const option = (/** @type {string} */ value, label = "") => h("option", { value }, label);
  if (answers)
    fill(
      list,
      Object.keys(answers.names).map((name) => option(name)),
    );
  let timer = 0;
  const suggest = async () => {
    const [, before, text] = input.value.match(/^(.*?)([^\s,;]*)$/) ?? [];
    if (offline || text.length < 2) return;
    const found = records((await ask("suggest", { text })).answer);
    const about = (/** @type {Row} */ { gene, name, description }) =>
      [name === gene ? "" : `(${name})`, description].join(" ");
    fill(
      list,
      found.map((match) => option(before + match.gene, about(match))),
    );
  };
  input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(() => suggest().catch(() => fill(list)), 150);
  });
  return { input, list };
}

/** The buttons that save what is on screen.
 * @param {Choice} choice @param {import("ask.js").Table} edges @param {() => Picture} shown */
function downloads(choice, edges, shown) {
  const [name, trouble] = [choice.network, h("div")];
  /** @param {string} label @param {string} suffix @param {() => Blob | Promise<Blob>} make */
  const saver = (label, suffix, make) => saveButton(label, `${name}.${suffix}`, make, trouble);
  /** @param {string} question @param {object} more */
  const fetched = (question, more = {}) => askForFile(question, { choice, ...more });
  const least = () => shown().edges.at(-1)?.weight ?? 2;
  const fromServer = [
    saver("Cytoscape", "cx2", () => fetched("view_file", { cut: least(), suffix: "cx2" })),
    saver("GraphML", "graphml", () => fetched("view_file", { cut: least(), suffix: "graphml" })),
    saver("Offline report", "html", () => fetched("report")),
  ];
  return [
    row(
      h("strong", {}, "Save as"),
      saver("SVG", "svg", () => asSvg(figure(shown(), name))),
      saver("PNG", "png", () => asPng(figure(shown(), name))),
      button("CSV", () =>
        saveTable(
          `${name} edges`,
          where(edges, (edge) => edge.weight >= least()),
        ),
      ),
      !offline && fromServer,
    ),
    trouble,
  ];
}

/** Draw a view with its slider, legend, panel and downloads.
 * @param {Choice} choice @param {URLSearchParams} query @param {any} view @param {Map<string, Row>} statistics */
function picturePanel(choice, query, view, statistics) {
  const { network } = choice;
  const edges = /** @type {Edge[]} */ (records(view.edges));
  const genes = /** @type {Gene[]} */ (records(view.genes));
  if (statistics.values().next().value?.log_fold_change !== undefined) {
    for (const gene of genes) gene.change = statistics.get(gene.name)?.log_fold_change ?? null;
  }
  const [aside, legend] = [h("aside", { "aria-live": "polite" }), h("div", { class: "legend" })];
  const count = h("span", { id: "caption", role: "status" });
  const [min, max] = [edges.at(-1), edges[0]].map((edge) => Math.floor((edge?.weight ?? 0) * 1000) / 1000);
  const slider = h("input", { type: "range", min, max, step: 0.001, value: query.get("cut") ?? min, input: redraw });
  const canvas = new Canvas(pick);
  let picked = names(query.get("select"));
  /** @type {Picture} */
  let picture;

  /** @param {Parameters} changes */
  const here = (changes) => ({ ...Object.fromEntries(query), ...changes });

  function redraw() {
    const strong = edges.filter((edge) => edge.weight >= slider.valueAsNumber);
    const present = new Set([...view.asked, ...strong.flatMap((edge) => [edge.gene_a, edge.gene_b])]);
    const shown = new Map(genes.filter(({ name }) => present.has(name)).map((gene) => [gene.name, gene]));
    const cut = Math.max(view.complete_from, slider.valueAsNumber);
    picture = { genes: shown, edges: strong, asked: view.asked, directed: view.directed, cut };
    canvas.show(picture);
    canvas.mark(picked);
    count.textContent = caption(picture);
    fill(legend, legendOnScreen(picture));
  }

  /** @param {string} name */
  function actions(name) {
    const [given, kept] = [view.asked.includes(name), { genes: view.asked, top: view.top, cut: null }];
    const rest = view.asked.filter((/** @type {string} */ other) => other !== name);
    const grow = { ...kept, genes: [...rest, name], top: view.top || null, select: name };
    const prune = { ...kept, genes: rest, hide: [...choice.hide, name], select: null };
    return row(
      !given && button("Add its partners", () => go("explore", here(grow))),
      rest.length > 0 && button("Centre on it", () => go("explore", { network, genes: name, select: name })),
      rest.length > 0 && button("Remove", () => go("explore", here(prune))),
    );
  }

  /** @param {string[]} chosen */
  function pick(chosen) {
    const gene = chosen.length === 1 && picture.genes.get(chosen[0]);
    const edge = picture.edges.find((edge) => edge.gene_a === chosen[0] && edge.gene_b === chosen[1]);
    const hadFocus = aside.contains(document.activeElement);
    picked = gene || edge ? chosen : [];
    canvas.mark(picked);
    if (gene) {
      const page = { pick, actions: !offline && actions(gene.name), statistics: statistics.get(gene.name) };
      fill(aside, geneDetails(network, gene, picture, page));
    } else if (edge) fill(aside, edgeDetails(network, edge));
    else {
      const meaning = view.directed ? "one gene regulates the other" : "two genes work in the same process";
      fill(
        aside,
        h("h2", {}, "Pick a gene or an edge"),
        h("p", {}, `An edge's weight is the estimated chance that ${meaning}. Pick one to see its evidence.`),
        hint("Drag genes to arrange the figure, and scroll to zoom. By keyboard, Tab to a gene and press Enter."),
      );
    }
    if (hadFocus) aside.focus();
    query.set("select", String(picked));
    query.set("cut", slider.valueAsNumber > min ? slider.value : "");
    if (aside.isConnected) history.replaceState(null, "", address("explore", here({})));
  }

  aside.tabIndex = -1;
  slider.addEventListener("change", () => pick(picked));
  redraw();
  pick(picked);
  const left = h(
    "div",
    { class: "picture" },
    row(h("label", { class: "slider" }, "Hide weaker edges", slider), count, canvas.buttons),
    canvas.element,
    legend,
  );
  return [h("div", { class: "view" }, left, aside), ...downloads(choice, view.edges, () => picture)];
}

/** The form of a report, which can only find genes in its one picture. @param {string} network */
function finder(network) {
  const [{ input, list }, trouble] = [geneBox(""), h("div")];
  const find = () => {
    const wanted = input.value.trim().toUpperCase();
    /** @type {[string, string[]][]} */
    const all = Object.entries(answers?.names);
    const found =
      all.find(([symbol]) => symbol.toUpperCase() === wanted) ??
      all.find(([, others]) => others.some((other) => other.toUpperCase() === wanted));
    if (found) go("explore", { network, select: found[0] });
    else fill(trouble, failure(`${input.value} is not in this picture. \`yeti-db serve\` shows any gene.`));
  };
  return form(find, row(field("Gene", input, list), submitButton("Find")), trouble);
}

/** @param {string} network @param {URLSearchParams} query */
export function explorePage(network, query) {
  const [top, least] = [query.get("top"), query.get("min_weight")];
  /** @type {Choice} */
  const choice = {
    network,
    genes: names(query.get("genes")),
    hide: names(query.get("hide")),
    top: top ? +top : null,
    min_weight: least ? +least : null,
  };
  const { input, list } = geneBox(choice.genes.join(" "));
  const partners = select(PARTNERS.includes(top ?? "") ? PARTNERS : [...PARTNERS, top ?? ""], top, "automatic");
  const weight = h("input", { type: "number", min: 0, max: 1, step: "any", value: least, placeholder: "automatic" });
  const show = () =>
    go("explore", { network, genes: names(input.value), top: partners.value, min_weight: weight.value });
  partners.addEventListener("change", show);
  const restore = () => go("explore", { ...choice, hide: null });
  const controls = row(
    field("Genes", input, list),
    field("Partners of each", partners),
    field("Least weight", weight),
    submitButton("Show"),
    choice.hide.length > 0 && button(`Bring back ${choice.hide.length} removed`, restore),
  );
  const drawn = later(async () => {
    const [{ answer, notes }, genes] = await Promise.all([ask("view", { choice }), recall("genes", network)]);
    const statistics = new Map((genes.answer ? records(genes.answer) : []).map((gene) => [gene.gene, gene]));
    input.value ||= offline ? "" : answer.asked.join(" ");
    return [...notesOf(notes), ...picturePanel(choice, query, answer, statistics)];
  }, "Drawing…");
  return [offline ? finder(network) : form(show, controls), drawn];
}
