/** The pages that ask one question and show its table: compare, prioritize and search. */
import { address, ask, geneLink, go, link, records } from "ask.js";
import { card, field, fill, form, h, hint, later, notesOf, row, select, submitButton } from "dom.js";
import { table, where, withLast } from "table.js";

/** @import {Row} from "ask.js" */

const LONGEST_IN_ADDRESS = 20_000;
/** @type {Record<string, string>} */
const KINDS = { process: "Processes", edge: "Edges that differ most", gene: "Genes that differ most" };

/** @param {string} first @param {URLSearchParams} query @param {string[]} networks */
export function comparePage(first, query, networks) {
  const second = query.get("second");
  const others = networks.filter((name) => name !== first);
  if (!others.length) return hint("There is no other network of this kind to compare with.");
  const choice = select(others, second);
  const name = (/** @type {string} */ gene, /** @type {Row} */ { kind, partner, change, ...weights }) => {
    const network = change > 0 ? second : first;
    const genes = partner ? [gene, partner] : [gene];
    const reach = partner && { top: 5, min_weight: Math.floor(100 * Math.max(weights.first, weights.second)) / 100 };
    return ["edge", "gene"].includes(kind) ? link(gene, "explore", { network, genes, select: genes, ...reach }) : gene;
  };
  const result = async () => {
    const { answer, notes } = await ask("compare", { first, second });
    const { differences, conclusion } = answer;
    const kinds = new Set(records(differences).map((record) => record.kind));
    const part = (/** @type {string} */ kind) => {
      const rows = withLast(
        where(differences, (record) => record.kind === kind),
        "kind",
      );
      return card(KINDS[kind] ?? kind, table(rows, { name: `${first} and ${second}, ${kind}`, cells: { name } }));
    };
    return [
      conclusion && h("p", { id: "conclusion" }, conclusion),
      hint(`First is ${first}, and second is ${second}.`),
      ...notesOf(notes),
      ...[...kinds].map(part),
    ];
  };
  return [
    form(
      () => go("compare", { network: first, second: choice.value }),
      row(field(`Compare ${first} with`, choice), submitButton("Compare")),
    ),
    second && later(result, "Comparing…"),
  ];
}

/** @param {string} network @param {URLSearchParams} query */
export function prioritizePage(network, query) {
  const box = h("textarea", { rows: 4, required: true, spellcheck: "false" }, query.get("genes"));
  const column = h("input", { value: query.get("score"), placeholder: "automatic" });
  const [file, output] = [h("input", { type: "file" }), h("div")];
  file.addEventListener("change", async () => {
    box.value = (await file.files?.[0]?.text()) ?? "";
  });
  const result = async () => {
    const { answer, notes } = await ask("prioritize", { network, text: box.value, score: column.value || null });
    const fresh = records(answer).filter((record) => !record.given);
    const genes = fresh.slice(0, 15).map((record) => record.gene);
    const cells = { gene: (/** @type {string} */ gene) => geneLink(network, gene) };
    return card(
      "The best candidates",
      notesOf(notes),
      row(link("Draw the best 15 new ones", "explore", { network, genes, top: 2 }, "button")),
      table(answer, { name: `${network} candidates`, cells }),
    );
  };
  const rank = () => {
    const genes = box.value.length < LONGEST_IN_ADDRESS ? box.value : null;
    history.replaceState(null, "", address("prioritize", { network, genes, score: column.value }));
    fill(output, later(result, "Ranking…"));
  };
  if (box.value) rank();
  const controls = [
    field("Paste a hit list, or a table with a score for each gene, to find more genes like them", box),
    row(field("Or open a text file", file), field("--score, the column to use", column), submitButton("Rank")),
  ];
  return [form(rank, controls), output];
}

/** @param {URLSearchParams} query @param {string[]} analyses */
export function searchPage(query, analyses) {
  const [text, like] = [query.get("text") ?? "", query.get("like")];
  const box = h("input", { type: "search", value: text, placeholder: "Words, an accession or a MeSH term" });
  const model = select(["", ...analyses], like, "choose a study");
  model.addEventListener("change", () => go("search", { like: model.value }));
  const network = (/** @type {string} */ name) =>
    analyses.includes(name) ? link(name, "summary", { network: name }) : name;
  const result = async () => {
    const { answer, notes } = await ask("search", { text, like });
    return card(
      "",
      notesOf(notes),
      table(answer, { name: "datasets", cells: { network }, empty: "No dataset matches." }),
    );
  };
  return [
    h("h1", {}, "The catalog of datasets"),
    form(
      () => go("search", { text: box.value }),
      row(field("Search", box), submitButton("Search"), field("Or find those like", model)),
    ),
    later(result, "Searching…"),
  ];
}
