/** The pages about one study: its summary, processes, genes, modules and inputs. */
import { askForFile, geneLink, link, offline, recall, records } from "ask.js";
import { card, h, hint, later, notesOf, row, saveButton } from "dom.js";
import { image } from "figure.js";
import { bars, table, where, withLast } from "table.js";

/** @import {Row, Table} from "ask.js" */

const LEADING = 6;
const GENES_DRAWN = 60;

/** @param {string} network */
const geneCell = (network) => ({ gene: (/** @type {string} */ gene) => geneLink(network, gene) });

/** Link to a picture of the first genes of a list, with no further partners.
 * @param {string} network @param {Table} genes */
function drawLink(network, genes) {
  const usable = records(genes).filter((record) => record.expressed !== false);
  const first = usable.slice(0, GENES_DRAWN).map((record) => record.gene);
  const label = usable.length > first.length ? `Draw the first ${first.length}` : "Draw these genes";
  return !offline && first.length > 0 && link(label, "explore", { network, genes: first, top: 0 }, "button primary");
}

/** @param {string} network @param {any} study */
function about(network, { processes, title, findings, verdict, fdr: level }) {
  const leading = records(processes).filter(({ coefficient }) => coefficient > 0);
  const groups = [...Map.groupBy(leading, (process) => process.group).values()].slice(0, LEADING);
  const item = (/** @type {Row[]} */ [{ name, context, direction, fdr }, ...related]) =>
    h(
      "li",
      {},
      link(name, "processes", { network, process: context }),
      direction && h("span", { class: `tag ${direction}` }, direction),
      fdr > level && h("span", { class: "tag" }, "only a lead"),
      related.length > 0 && h("small", {}, `with ${related.length} related, such as ${related[0].name}`),
    );
  return card(
    "What the study is about",
    title && h("p", {}, title),
    findings && h("p", {}, findings.summary),
    verdict && h("p", {}, verdict),
    h("p", {}, groups.length ? "The leading processes:" : "No process stands out in this study."),
    h("ol", {}, groups.map(item)),
  );
}

/** @param {any} study */
function trust({ description, summary, kind, findings, notes = [] }) {
  const reliability = summary?.reliability;
  const caveat =
    kind === "knockdown"
      ? "An edge says that one gene's knockdown moves the other, which may be indirect."
      : "Edges are hypotheses to test. They rest mostly on public data, and favour well-studied genes.";
  return card(
    "How far to trust it",
    h("p", { id: "description" }, description),
    reliability !== undefined &&
      h(
        "label",
        { class: "slider" },
        "Reliability of its own co-expression",
        h("meter", { value: reliability, low: 0.3, high: 0.6, optimum: 1 }),
        reliability.toFixed(2),
      ),
    [...notes, ...(findings?.cautions ?? [])].map((/** @type {string} */ caution) =>
      h("p", { class: "warning" }, caution),
    ),
    hint(caveat),
  );
}

/** @param {string} network @param {Table} genes */
const leadingGenes = (network, genes) =>
  card(
    "The leading genes",
    table({ ...genes, rows: genes.rows.slice(0, 10) }, { cells: geneCell(network) }),
    row(
      link("All genes", "genes", { network }, "button"),
      drawLink(network, { ...genes, rows: genes.rows.slice(0, 30) }),
    ),
  );

/** @param {string} network */
export const summaryPage = (network) =>
  later(async () => {
    const [{ answer: study }, { answer: genes }] = await Promise.all([
      recall("study", network),
      recall("genes", network),
    ]);
    const status = h("div");
    const workbook = saveButton(
      "Save all for Excel",
      `${network}.xlsx`,
      () => askForFile("workbook", { network }),
      status,
    );
    const unassessed = "Not assessed yet. The command yeti-db knockdown assess holds it to a reference.";
    return [
      h("div", { class: "cards" }, study.processes && about(network, study), trust(study)),
      row(
        link("Explore the network", "explore", { network }, "button primary"),
        !offline && study.processes && workbook,
      ),
      status,
      genes && leadingGenes(network, genes),
      study.assessment && card("Assessment", table(study.assessment, { empty: unassessed })),
    ];
  });

/** Show some genes with the study's statistics, the most relevant first.
 * @param {string} network @param {string} title @param {string[]} members */
