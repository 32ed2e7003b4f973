/** Bringing data: choose files, see how they were read, choose a contrast, and run. */
import { ask, forget, go, link, records } from "ask.js";
import { card, failure, field, fill, form, h, hint, later, row, select, set, submitButton } from "dom.js";
import { run } from "job.js";
import { table } from "table.js";

/** @import {Row, Table} from "ask.js" */

/** The command line's options that take text. Those that end in "…" take several, with commas between. */
const TEXT_OPTIONS = {
  "How to read the file": ["id-column", "sheet", "value-columns…", "include…", "ignore…", "missing…"],
  "Single cells": ["layer", "subset…", "pseudobulk…"],
};
const LISTED_OPTIONS = {
  species: ["human", "mouse"],
  scale: ["counts", "linear", "log"],
  "genes-in": ["rows", "columns"],
  decimal: [".", ","],
};

/** The controls of the reading options, and a function that gives their values. */
function readingOptions() {
  /** @type {[string, HTMLInputElement | HTMLSelectElement][]} */
  const controls = [];
  /** @param {string} option @param {HTMLInputElement | HTMLSelectElement} control */
  const labelled = (option, control) => {
    controls.push([option, control]);
    return field(`--${option}`, control);
  };
  const groups = Object.entries(TEXT_OPTIONS).map(([title, options], index) => {
    const listed = index ? [] : Object.entries(LISTED_OPTIONS);
    const lists = listed.map(([option, values]) => labelled(option, select(["", ...values], "", "automatic")));
    const boxes = options.map((option) => labelled(option, h("input")));
    return h("details", {}, h("summary", {}, title), h("div", { class: "options" }, lists, boxes));
  });
  const values = () =>
    Object.fromEntries(
      controls
        .filter(([, { value }]) => value.trim())
        .map(([option, { value }]) => [
          option.replace("…", "").replace("-", "_"),
          option.endsWith("…") ? value.split(",").map((part) => part.trim()) : value.trim(),
        ]),
    );
  return { groups, values };
}

/** The controls that choose two groups of samples and covariates, and a function that gives their values.
 * @param {Table} samples */
function contrastOptions(samples) {
  const rows = records(samples);
  const levels = (/** @type {string} */ label) => [...new Set(rows.map((sample) => sample[label]))].filter(Boolean);
  const labels = samples.columns.slice(1).filter((label) => levels(label).length > 1);
  const column = select(["", ...labels.filter((label) => levels(label).length < rows.length)], "", "no contrast");
  const rest = h("div");
  let values = () => ({});
  column.addEventListener("change", () => {
    const found = column.value ? levels(column.value) : [];
    const control = found.find((level) =>
      /^(control|ctrl|healthy|normal|untreated|mock|wt|baseline|naive)/i.test(level),
    );
    const second = select(found, control ?? found[0]);
    const first = select(
      found,
      found.find((level) => level !== second.value),
    );
    const boxes = labels
      .filter((label) => label !== column.value)
      .map((value) => h("input", { type: "checkbox", value }));
    const covariates = () => boxes.filter((box) => box.checked).map((box) => box.value);
    const contrast = () => `${column.value}:${first.value},${second.value}`;
    values = () => (column.value ? { contrast: contrast(), covariates: covariates() } : {});
    const ticks = boxes.map((box) => h("label", {}, box, box.value));
    fill(
      rest,
      column.value && [
        row(field("Cases", first), field("Controls", second)),
        row(ticks.length > 0 && "Adjust for, such as the donor or batch:", ticks),
      ],
    );
  });
  const element = labels.length
    ? [row(field("Compare groups by", column)), rest]
    : [hint("The samples have no labels. Add a sample sheet to compare two groups, or go on without one.")];
  return { element, values: () => values() };
}

