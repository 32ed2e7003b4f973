/** A view as SVG. The screen and the saved figures are drawn by the same code, with no style sheet. */
import { h, svg } from "dom.js";

/** @typedef {{name: string, gene_id: string, description: string, scale: number, x: number, y: number,
 *   change?: number | null}} Gene  Its place is in units of the font size. In a study with a contrast, `change` is its
 *   log fold change, or null if it was not tested. */
/** @typedef {{gene_a: string, gene_b: string, weight: number, known: boolean, direction?: string, gain?: number}} Edge */
/** @typedef {{genes: Map<string, Gene>, edges: Edge[], asked: string[], directed: boolean, cut: number}} Picture */

export const FONT = 12;
const [BLUE, GOLD, GREY, INK] = ["#1f5fa8", "#d99a00", "#6f7f90", "#1c2733"];
const FAMILY = "Arial, Helvetica, sans-serif";
const FULL_CHANGE = 2;

/** Half the width and height of a gene's box, as the layout assumes them. @param {Gene} gene */
const halfSize = ({ name, scale }) => [((0.68 * name.length + 1.1) * scale * FONT) / 2, 0.8 * scale * FONT];

/** Lines are thickest for a picture's strongest edge, and thinnest for its weakest unless that is nearly as strong.
 * @param {number} weight @param {Edge[]} edges By falling weight. */
function thickness(weight, edges) {
  const [most, least] = [edges[0], edges.at(-1)].map((edge) => edge?.weight ?? 1);
  return 0.5 + 2.3 * (1 - (most - weight) / Math.max(most - least, 0.2 * most)) ** 2;
}

/** Red for a gene that goes up, and blue for one that goes down. @param {number | null} change */
function shade(change) {
  if (change === null) return "#d5d5d5";
  const share = Math.min(Math.abs(change) / FULL_CHANGE, 1);
  const full = change > 0 ? [244, 132, 108] : [116, 173, 224];
  return `rgb(${full.map((part) => Math.round(255 + (part - 255) * share))})`;
}

/** @param {Gene} gene @param {boolean} asked */
export function drawGene(gene, asked) {
  const [x, y] = halfSize(gene);
  const solid = asked && gene.change === undefined;
  const fill = solid ? BLUE : shade(gene.change === undefined ? 0 : gene.change);
  const outline = { stroke: asked ? BLUE : GREY, "stroke-width": asked ? 2.5 : 0.8 };
  const font = { "font-size": FONT * gene.scale, "font-weight": asked && "bold", fill: solid ? "white" : INK };
  return svg(
    "g",
    { transform: `translate(${gene.x * FONT} ${gene.y * FONT})`, "font-family": FAMILY },
    svg("rect", { x: -x, y: -y, width: 2 * x, height: 2 * y, rx: y, fill, ...outline }),
    svg("text", { y: 0.35 * FONT * gene.scale, "text-anchor": "middle", ...font }, gene.name),
  );
}

/** The path of a line that may end in an arrow or a bar. @param {number[]} ends @param {string} [direction] */
function line([x1, y1, x2, y2], direction) {
  const length = Math.hypot(x2 - x1, y2 - y1) || 1;
  const [dx, dy] = [(x2 - x1) / length, (y2 - y1) / length];
  const back = direction === "activates" ? 8 : 0;
  const wing = (/** @type {number} */ side) => `${x2 - back * dx + side * dy} ${y2 - back * dy - side * dx}`;
  return `M${x1} ${y1}L${x2} ${y2}${direction ? `M${wing(4.5)}L${x2} ${y2}L${wing(-4.5)}` : ""}`;
}

/** Where an edge starts and ends. A directed one stops short of its target's box, and keeps to the right.
 * @param {Edge} edge @param {Picture} picture */
export function endsOf(edge, { genes }) {
  const [a, b] = /** @type {Gene[]} */ ([genes.get(edge.gene_a), genes.get(edge.gene_b)]);
  const [x1, y1, x2, y2] = [a.x, a.y, b.x, b.y].map((value) => value * FONT);
  if (!edge.direction) return [x1, y1, x2, y2];
  const [dx, dy] = [x2 - x1, y2 - y1];
  const [width, height] = halfSize(b);
  const short = Math.min((width + 4) / Math.abs(dx), (height + 4) / Math.abs(dy), 1);
  const aside = 2.5 / (Math.hypot(dx, dy) || 1);
  return [x1 - aside * dy, y1 + aside * dx, x2 - short * dx - aside * dy, y2 - short * dy + aside * dx];
}

/** @param {Edge} edge @param {Picture} picture */
export const pathOf = (edge, picture) => line(endsOf(edge, picture), edge.direction);

/** Draw an edge. In a crowded picture, those that touch no given gene are fainter.
 * @param {Edge} edge @param {Picture} picture */
export function drawEdge(edge, picture) {
  const own = picture.asked.includes(edge.gene_a) || picture.asked.includes(edge.gene_b);
  const room = Math.min(1, Math.sqrt((own ? 90 : 25) / picture.edges.length));
  return svg("path", {
    d: pathOf(edge, picture),
    fill: "none",
    stroke: edge.known ? GOLD : GREY,
    "stroke-width": thickness(edge.weight, picture.edges),
    "stroke-opacity": Math.min(1, (edge.known ? 1.2 : 0.85) * Math.max(room, 0.15)),
  });
}

