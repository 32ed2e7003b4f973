/** The frame around the pages, and which page an address means. */
import { answers, ask, forget, link, offline, records, token, version } from "ask.js";
import { button, failure, fill, h, hint, set } from "dom.js";
import { explorePage } from "explore.js";
import { canAnalyze, homePage, runningJob, workCard } from "home.js";
import { genesPage, inputsPage, modulesPage, processesPage, summaryPage } from "study.js";
import { comparePage, prioritizePage, searchPage } from "tools.js";
import { uploadPage } from "upload.js";

/** @import {Row} from "ask.js" */
/** @typedef {import("dom.js").Child | import("dom.js").Child[]} Content */

const FUNCTIONAL = ["yeti", "generic", "source"];
/** The pages of one network. `kinds` limits a page to some networks, and `live` keeps it out of reports.
 * @type {Record<string, {draw: (network: string, query: URLSearchParams, peers: string[]) => Content,
 *   kinds?: string[], live?: boolean}>} */
const TABS = {
  summary: { draw: summaryPage },
  explore: { draw: explorePage },
  processes: { draw: processesPage, kinds: ["yeti"] },
  genes: { draw: genesPage, kinds: ["yeti"] },
  modules: { draw: modulesPage, live: true },
  compare: { draw: comparePage, live: true },
  prioritize: { draw: prioritizePage, kinds: FUNCTIONAL, live: true },
  inputs: { draw: inputsPage },
};
const [header, main, footer] = /** @type {HTMLElement[]} */ ([...document.body.children]);

/** @param {string} page @param {URLSearchParams} query @param {Row} network @param {Row[]} networks
 * @param {import("dom.js").Child} [needed] What to do before the network can be used in full. */
function networkPage(page, query, { name, kind }, networks, needed) {
  const tabs = Object.keys(TABS).filter(
    (tab) => (TABS[tab].kinds ?? [kind]).includes(kind) && !(offline && TABS[tab].live),
  );
  const current = tabs.includes(page) ? page : "explore";
  const tabLink = (/** @type {string} */ tab) =>
    set(link(tab[0].toUpperCase() + tab.slice(1), tab, { network: name }), {
      "aria-current": tab === current && "page",
    });
  const peers = networks.filter((other) => FUNCTIONAL.includes(other.kind) === FUNCTIONAL.includes(kind));
  document.title = `${name}: ${current} · yeti-db`;
  return [
    h("div", { class: "title" }, h("h1", {}, name), h("nav", { "aria-label": "This network" }, tabs.map(tabLink))),
    needed,
    TABS[current].draw(
      name,
      query,
      peers.map((peer) => peer.name),
    ),
  ].flat();
}

/** @param {Row[]} status @returns {Row[]} */
function networksOf(status) {
  const stored = status.filter(({ kind }) => ["yeti", "knockdown", "source"].includes(kind));
  const generic = { name: "generic", kind: "generic", detail: "Every gene, with no study of yours." };
  return status.some(({ kind }) => kind === "build") ? [...stored, generic] : stored;
}

/** @type {any} */
let home;

/** @param {string} page @param {URLSearchParams} query @returns {Promise<Content>} */
async function content(page, query) {
  if (answers) return networkPage(page || "summary", query, answers.study, []);
  // The command line may have changed the warehouse, so it is looked at anew whenever no picture is waiting.
  if (!home || page !== "explore") {
    const before = home?.changed;
    home = (await ask("home")).answer;
    if (home.changed !== before) forget();
  }
  const status = home.status ? records(home.status) : [];
  const networks = networksOf(status);
  const leave = () => ask("leave_demo").then(() => location.assign(location.search));
  fill(
    header,
    link("yeti-db", "", {}, "brand"),
    home.status &&
      h("nav", { "aria-label": "Site" }, link("Networks", ""), link("Analyze", "upload"), link("Catalog", "search")),
    home.demo && h("span", { class: "demo" }, "Simulated demo data ", button("Leave the demo", leave)),
  );
  document.title = "yeti-db";
  if (!page || !home.status) return homePage(home, status, networks);
  if (page === "upload")
    return canAnalyze(status) ? uploadPage(home.upload_bytes) : [h("h1", {}, "Analyze your data"), workCard(status)];
  if (page === "search")
    return searchPage(
      query,
      networks.filter(({ kind }) => kind === "yeti").map(({ name }) => name),
    );
  const name = query.get("network") ?? "generic";
  /** @type {Row} */
  const network = networks.find((one) => one.name === name) ?? { name, kind: "source" };
  const usable = network.state ? network.state !== "stale" : canAnalyze(status);
  return networkPage(page, query, network, networks, !usable && workCard(status));
}

/** Show why there is no page. A build keeps the warehouse to itself, and then its progress is the page.
 * @param {unknown} error @returns {Promise<Content>} */
async function trouble(error) {
  const job = await runningJob().catch(() => /** @type {const} */ (false));
  return job ? [h("h1", {}, "The warehouse is busy"), job] : [failure(error), button("Try again", route)];
}

async function route() {
  const { hash } = location;
  main.ariaBusy = "true";
  const [, page, query] = hash.match(/^#?\/?([^?]*)\??(.*)$/s) ?? [];
  const shown = await content(page, new URLSearchParams(query)).catch(trouble);
  if (hash !== location.hash) return;
  fill(main, shown).ariaBusy = "false";
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
}

if (offline) fill(header, h("span", { class: "brand" }, "yeti-db"), "An offline report");
else localStorage.setItem("token", token);
fill(footer, hint(`yeti-db ${version}. Methods after Lee et al. 2018 and Liang et al. 2019.`));
addEventListener("hashchange", route);
route();
