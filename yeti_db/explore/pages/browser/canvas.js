/** The picture on screen: zooming, panning, dragging and picking, by mouse, finger or keyboard. */
import { button, fill, h, set, svg } from "dom.js";
import { bounds, drawEdge, drawGene, endsOf, FONT, pathOf } from "figure.js";

/** @import {Edge, Gene, Picture} from "figure.js" */

const PICK_PIXELS = 7;
const MILLISECONDS_OF_REST = 250;
const LARGEST_FIT = 1.5;
/** @type {Record<string, number[]>} */
const ARROWS = { ArrowLeft: [40, 0], ArrowRight: [-40, 0], ArrowUp: [0, 40], ArrowDown: [0, -40] };

/** The distance from a point to a line between two others. @param {DOMPoint} point @param {number[]} ends */
function distance({ x, y }, [x1, y1, x2, y2]) {
  const [dx, dy] = [x2 - x1, y2 - y1];
  const along = Math.min(1, Math.max(0, ((x - x1) * dx + (y - y1) * dy) / (dx * dx + dy * dy)));
  return Math.hypot(x - x1 - along * dx, y - y1 - along * dy);
}

export class Canvas {
  /** @type {Picture} */
  #picture = { genes: new Map(), edges: [], asked: [], directed: false, cut: 0 };
  /** @type {Map<Edge, SVGPathElement>} */
  #paths = new Map();
  /** @type {Map<string, SVGGElement>} */
  #boxes = new Map();
  /** @type {Map<number, PointerEvent>} */
  #pointers = new Map();
  /** @type {{gene?: Gene, travel: number}} */
  #gesture = { travel: 0 };
  #camera = new DOMMatrix();
  #painted = new DOMMatrix();
  #repainting = 0;
  #edges = svg("g", { class: "edges" });
  #marked = svg("g", { class: "marked" });
  #genes = svg("g");
  #scene = svg("g", {}, this.#edges, this.#marked, this.#genes);
  #svg = svg("svg", { tabindex: 0, role: "group", "aria-label": "The network. Arrow keys move it." }, this.#scene);

