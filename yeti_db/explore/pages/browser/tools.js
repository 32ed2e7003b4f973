/** The pages that ask one question and show its table: compare, prioritize and search. */
import { ask, geneLink, go, link, names, records } from "ask.js";
import { card, field, form, h, hint, later, notesOf, row, select, submitButton } from "dom.js";
import { table, where } from "table.js";

/** @import {Row} from "ask.js" */

/** @type {Record<string, string>} */
const KINDS = { process: "Processes", edge: "Edges that differ most", gene: "Genes that differ most" };

/** @param {string} first @param {URLSearchParams} query @param {string[]} networks */
export function comparePage(first, query, networks) {
  const second = query.get("second");
  const others = networks.filter((name) => name !== first);
  if (!others.length) return hint("There is no other network of this kind to compare with.");
  const choice = select(others, second);
  const name = (/** @type {string} */ gene, /** @type {Row} */ { kind, partner, change }) => {
    const network = change > 0 ? second : first;
    const genes = partner ? [gene, partner] : [gene];
    return ["edge", "gene"].includes(kind) ? link(gene, "explore", { network, genes, select: genes }) : gene;
  };
  const result = async () => {
    const { answer, notes } = await ask("compare", { first, second });
    const kinds = new Set(records(answer).map((record) => record.kind));
    const part = (/** @type {string} */ kind) => {
      const rows = where(answer, (record) => record.kind === kind);
      return card(KINDS[kind] ?? kind, table(rows, { name: `${first} and ${second}, ${kind}`, cells: { name } }));
    };
    return [hint(`First is ${first}, and second is ${second}.`), ...notesOf(notes), ...[...kinds].map(part)];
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
  const genes = names(query.get("genes"));
  const box = h("textarea", { rows: 4, required: true, spellcheck: "false" }, genes.join(" "));
  const result = async () => {
    const { answer, notes } = await ask("prioritize", { network, genes });
    const best = records(answer)
      .slice(0, 15)
      .map((record) => record.gene);
    const cells = { gene: (/** @type {string} */ gene) => geneLink(network, gene) };
    return card(
      "Candidates",
      notesOf(notes),
      row(link("Draw the best 15", "explore", { network, genes: best, top: 2 }, "button")),
      table(answer, { name: `${network} candidates`, cells }),
    );
  };
  return [
    form(
      () => go("prioritize", { network, genes: names(box.value) }),
      field("Paste genes that you trust, such as the hits of a screen, to rank the genome by likeness to them", box),
      row(submitButton("Rank")),
    ),
    genes.length > 0 && later(result, "Ranking…"),
  ];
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