async function geneCard(network, title, members) {
  const { answer } = await recall("genes", network);
  const listed = new Set(members);
  const genes = answer ? where(answer, ({ gene }) => listed.delete(gene)) : { columns: ["gene"], rows: [] };
  if (!genes.columns.length) genes.columns = ["gene"];
  genes.rows.push(...[...listed].map((gene) => genes.columns.map((column) => (column === "gene" ? gene : null))));
  return card(title, row(drawLink(network, genes)), table(genes, { name: title, cells: geneCell(network), page: 12 }));
}

/** @param {string} network @param {URLSearchParams} query */
export const processesPage = (network, query) =>
  later(async () => {
    const { processes, members, lasso } = (await recall("study", network)).answer;
    const chosen = records(processes).find(({ context }) => context === query.get("process"));
    const name = (/** @type {string} */ label, /** @type {Row} */ { context }) =>
      link(label, "processes", { network, process: context });
    const meaning = lasso
      ? "A negative coefficient corrects the others; it does not mean that the process is off."
      : "The coefficient says how far a process stands out, and the weight how much more it counts in the network.";
    const options = { name: `${network} processes`, cells: { name, ...bars(processes, "coefficient") } };
    return [
      chosen && (await geneCard(network, `Genes of ${chosen.name}`, members[chosen.context] ?? [])),
      card(
        "Processes",
        hint(meaning),
        table(withLast(processes, "context"), { ...options, empty: "No process stands out in this study." }),
      ),
      lasso && card("Lasso path", image(lasso, "The coefficient of each process at each step of the lasso")),
    ];
  });

/** @param {string} network */
export const genesPage = (network) =>
  later(async () => {
    const { answer, notes } = await recall("genes", network);
    if (!answer) return hint("This network has no statistics for its genes.");
    return card("Genes", notesOf(notes), table(answer, { name: `${network} genes`, cells: geneCell(network) }));
  });

/** @param {Table} tests */
function strongestFirst({ columns, rows }) {
  const pvalue = columns.indexOf("pvalue");
  return { columns, rows: rows.toSorted((a, b) => a[pvalue] - b[pvalue]) };
}

/** @param {string} network @param {URLSearchParams} query */
export const modulesPage = (network, query) =>
  later(async () => {
    const { answer, notes } = await recall("modules", network);
    const sought = query.get("gene");
    const chosen = query.get("module") ?? String(records(answer.genes).find(({ gene }) => gene === sought)?.module);
    const members = records(answer.genes).filter(({ module }) => String(module) === chosen);
    const module = (/** @type {number} */ number) => link(`Module ${number}`, "modules", { network, module: number });
    const cells = { module, ...geneCell(network) };
    const genes = where(answer.genes, ({ module }) => String(module) === chosen);
    const status = h("div");
    const heatMap = (/** @type {string} */ suffix) =>
      saveButton(
        suffix.toUpperCase(),
        `${network} traits.${suffix}`,
        () => askForFile("heat_map", { network, suffix }),
        status,
      );
    return [
      sought && hint(`${sought} is in ${members.length ? `module ${chosen}` : "no module"}.`),
      members.length > 0 &&
        card(
          `Genes of module ${chosen}`,
          row(drawLink(network, genes)),
          table(genes, { name: `module ${chosen}`, cells: geneCell(network), page: 12 }),
        ),
      card(
        "Modules",
        hint(
          "Groups of genes that are tightly linked in this network, each named for a process if one is strong in it.",
        ),
        notesOf(notes),
        table(withLast(answer.modules, "term"), { name: `${network} modules`, cells, empty: "There are no modules." }),
      ),
      answer.traits &&
        card(
          "Modules against the samples' traits",
          hint("The traits are the columns of the sample sheet, and “(contrast)” is the comparison that you chose."),
          answer.traits.rows.length > 0 && row(h("strong", {}, "Save the heat map as"), heatMap("svg"), heatMap("png")),
          status,
          table(strongestFirst(answer.traits), { name: `${network} traits`, cells, page: 8 }),
        ),
      card("Find a gene's module", table(answer.genes, { name: `${network} module genes`, cells, page: 5 })),
    ];
  }, "Finding modules…");

/** @param {string} network */
export const inputsPage = (network) =>
  later(async () => {
    const { loads, samples } = (await recall("study", network)).answer;
    return [
      samples && card("Samples", table(samples, { name: `${network} samples`, page: 8 })),
      card("What was loaded", table(loads, { name: `${network} inputs` })),
    ];
  });
