/** Making elements. Text always enters as text nodes, so no name from a file can become markup. */

/** @typedef {Node | string | number | false | null | undefined} Child */
/** @typedef {Record<string, any>} Attributes */
/** @typedef {{text: string, warning: boolean}} Note */

/** Replace an element's children, leaving out the empty ones.
 * @template {Element} E @param {E} element @param {...(Child | Child[])} children */
export function fill(element, ...children) {
  const present = children.flat().filter((child) => child || child === 0);
  element.replaceChildren(...present.map((child) => (child instanceof Node ? child : String(child))));
  return element;
}

/** Set attributes. A function listens to the event of that name.
 * @template {Element} E @param {E} element @param {Attributes} attributes */
export function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value === false || value === undefined || value === null) element.removeAttribute(name);
    else element.setAttribute(name, value === true ? "" : value);
  }
  return element;
}

/** Make an HTML element.
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag @param {Attributes} attributes @param {...(Child | Child[])} children */
export const h = (tag, attributes = {}, ...children) => fill(set(document.createElement(tag), attributes), ...children);

/** Make an SVG element.
 * @template {keyof SVGElementTagNameMap} K
 * @param {K} tag @param {Attributes} attributes @param {...(Child | Child[])} children */
export const svg = (tag, attributes = {}, ...children) =>
  fill(set(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes), ...children);

/** @param {string} label @param {() => unknown} click @param {Attributes} more */
export const button = (label, click, more = {}) => h("button", { type: "button", click, ...more }, label);

/** @param {string} label */
export const submitButton = (label) => h("button", { class: "primary" }, label);

/** @param {string} label @param {...Child} controls */
export const field = (label, ...controls) => h("label", { class: "field" }, h("span", {}, label), controls);

/** @param {...(Child | Child[])} children */
export const row = (...children) => h("div", { class: "row" }, ...children);

/** @param {...(Child | Child[])} children */
export const hint = (...children) => h("p", { class: "hint" }, ...children);

/** @param {string} title @param {...(Child | Child[])} children */
export const card = (title, ...children) => h("section", { class: "card" }, title && h("h2", {}, title), ...children);

/** @param {() => unknown} act @param {...(Child | Child[])} children */
export function form(act, ...children) {
  const element = h("form", {}, ...children);
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    act();
  });
  return element;
}

/** Make a drop-down list. An empty value shows as `blank`. @param {string[]} values @param {string | null} [chosen] */
export const select = (values, chosen, blank = "") =>
  h(
    "select",
    {},
    values.map((value) => h("option", { value, selected: value === chosen }, value || blank)),
  );

/** Show a message of the command line's, in which backticks mark commands. @param {string} text */
export const prose = (text) => text.split("`").map((part, index) => (index % 2 ? h("code", {}, part) : part));

/** @param {Note[]} notes */
export const notesOf = (notes) =>
  notes.map((note) => h("p", { class: note.warning ? "warning" : "hint" }, prose(note.text)));

/** @param {unknown} error */
export const failure = (error) =>
  h("p", { class: "error", role: "alert" }, prose(error instanceof Error ? error.message : String(error)));

/** Return a box that says that it is waiting, and then holds the content, or the error with a way to try again.
 * @param {() => Promise<Child | Child[]>} make */
export function later(make, waiting = "Loading…") {
  const box = h("div");
  const attempt = () => {
    fill(box, h("p", { class: "waiting", role: "status" }, waiting));
    make().then(
      (content) => fill(box, content),
      (error) => fill(box, failure(error), button("Try again", attempt)),
    );
  };
  attempt();
  return box;
}

/** Hand a file to the user. @param {string} name @param {Blob} content */
export function save(name, content) {
  const href = URL.createObjectURL(content);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Make a button that saves a file, and says in `status` that it is at work or why it failed.
 * @param {string} label @param {string} name @param {() => Blob | Promise<Blob>} make @param {HTMLElement} status */
export const saveButton = (label, name, make, status) =>
  button(label, () =>
    fill(
      status,
      later(async () => void save(name, await make()), "Writing…"),
    ),
  );
