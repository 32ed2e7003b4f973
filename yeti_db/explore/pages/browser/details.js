/** The panel beside the picture, about one gene or one edge. */
import { answers, ask, link, recall, records } from "ask.js";
import { button, h, hint, later } from "dom.js";
import { bars, table, text, where } from "table.js";

/** @import {Row} from "ask.js" */
/** @import {Edge, Gene, Picture} from "figure.js" */

const PARTS_AT_FIRST = 9;

/** List a row's values under their titles. @param {Row} values */
const facts = (values) =>
  h(
    "dl",
    {},
    Object.entries(values)
      .filter(([, value]) => value !== null && value !== undefined)
      .map(([name, value]) => h("div", {}, h("dt", {}, name.replaceAll("_", " ")), h("dd", {}, text(value)))),
  );

/** Link to the selected processes that a gene belongs to. @param {string} network @param {string} gene */
async function processesOf(network, gene) {
  const { processes, members } = (await recall("study", network)).answer;
  const own = processes ? records(processes).filter(({ context }) => members[context]?.includes(gene)) : [];
  const items = own.map(({ name, context }) => h("li", {}, link(name, "processes", { network, process: context })));
  return own.length > 0 && [h("h3", {}, "In these processes of the study"), h("ul", {}, items.slice(0, 6))];
}

/** @param {string} network @param {Gene} gene @param {Picture} picture
 * @param {{pick: (names: string[]) => void, actions: HTMLElement | false, statistics?: Row}} page */
export function geneDetails(network, { name, gene_id, description }, picture, { pick, actions, statistics }) {
  const own = picture.edges.filter((edge) => edge.gene_a === name || edge.gene_b === name);
  const label = (/** @type {Edge} */ { gene_a, gene_b, direction }) =>
    direction ? `${gene_a} ${direction} ${gene_b}` : gene_a === name ? gene_b : gene_a;
  const rows = own.map((edge) => [label(edge), edge.weight, edge.gain ?? null, edge.known]);
  const partner = (/** @type {string} */ shown) => {
    const edge = own.filter((edge) => label(edge) === shown)[0];
    return button(shown, () => pick([edge.gene_a, edge.gene_b]), { class: "link" });
  };
  const otherNames = async () => {
    /** @type {string[]} */
    const all = (await ask("names", { network, gene: gene_id })).answer[name];
    const others = all.filter((other) => other !== name && other !== gene_id && !/\d{5}/.test(other));
    return others.length > 0 && hint(`Also known as ${others.slice(0, 12).join(", ")}.`);
  };
  const { gene: _, ...figures } = statistics ?? {};
  const edges = where({ columns: ["partner", "weight", "gain", "known"], rows }, () => true);
  return [
    h("h2", {}, name),
    h("p", {}, description),
    later(otherNames, ""),
    actions,
    facts(figures),
    h("h3", {}, "Edges in this picture"),
    table(edges, { cells: { partner }, page: 8, empty: "None at this weight." }),
    later(async () => processesOf(network, name), ""),
    !answers && h("p", {}, link("Find its module", "modules", { network, gene: name })),
  ];
}

/** Get the reasons for an edge. A report holds only the largest parts. @param {string} network @param {Edge} edge */
async function explanation(network, { gene_a, gene_b }) {
  if (!answers) return (await ask("explain", { network, gene_a, gene_b })).answer;
  const index = answers.view.edges.rows.findIndex((/** @type {string[]} */ [a, b]) => a === gene_a && b === gene_b);
  return { sentences: [], parts: { columns: ["dataset", "detail", "log_odds"], rows: answers.evidence[index] } };
}

/** @param {string} network @param {Edge} edge */
export function edgeDetails(network, edge) {
  const { gene_a, gene_b, direction, ...figures } = edge;
  const reasons = async () => {
    const { sentences, parts, direct } = await explanation(network, edge);
    const all = records(parts).filter((part) => part.log_odds !== 0);
    const shares = { columns: ["evidence", "log_odds"], rows: all.map((part) => [part.dataset, part.log_odds]) };
    const evidence = (/** @type {string} */ name) => {
      const { detail, score } = all.filter((part) => part.dataset === name)[0];
      return h("span", {}, name, h("small", {}, detail ?? (score !== null && `score ${text(score)}`)));
    };
    return [
      facts({ "chance that it is direct": direct }),
      h(
        "ul",
        {},
        sentences.map((/** @type {string} */ sentence) => h("li", {}, sentence)),
      ),
      table(shares, { cells: { evidence, ...bars(shares, "log_odds") }, page: PARTS_AT_FIRST + 1 }),
      hint("These parts add up to the log-odds of the weight."),
    ];
  };
  return [
    h("h2", {}, `${gene_a} ${direction ?? "–"} ${gene_b}`),
    facts(figures),
    edge.gain !== undefined && hint("The gain is the weight here, less the weight in the generic network."),
    h("h3", {}, "Why this edge is there"),
    later(reasons),
  ];
}
