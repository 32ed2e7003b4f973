/** The first page: the networks, or else how to get a warehouse. */
import { ask, link } from "ask.js";
import { button, card, h, hint, later, row } from "dom.js";
import { run, watch } from "job.js";
import { table } from "table.js";

/** @import {Row} from "ask.js" */

/** Open what a finished job made. @param {Row | undefined} result */
function arrive(result) {
  if (!result) return;
  if (result.network) history.pushState(null, "", `#/summary?${new URLSearchParams({ network: result.network })}`);
  location.reload();
}

/** @param {Row} network */
const networkCard = ({ name, kind, state, detail }) =>
  h(
    "section",
    { class: "card" },
    h("h2", {}, link(name, kind === "generic" ? "explore" : "summary", { network: name })),
    h(
      "p",
      {},
      { yeti: "Tailored to a study", knockdown: "Directed, from knockdowns" }[String(kind)] ?? "From public data alone",
    ),
    hint(detail),
    state === "stale" && h("p", { class: "warning" }, "Stale: the compendium or the build has changed since."),
  );

/** @param {any} home @param {Row[]} status @param {Row[]} networks */
export function homePage(home, status, networks) {
  const progress = h("div", { class: "job" });
  /** @param {string} label @param {string} kind */
  const starter = (label, kind) => button(label, () => run(kind, progress).then(arrive), { class: "primary" });
  const resume = later(async () => {
    const { answer } = await ask("job");
    if (answer?.state === "running") watch(progress).then((result) => progress.isConnected && arrive(result));
    return false;
  }, "");
  if (!home.status) {
    return [
      h("h1", {}, "Gene networks tailored to your own data"),
      h(
        "p",
        {},
        `There is no warehouse at ${home.file} yet. A warehouse holds the public data that networks are learned from.`,
      ),
      h(
        "div",
        { class: "cards" },
        card(
          "Try the demo",
          h("p", {}, "Simulated genes, offline, in a minute or two. It goes when the server stops."),
          starter("Make the demo", "demo"),
        ),
        card(
          "Start with human data",
          h("p", {}, "Downloads about 400 MB of public data and learns from it. You do this once."),
          starter("Make the starter", "starter"),
        ),
      ),
      progress,
      resume,
    ];
  }
  const outdated = status.some(({ state }) => state === "stale") || !status.some(({ kind }) => kind === "build");
  const many = networks.length > 12;
  const listed = {
    columns: ["name", "state", "detail"],
    rows: networks.map((one) => [one.name, one.state, one.detail]),
  };
  const name = (/** @type {string} */ network) => link(network, "summary", { network });
  return [
    row(h("h1", {}, "Networks"), link("Analyze your data", "upload", {}, "button primary")),
    outdated && card("The networks are not up to date with the data", starter("Build and refresh", "build")),
    progress,
    resume,
    many
      ? card("", table(listed, { name: "networks", cells: { name } }))
      : h("div", { class: "cards" }, networks.map(networkCard)),
    h("details", {}, h("summary", {}, `All that ${home.file} holds`), table(home.status)),
  ];
}
