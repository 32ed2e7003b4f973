/** Long jobs: starting one, showing its progress, and cancelling it. */
import { ask, post } from "ask.js";
import { button, failure, fill, h, hint, notesOf, row, set } from "dom.js";

const MILLISECONDS_BETWEEN_LOOKS = 300;

/** Show the running job in `box` until it ends, and return its result if it has one. @param {HTMLElement} box */
export async function watch(box) {
  const [label, bar, notes] = [h("span", { role: "status" }), h("progress", { "aria-label": "Progress" }), h("div")];
  const stop = button("Cancel", () => ask("cancel").catch(() => {}));
  fill(box, row(bar, label, stop), notes);
  box.scrollIntoView({ block: "nearest" });
  for (let said = 0; ; await new Promise((resume) => setTimeout(resume, MILLISECONDS_BETWEEN_LOOKS))) {
    const { state, step, seconds, error, result, ...job } = (await ask("job")).answer;
    notes.append(...notesOf(job.notes.slice(said)));
    said = job.notes.length;
    if (state !== "running") {
      fill(box, error && failure(error), state === "cancelled" && hint("Cancelled."), notes);
      return result;
    }
    label.textContent = `${step?.description ?? "Working"}… ${seconds} s`;
    set(bar, { value: step?.total ? step.done / step.total : null });
  }
}

/** Start a job and watch it. Failures are shown in `box`, and give no result.
 * @param {string} kind @param {HTMLElement} box */
export async function run(kind, box, upload = new FormData()) {
  try {
    fill(box, h("p", { class: "waiting" }, "Starting…"));
    await post(`jobs/${kind}`, upload);
    return await watch(box);
  } catch (error) {
    fill(box, failure(error));
  }
}