/** The left, top, width and height of all that a picture holds. @param {Picture} picture */
export function bounds({ genes }) {
  const [[left, right], [top, bottom]] = [0, 1].map((axis) => {
    const all = [...genes.values()].flatMap((gene) =>
      [-1, 1].map((side) => [gene.x, gene.y][axis] * FONT + side * (halfSize(gene)[axis] + FONT)),
    );
    return [Math.min(...all), Math.max(...all)];
  });
  return [left, top, right - left, bottom - top];
}

/** The entries of the legend: a mark in a box of 26 by 14, and its meaning.
 * @param {Picture} picture @returns {[SVGElement, string][]} */
function legend({ edges, genes, directed }) {
  /** @param {string} stroke @param {number} width @param {string} [direction] */
  const stroke = (stroke, width, direction) =>
    svg("path", { d: line([1, 7, 24, 7], direction), fill: "none", stroke, "stroke-width": width });
  /** @param {string} fill */
  const box = (fill, stroke = "none") =>
    svg("rect", { x: 2, y: 1, width: 22, height: 12, rx: 6, fill, stroke, "stroke-width": 2 });
  const weights = edges.length ? [edges[edges.length - 1].weight, edges[0].weight] : [];
  const coloured = [...genes.values()].some((gene) => gene.change !== undefined);
  const entries = [
    [box(coloured ? "white" : BLUE, BLUE), "given gene"],
    coloured && [box(shade(FULL_CHANGE)), `log2 fold change +${FULL_CHANGE} or more`],
    coloured && [box(shade(-FULL_CHANGE)), `−${FULL_CHANGE} or less`],
    [...genes.values()].some((gene) => gene.change === null) && [box(shade(null)), "not tested"],
    ...[...new Map(weights.map((weight) => [weight.toFixed(3), weight])).values()].map((weight) => [
      stroke(GREY, thickness(weight, edges)),
      `weight ${weight.toFixed(3)}`,
    ]),
    edges.some((edge) => edge.known) && [stroke(GOLD, 2), "already known"],
    ...(directed ? ["activates", "represses"] : []).map((verb) => [stroke(GREY, 1.4, verb), verb]),
  ];
  return /** @type {[SVGElement, string][]} */ (entries.filter(Boolean));
}

/** @param {Picture} picture */
export const legendOnScreen = (picture) =>
  legend(picture).map(([mark, meaning]) => h("span", {}, svg("svg", { width: 26, height: 14 }, mark), meaning));

/** Say what a picture holds. The cut is rounded up, so that the sentence stays true. @param {Picture} picture */
export function caption({ genes, edges, cut }) {
  const least = (Math.ceil(cut * 1000 - 1e-6) / 1000).toFixed(3);
  const complete = edges.length ? `: all between these genes from weight ${least} up` : "";
  return `${genes.size} genes, ${edges.length.toLocaleString("en")} edges${complete}.`;
}

/** Make the figure for a paper: title, picture and legend. @param {Picture} picture @param {string} title */
export function figure(picture, title) {
  const [left, top, inner, height] = bounds(picture);
  const width = Math.max(inner, 480, 9 * title.length);
  let [x, y] = [FONT, height + 58];
  const keys = legend(picture).map(([mark, meaning]) => {
    const needed = 44 + 6.2 * meaning.length;
    if (x + needed > width) [x, y] = [FONT, y + 20];
    x += needed;
    return svg("g", { transform: `translate(${x - needed} ${y})` }, mark, svg("text", { x: 30, y: 11 }, meaning));
  });
  const size = { width: Math.ceil(width), height: Math.ceil(y + 28) };
  return svg(
    "svg",
    { ...size, viewBox: `0 0 ${size.width} ${size.height}`, "font-family": FAMILY, "font-size": FONT, fill: INK },
    svg("rect", { ...size, fill: "white" }),
    svg("text", { x: FONT, y: 22, "font-size": 15, "font-weight": "bold" }, title),
    svg("text", { x: FONT, y: 40 }, caption(picture)),
    svg(
      "g",
      { transform: `translate(${(width - inner) / 2 - left} ${50 - top})` },
      picture.edges.toReversed().map((edge) => drawEdge(edge, picture)),
      [...picture.genes.values()].map((gene) => drawGene(gene, picture.asked.includes(gene.name))),
    ),
    keys,
  );
}

/** @param {SVGSVGElement} drawn */
export const asSvg = (drawn) => new Blob([new XMLSerializer().serializeToString(drawn)], { type: "image/svg+xml" });

/** Show SVG as an image, in which no script can run. @param {string} source @param {string} alt */
export const image = (source, alt) => h("img", { alt, src: `data:image/svg+xml,${encodeURIComponent(source)}` });

/** Paint a figure 3,000 pixels wide, which is 300 dpi across a page. @param {SVGSVGElement} drawn */
export async function asPng(drawn) {
  const source = image(await asSvg(drawn).text(), "");
  await source.decode();
  const canvas = new OffscreenCanvas(3000, Math.round((3000 * source.height) / source.width));
  canvas.getContext("2d")?.drawImage(source, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob();
}
