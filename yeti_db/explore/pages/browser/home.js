/** The first page: the networks, or else how to get a warehouse. */
import { ask, link, recall } from "ask.js";
import { button, card, h, hint, later, notesOf, row } from "dom.js";
import { run, watch } from "job.js";
import { table } from "table.js";

/** @import {Row} from "ask.js" */

/** Open what a finished job made. @param {Row | undefined} result */
function arrive(result) {
  if (!result) return;
  if (result.network) history.pushState(null, "", `#/summary?${new URLSearchParams({ network: result.network })}`);
  location.reload();
}

/** @param {string} network */
async function studyInBrief(network) {
  const { title, findings, samples } = (await recall("study", network)).answer;
  const count = samples.rows.length;
  return hint(title && `${title}. `, findings?.summary ?? (count > 1 ? `${count} samples, with no contrast.` : ""));
}

/** Say what must be done before all networks can be used, if anything. @param {Row[]} status */
function neededWork(status) {
  const builds = status.filter(({ kind }) => kind === "build");
  const stale = status.filter(({ kind, state }) => kind !== "build" && state === "stale");
  if (!builds.length)
    return {
      title: "The networks are not built yet",
      why: "Public data is loaded, but nothing has been learned from it. With human data that takes some minutes.",
      label: "Build the networks",
    };
  if (builds.some(({ state }) => state === "stale"))
    return {
      title: "The public data has changed since the networks were built",
      why: "Stored results can still be read. For new ones, learn from the data again and redo your analyses.",
      label: "Build and refresh",
    };
  if (!stale.length) return undefined;
  return {
    title: "Some networks come from an earlier build",
    why: "Their stored results can still be read. Refreshing redoes them with the same samples and options.",
    label: "Refresh",
  };
}

/** @param {Row[]} status */
export const canAnalyze = (status) => status.some(({ kind, state }) => kind === "build" && state === "fresh");

/** The card that offers the needed work, and shows it being done. @param {Row[]} status */
export function workCard(status) {
  const [work, progress] = [neededWork(status), h("div", { class: "job" })];
  return work && card(work.title, h("p", {}, work.why), jobButton(work.label, "build", progress), progress);
}

/** @param {string} label @param {string} kind @param {HTMLElement} progress */
const jobButton = (label, kind, progress) =>
  button(label, () => run(kind, progress).then(arrive), { class: "primary" });

/** Show the job that is running, if there is one, as after a reload. */
export async function runningJob() {
  const progress = h("div", { class: "job" });
  if ((await ask("job")).answer?.state !== "running") return false;
  watch(progress).then((result) => progress.isConnected && arrive(result));
  return progress;
}

/** Keep the warnings of a finished starter at hand, such as on a download that was left out. */
async function lastWarnings() {
  const { kind, state, notes = [] } = (await ask("job")).answer ?? {};
  const warnings = notes.filter((/** @type {import("dom.js").Note} */ note) => note.warning);
  if (state !== "done" || kind !== "starter" || !warnings.length) return false;
  return h(
    "details",
    {},
    h("summary", {}, `The starter is done. See its warnings (${warnings.length})`),
    notesOf(warnings),
  );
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
    kind === "yeti" ? later(() => studyInBrief(name), "") : hint(detail),
    state === "stale" && h("p", { class: "warning" }, "Stale: the compendium or the build has changed since."),
  );

/** @param {any} home @param {Row[]} status @param {Row[]} networks */
export function homePage(home, status, networks) {
  const progress = h("div", { class: "job" });
  const resume = later(runningJob, "");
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
          jobButton("Make the demo", "demo", progress),
        ),
        card(
          "Start with human data",
          h("p", {}, "Downloads about 400 MB of public data and learns from it. You do this once."),
          jobButton("Make the starter", "starter", progress),
        ),
      ),
      progress,
      resume,
    ];
  }
  const many = networks.length > 12;
  const listed = {
    columns: ["name", "state", "detail"],
    rows: networks.map((one) => [one.name, one.state, one.detail]),
  };
  const name = (/** @type {string} */ network) => link(network, "summary", { network });
  return [
    row(h("h1", {}, "Networks"), canAnalyze(status) && link("Analyze your data", "upload", {}, "button primary")),
    workCard(status),
    later(lastWarnings, ""),
    resume,
    many
      ? card("", table(listed, { name: "networks", cells: { name } }))
      : h("div", { class: "cards" }, networks.map(networkCard)),
    h("details", {}, h("summary", {}, `All that ${home.file} holds`), table(home.status)),
  ];
}
