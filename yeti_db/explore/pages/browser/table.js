/** Tables, shown by whatever columns they come with: sorted, filtered and saved. */
import { records } from "ask.js";
import { button, fill, h, hint, row, save, set } from "dom.js";

/** @import {Row, Table} from "ask.js" */
/** @typedef {Record<string, (value: any, row: Row) => import("dom.js").Child>} Cells */

const PAGE = 25;

/** Write a value as the command line's tables do, with four significant digits. @param {unknown} value */
export function text(value) {
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value !== "number") return Array.isArray(value) ? value.join(", ") : String(value ?? "");
  if (Number.isInteger(value) || Math.abs(value) >= 1e4) return value.toFixed(0);
  return Math.abs(value) < 1e-4 ? value.toExponential(3) : String(Number(value.toPrecision(4)));
}

/** Quote a cell of a CSV file. Text that a spreadsheet would run gets an apostrophe. @param {unknown} value */
function quoted(value) {
  if (typeof value === "number" || typeof value === "boolean") return String(value);
  return `"${text(value)
    .replace(/^[=+\-@\t\r]/, "'$&")
    .replaceAll('"', '""')}"`;
}

/** @param {string} name @param {Table} table */
export function saveTable(name, { columns, rows }) {
  const lines = [columns, ...rows].map((cells) => `${cells.map(quoted).join(",")}\n`);
  save(`${name}.csv`, new Blob(["\ufeff", ...lines], { type: "text/csv" }));
}

/** Keep the rows that pass a test, and the columns that then hold something.
 * @param {Table} table @param {(row: Row) => unknown} passes @returns {Table} */
export function where(table, passes) {
  const kept = records(table).filter(passes);
  const columns = table.columns.filter((column) => kept.some((record) => record[column] !== null));
  return { columns, rows: kept.map((record) => columns.map((column) => record[column])) };
}

/** Move a column of identifiers to the end, so that a narrow screen shows the names first.
 * @param {Table} table @param {string} last @returns {Table} */
export function withLast(table, last) {
  const columns = table.columns.toSorted((a, b) => Number(a === last) - Number(b === last));
  return { columns, rows: records(table).map((record) => columns.map((column) => record[column])) };
}

/** Show a table. With a `name` it can be filtered and saved. `cells` draws some columns in a way of their own.
 * @param {Table} data @param {{name?: string, cells?: Cells, empty?: string, page?: number}} options */
export function table(data, { name, cells = {}, empty = "Nothing was found.", page = PAGE } = {}) {
  if (!data.rows.length) return hint(empty);
  const { columns } = data;
  const all = [...data.rows];
  const styles = columns.map((_, index) => all.some((values) => typeof values[index] === "number") && "number");
  const [body, more] = [h("tbody"), row()];
  const filter = h("input", { type: "search", placeholder: "Filter", "aria-label": "Filter the table", input: draw });
  let most = page;

  function matching() {
    const wanted = filter.value.trim().toLowerCase();
    const holds = (/** @type {unknown} */ value) => typeof value === "string" && value.toLowerCase().includes(wanted);
    return wanted ? all.filter((values) => values.some(holds)) : all;
  }

  function draw() {
    const rows = matching();
    const line = (/** @type {Row} */ record) =>
      columns.map((column, index) => {
        const own = Object.hasOwn(cells, column) && record[column] !== null;
        return h("td", { class: styles[index] }, own ? cells[column](record[column], record) : text(record[column]));
      });
    fill(
      body,
      records({ columns, rows: rows.slice(0, most) }).map((record) => h("tr", {}, line(record))),
    );
    count.textContent = `${Math.min(most, rows.length)} of ${rows.length.toLocaleString("en")} rows`;
    extend.hidden = rows.length <= most;
    more.hidden = rows.length === all.length && all.length <= page;
  }

  /** @param {number} index */
  function sort(index) {
    const sign = titles[index].ariaSort === "ascending" ? -1 : 1;
    for (const title of titles) title.ariaSort = null;
    set(titles[index], { "aria-sort": sign > 0 ? "ascending" : "descending" });
    all.sort(({ [index]: a }, { [index]: b }) =>
      a === null || b === null ? Number(a === null) - Number(b === null) : sign * (Number(a > b) - Number(a < b)),
    );
    draw();
  }

  const titles = columns.map((column, index) =>
    h(
      "th",
      { class: styles[index] },
      button(column.replaceAll("_", " "), () => sort(index)),
    ),
  );
  const count = h("span", { class: "hint" });
  const extend = button("Show more", () => {
    most += 4 * PAGE;
    draw();
  });
  fill(more, count, extend);
  draw();
  return h(
    "div",
    { class: "table" },
    name &&
      row(
        filter,
        button("Save as CSV", () => saveTable(name, { columns, rows: matching() })),
      ),
    h("div", { class: "scroll", tabindex: 0 }, h("table", {}, h("thead", {}, h("tr", {}, titles)), body)),
    more,
  );
}

/** Show a number beside a bar from zero, on a scale that ends at `most`. @param {number} value @param {number} most */
export function bar(value, most) {
  const mark = h("i", { class: value < 0 && "negative" });
  mark.style.width = `${(100 * Math.abs(value)) / (most || 1)}%`;
  return h("span", { class: "bar" }, text(value), h("span", {}, mark));
}

/** Return a way to draw one column's cells as bars. @param {Table} data @param {string} column */
export function bars(data, column) {
  const most = records(data).reduce((largest, record) => Math.max(largest, Math.abs(record[column])), 0);
  return { [column]: (/** @type {number} */ value) => bar(value, most) };
}