  /** @param {(names: string[]) => void} pick Called with one gene, the two genes of an edge, or nothing. */
  constructor(pick) {
    this.pick = pick;
    this.buttons = h(
      "div",
      { class: "zoom" },
      button("+", () => this.#zoom(1.4), { "aria-label": "Zoom in" }),
      button("−", () => this.#zoom(1 / 1.4), { "aria-label": "Zoom out" }),
      button("Fit", () => this.fit()),
    );
    this.element = h("div", { class: "canvas" }, this.#svg);
    this.#svg.addEventListener("pointerdown", (event) => this.#press(event));
    this.#svg.addEventListener("pointermove", (event) => this.#move(event));
    this.#svg.addEventListener("pointerup", (event) => this.#release(event));
    this.#svg.addEventListener("pointercancel", (event) => this.#pointers.delete(event.pointerId));
    this.#svg.addEventListener("keydown", (event) => this.#key(event));
    this.#svg.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.#zoom(Math.exp(-event.deltaY / 500), event);
    });
    new ResizeObserver(() => this.fit()).observe(this.element);
  }

  /** @param {Picture} picture */
  show(picture) {
    this.#picture = picture;
    this.#paths = new Map(picture.edges.toReversed().map((edge) => [edge, drawEdge(edge, picture)]));
    this.#boxes = new Map();
    for (const [name, gene] of picture.genes) {
      const box = drawGene(gene, picture.asked.includes(name));
      this.#boxes.set(name, set(box, { class: "gene", tabindex: 0, role: "button", "data-gene": name }));
    }
    fill(this.#edges, [...this.#paths.values()]);
    fill(this.#genes, [...this.#boxes.values()]);
  }

  /** Bring out one gene's edges, or the edge between two genes. @param {string[]} names */
  mark(names) {
    const touches = (/** @type {Edge} */ edge) => names.every((name) => [edge.gene_a, edge.gene_b].includes(name));
    const edges = names.length ? this.#picture.edges.filter(touches) : [];
    const near = new Set([...names, ...edges.flatMap((edge) => [edge.gene_a, edge.gene_b])]);
    this.#scene.classList.toggle("picked", names.length > 0);
    for (const [name, box] of this.#boxes) box.classList.toggle("near", near.has(name));
    fill(
      this.#marked,
      edges.map((edge) => drawEdge(edge, this.#picture)),
    );
  }

  fit() {
    const [left, top, width, height] = bounds(this.#picture);
    const room = this.element.getBoundingClientRect();
    if (!room.width || !this.#picture.genes.size) return;
    const scale = Math.min(room.width / width, room.height / height, LARGEST_FIT);
    const centred = new DOMMatrix().translate(room.width / 2, room.height / 2).scale(scale);
    this.#look(centred.translate(-left - width / 2, -top - height / 2));
    this.#paint();
  }

  /** Move the camera. Until it rests, the browser only shifts what it has painted, however many edges that holds.
   * @param {DOMMatrix} camera */
  #look(camera) {
    this.#camera = camera;
    this.#svg.style.transform = String(camera.multiply(this.#painted.inverse()));
    clearTimeout(this.#repainting);
    this.#repainting = setTimeout(() => this.#paint(), MILLISECONDS_OF_REST);
  }

  #paint() {
    this.#painted = this.#camera;
    this.#svg.style.transform = "";
    set(this.#scene, { transform: String(this.#camera) });
  }

  /** @param {number} x @param {number} y */
  #pan(x, y) {
    this.#look(new DOMMatrix().translate(x, y).multiply(this.#camera));
  }

  /** @param {number} factor @param {MouseEvent} [at] */
  #zoom(factor, at) {
    const { left, top, width, height } = this.element.getBoundingClientRect();
    const [x, y] = at ? [at.clientX - left, at.clientY - top] : [width / 2, height / 2];
    const scale = Math.min(Math.max(this.#camera.a * factor, 0.05), 8) / this.#camera.a;
    this.#look(new DOMMatrix().scale(scale, scale, 1, x, y).multiply(this.#camera));
  }

  /** @param {Event} event */
  #geneAt({ target }) {
    const box = target instanceof Element ? target.closest(".gene") : null;
    return this.#picture.genes.get(box?.getAttribute("data-gene") ?? "");
  }

  /** @param {PointerEvent} event */
  #press(event) {
    if (event.button) return;
    this.#pointers.set(event.pointerId, event);
    this.#gesture = { gene: this.#geneAt(event), travel: this.#pointers.size > 1 ? Infinity : 0 };
    this.#paint();
    this.#svg.setPointerCapture(event.pointerId);
  }

  /** @param {PointerEvent} event */
  #move(event) {
    const before = this.#pointers.get(event.pointerId);
    if (!before) return;
    this.#pointers.set(event.pointerId, event);
    const other = [...this.#pointers.values()].find((pointer) => pointer !== event);
    const [dx, dy] = [event.clientX - before.clientX, event.clientY - before.clientY];
    this.#gesture.travel += Math.hypot(dx, dy);
    if (other) {
      const [now, then] = [event, before].map((one) => Math.hypot(one.x - other.x, one.y - other.y) || 1);
      this.#zoom(now / then, other);
    } else if (this.#gesture.gene) this.#drag(this.#gesture.gene, dx, dy);
    else this.#pan(dx, dy);
  }

  /** @param {Gene} gene @param {number} dx @param {number} dy */
  #drag(gene, dx, dy) {
    gene.x += dx / this.#camera.a / FONT;
    gene.y += dy / this.#camera.a / FONT;
    this.#boxes.get(gene.name)?.setAttribute("transform", `translate(${gene.x * FONT} ${gene.y * FONT})`);
    for (const [edge, path] of this.#paths) {
      if (edge.gene_a === gene.name || edge.gene_b === gene.name) set(path, { d: pathOf(edge, this.#picture) });
    }
    this.mark([gene.name]);
  }

  /** @param {PointerEvent} event */
  #release(event) {
    if (!this.#pointers.delete(event.pointerId)) return;
    const { gene, travel } = this.#gesture;
    if (gene) this.pick([gene.name]);
    else if (travel < PICK_PIXELS) {
      const point = new DOMPoint(event.clientX, event.clientY).matrixTransform(this.#scene.getScreenCTM()?.inverse());
      let [best, least] = [/** @type {string[]} */ ([]), PICK_PIXELS / this.#camera.a];
      for (const edge of this.#picture.edges) {
        const away = distance(point, endsOf(edge, this.#picture));
        if (away < least) [best, least] = [[edge.gene_a, edge.gene_b], away];
      }
      this.pick(best);
    }
  }

  /** @param {KeyboardEvent} event */
  #key(event) {
    const gene = this.#geneAt(event);
    if (gene && ["Enter", " "].includes(event.key)) this.pick([gene.name]);
    else if (event.key === "Escape") this.pick([]);
    else if (event.key in ARROWS) this.#pan(ARROWS[event.key][0], ARROWS[event.key][1]);
    else return;
    event.preventDefault();
  }
}
