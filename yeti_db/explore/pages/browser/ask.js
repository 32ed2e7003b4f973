/** Where answers come from: the server, or in a report the file itself. And the addresses of the pages. */
import { h } from "dom.js";

/** @typedef {{columns: string[], rows: any[][]}} Table */
/** @typedef {Record<string, any>} Row */
/** @typedef {Record<string, string | number | string[] | null | undefined>} Parameters */

/** @type {{version: string, answers: Record<string, any> | null}} */
export const { version, answers } = JSON.parse(document.getElementById("data")?.textContent ?? "");
export const offline = answers !== null;
export const token = new URLSearchParams(location.search).get("token") ?? "";

/** Send a request, and throw the server's message if it refuses. @param {string} path @param {BodyInit} body */
export async function post(path, body) {
  const response = await fetch(path, { method: "POST", headers: { "X-Token": token }, body }).catch(() => {
    throw new Error("The server does not answer. Start `yeti-db serve` again, and open the address that it prints.");
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({ error: "The server failed. Its terminal says why." }));
  throw new Error(error);
}

/** @param {string} question @param {object} given
 * @returns {Promise<{answer: any, notes: import("dom.js").Note[]}>} */
export async function ask(question, given = {}) {
  if (answers) return { answer: answers[question], notes: [] };
  return (await post(`ask/${question}`, JSON.stringify(given))).json();
}

/** @param {string} question @param {object} given */
export const askForFile = async (question, given) => (await post(`ask/${question}`, JSON.stringify(given))).blob();

/** @type {Map<string, ReturnType<typeof ask>>} */
const remembered = new Map();
export const forget = () => remembered.clear();

/** Ask about a network only once, until `forget`. @param {string} question @param {string} network */
export function recall(question, network) {
  const key = `${question} ${network}`;
  const reply = remembered.get(key) ?? ask(question, { network });
  remembered.set(key, reply);
  reply.catch(() => remembered.delete(key));
  return reply;
}

/** @param {Table} table @returns {Row[]} */
export const records = ({ columns, rows }) =>
  rows.map((cells) => Object.fromEntries(columns.map((column, index) => [column, cells[index]])));

/** @param {string} page @param {Parameters} parameters */
export function address(page, parameters = {}) {
  const given = Object.entries(parameters).filter(([, value]) => String(value ?? "") !== "");
  const query = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  return `#/${page}?${String(query).replaceAll("%2C", ",")}`;
}

/** @param {string} page @param {Parameters} parameters */
export const go = (page, parameters = {}) => location.assign(address(page, parameters));

/** @param {string} label @param {string} page @param {Parameters} parameters */
export const link = (label, page, parameters = {}, style = "") =>
  h("a", { href: address(page, parameters), class: style }, label);

/** Split typed or pasted text into names, of which "TP53 (human)" is one.
 * @param {string | null} text @returns {string[]} */
export const names = (text) => text?.match(/[^\s,;]+( \(\w+\))?/g) ?? [];

/** Link to a gene's picture. A report has only its one picture. @param {string} network @param {string} gene */
export function geneLink(network, gene) {
  if (!answers) return link(gene, "explore", { network, genes: gene, select: gene });
  return Object.hasOwn(answers.names, gene) ? link(gene, "explore", { network, select: gene }) : gene;
}