/** @param {number} limit The most bytes that an upload may have. */
function uploadForm(limit) {
  const files = {
    data: h("input", { type: "file", multiple: true }),
    samples: h("input", { type: "file" }),
    platform: h("input", { type: "file" }),
  };
  const [reading, read, rest] = [readingOptions(), h("div", { class: "job" }), h("div")];
  reading.groups[0].append(field("--platform, for an array's probes", files.platform));

  /** @param {string} kind @param {HTMLElement} box @param {Row} more */
  async function send(kind, box, more = {}) {
    const upload = new FormData();
    upload.set("options", JSON.stringify({ ...reading.values(), ...more }));
    const chosen = Object.entries(files).flatMap(([role, input]) =>
      [...(input.files ?? [])].map((file) => ({ role, file })),
    );
    for (const { role, file } of chosen) upload.append(role, file);
    if (chosen.reduce((sum, { file }) => sum + file.size, 0) > limit) {
      return void fill(box, failure(`That is over the limit of ${limit / 1e9} GB. Use \`yeti-db analyze\` for it.`));
    }
    for (const part of page.querySelectorAll("fieldset")) part.disabled = true;
    const result = await run(kind, box, upload);
    for (const part of page.querySelectorAll("fieldset")) part.disabled = false;
    return result;
  }

  /** @param {Row} preview */
  function nextSteps({ name, genes, scale, samples, corner }) {
    const [contrast, progress] = [contrastOptions(samples), h("div", { class: "job" })];
    const [named, replace] = [h("input", { value: name, required: true }), h("input", { type: "checkbox" })];
    const analyze = async () => {
      const result = await send("analyze", progress, {
        name: named.value,
        replace: replace.checked,
        ...contrast.values(),
      });
      if (!result) return;
      forget();
      progress.append(link(`Open ${result.network}`, "summary", result, "button primary"));
      if (page.isConnected) go("summary", result);
    };
    const naming = row(field("Name", named), h("label", {}, replace, "Replace a study of this name"));
    return [
      card(
        "2. Check how it was read",
        h(
          "p",
          { id: "read" },
          `${genes.toLocaleString("en")} genes in ${samples.rows.length} samples, on the scale “${scale}”.`,
        ),
        h(
          "div",
          { class: "cards" },
          h("div", {}, h("h3", {}, "The first values, on a log scale"), table(corner)),
          h("div", {}, h("h3", {}, "Samples"), table(samples, { page: 5 })),
        ),
      ),
      card(
        "3. Run",
        form(analyze, h("fieldset", {}, contrast.element, naming, row(submitButton("Analyze")))),
        progress,
      ),
    ];
  }

  async function preview() {
    fill(rest);
    const result = await send("preview", read);
    if (result) fill(rest, nextSteps(result));
    else if (read.querySelector(".error")?.textContent?.includes("--"))
      for (const group of reading.groups) group.open = true;
  }

  const first = h(
    "fieldset",
    { change: () => [read, rest].map((box) => fill(box)) },
    row(field("Expression data", set(files.data, { required: true })), field("Sample sheet (optional)", files.samples)),
    hint(
      `A table of genes by samples as text or Excel, a GEO file, or single cells; up to ${limit / 1e9} GB. It stays on this machine.`,
    ),
    reading.groups,
    row(submitButton("Read the files")),
  );
  const page = h(
    "div",
    {},
    h("h1", {}, "Analyze your data"),
    card("1. Choose files", form(preview, first), read),
    rest,
  );
  return page;
}

/** Offer a network for a tissue, if the warehouse has an atlas. */
async function tissueCard() {
  const { answer } = await ask("tissues").catch(() => ({ answer: { columns: [], rows: [] } }));
  const all = records(answer);
  const label = (/** @type {Row} */ { tissue, dataset }) =>
    all.some((other) => other.tissue === tissue && other.dataset !== dataset) ? `${dataset}:${tissue}` : tissue;
  const [choice, progress] = [select(all.map(label)), h("div")];
  const make = async () => {
    const upload = new FormData();
    upload.set("tissue", choice.value);
    const result = await run("tissue", progress, upload);
    if (result && progress.isConnected) go("summary", result);
  };
  const controls = row(field("Tissue or cell line", choice), submitButton("Make its network"));
  return answer.rows.length > 0 && card("No data of your own?", form(make, controls), progress);
}

/** @type {HTMLElement | undefined} */
let kept;

/** The form is made once, so that its files and its running job are still there after a visit to another page.
 * @param {number} limit */
export function uploadPage(limit) {
  kept ??= uploadForm(limit);
  return [kept, later(tissueCard, "")];
}
