// The network view. Names enter the page through textContent only.
const byId = (id) => document.getElementById(id);
const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();
const graph = JSON.parse(byId("graph").textContent);
const FONT = 14;

const nodes = new vis.DataSet(graph.nodes.map((node, id) => ({
  id, label: node.label, x: node.x * FONT, y: node.y * FONT,
  font: node.central ? { size: 1.45 * FONT, color: "white" } : { size: FONT },
  color: {
    background: node.central ? colour("blue") : "white",
    border: colour(node.central ? "blue" : "grey"),
    highlight: { background: node.central ? colour("blue") : "#ffe9dd", border: colour("orange") },
  },
})));
const edges = new vis.DataSet(graph.edges.map((edge, id) => ({
  id, from: edge.a, to: edge.b, width: 0.4 + 2.4 * edge.weight ** 2,
  color: { color: colour(edge.known ? "gold" : "grey"), highlight: colour("orange"), opacity: edge.known ? 0.8 : 0.55 },
  arrows: { to: { enabled: "direction" in edge, type: edge.direction === "represses" ? "bar" : "arrow", scaleFactor: 0.7 } },
})));
const network = new vis.Network(byId("network"), { nodes, edges }, {
  physics: false,
  layout: { improvedLayout: false },
  nodes: { shape: "box", margin: 3 },
  edges: { smooth: false, selectionWidth: 1.5 },
});

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function barRow(first, amount, largest, text) {
  const bar = element("i", { className: amount < 0 ? "negative" : "" });
  bar.style.width = `${100 * Math.abs(amount) / largest}%`;
  return element("tr", {}, element("td", {}, ...first), element("td", { className: "number" }, text),
    element("td", { className: "bar" }, bar));
}

function show(title, text, rows = []) {
  byId("detail").replaceChildren(element("h3", {}, title), element("p", {}, text), element("table", {}, ...rows));
}

function showEdge(id) {
  const edge = graph.edges[id];
  const largest = Math.max(...edge.evidence.map(([, , amount]) => Math.abs(amount)));
  show(`${graph.nodes[edge.a].label} ${edge.direction ?? "–"} ${graph.nodes[edge.b].label}`,
    `Weight ${edge.weight.toFixed(3)}${edge.known ? ", a known interaction" : ""}. These add up to its log-odds:`,
    edge.evidence.map(([name, detail, amount]) =>
      barRow([name, element("small", {}, detail)], amount, largest, amount.toFixed(2))));
}

function showGene(id) {
  const touching = [...graph.edges.entries()].filter(([, edge]) => edge.a === id || edge.b === id);
  show(graph.nodes[id].label, graph.nodes[id].about, touching.sort((x, y) => y[1].weight - x[1].weight).map(([k, edge]) => {
    const onclick = () => { network.selectEdges([k]); showEdge(k); };
    const partner = element("button", { onclick }, graph.nodes[edge.a === id ? edge.b : edge.a].label);
    return barRow([partner, edge.known ? " ★" : ""], edge.weight, 1, edge.weight.toFixed(2));
  }));
}

function applyCut() {
  const cut = Number(byId("slider").value);
  const shown = graph.edges.filter((edge) => edge.weight >= cut);
  const linked = new Set(shown.flatMap((edge) => [edge.a, edge.b]));
  edges.update(graph.edges.map((edge, id) => ({ id, hidden: edge.weight < cut })));
  nodes.update(graph.nodes.map((node, id) => ({ id, hidden: !node.central && !linked.has(id) })));
  byId("cut").textContent = cut.toFixed(2);
  byId("count").textContent = `${shown.length} of ${graph.edges.length} edges`;
}

function search(event) {
  const wanted = byId("search").value.trim();
  const id = graph.nodes.findIndex((node) => node.label.toUpperCase() === wanted.toUpperCase());
  if (id >= 0) {
    nodes.update({ id, hidden: false });
    network.selectNodes([id]);
    network.focus(id, { scale: 1.1 });
    showGene(id);
  } else if (!wanted) {
    network.unselectAll();
    network.fit();
  } else if (event.type === "change") {
    show(wanted, "This gene is not in the view. Write a report with --genes to centre it there.");
  }
}

network.on("click", (hit) => (hit.nodes.length ? showGene(hit.nodes[0]) : hit.edges.length && showEdge(hit.edges[0])));
byId("search").addEventListener("input", search);
byId("search").addEventListener("change", search);
byId("slider").addEventListener("input", applyCut);
byId("slider").value = Math.floor(graph.start * 1000) / 1000;
applyCut();
network.fit();
