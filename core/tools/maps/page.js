
"use strict";
const { title, things, facts, sources } = JSON.parse(document.getElementById("data").textContent);
const MOST_DRAWN = 30;
const MOST_LISTED = 200;
const STATES = {
  current: "Now", pending: "Awaiting a decision", uncertain: "Not confirmed",
  future: "Still to come", past: "Earlier",
};
const byId = (id) => document.getElementById(id);
const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const clipped = (text) => ([...text].length > 26 ? [...text].slice(0, 25).join("") + "…" : text);

things.forEach((thing, id) => Object.assign(thing, { id, facts: [], near: new Set() }));
const links = facts.filter((fact) => fact.state === "current" && new Set(fact.ends).size === 2);
for (const fact of facts) for (const end of new Set(fact.ends)) things[end].facts.push(fact);
for (const { ends: [from, to] } of links) {
  things[from].near.add(things[to]);
  things[to].near.add(things[from]);
}
for (const thing of things) {
  thing.names = plain([thing.name, ...thing.aliases].join("\n"));
  thing.words = `${thing.names}\n${plain(thing.facts.map((fact) => fact.text).join("\n"))}`;
}

// A string among the children becomes a text node, so nothing that people wrote is ever markup.
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  for (const child of children) element.append(child);
  return element;
}
const html = (tag, attributes, children = []) =>
  filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, children = []) =>
  filled(document.createElementNS(byId("graph").namespaceURI, tag), attributes, children);

const chosen = () => (/^#\d+$/.test(location.hash) ? things[Number(location.hash.slice(1))] : null);
const linkTo = (thing) => ({ href: `#${thing.id}`, ...(thing === chosen() && { "aria-current": true }) });

function matches() {
  const words = plain(byId("search").value).split(/\s+/).filter(Boolean);
  const has = (text) => words.every((word) => text.includes(word));
  const found = things.filter((thing) => has(thing.words));
  return [...found.filter((thing) => has(thing.names)), ...found.filter((thing) => !has(thing.names))];
}

function showResults() {
  const found = matches();
  const more = found.length > MOST_LISTED ? `; the first ${MOST_LISTED} are listed` : "";
  byId("count").textContent = `${found.length} of ${things.length} names${more}`;
  byId("results").replaceChildren(
    ...found.slice(0, MOST_LISTED).map((thing) => html("li", {}, [html("a", linkTo(thing), [thing.name])])),
  );
}

function sourceLine({ by, url, quote }) {
  const who = url ? html("a", { href: url, target: "_blank", rel: "noreferrer" }, [by]) : by;
  return html("p", { class: "quiet" }, [quote ? `“${quote}” — ` : "", who]);
}

function showDetails(thing) {
  if (!thing) {
    const hint = things.length ? "Choose a name to see its facts and who said them." : "Nothing is known yet.";
    return byId("details").replaceChildren(html("p", {}, [hint]));
  }
  const parts = [html("h2", {}, [thing.name])];
  if (thing.aliases.length) parts.push(html("p", { class: "quiet" }, [`Also ${thing.aliases.join(", ")}`]));
  for (const [state, heading] of Object.entries(STATES)) {
    const items = thing.facts
      .filter((fact) => fact.state === state)
      .map((fact) => html("li", {}, [fact.text, ...fact.sources.map((id) => sourceLine(sources[id]))]));
    if (items.length) parts.push(html("h3", {}, [heading]), html("ul", {}, items));
  }
  byId("details").replaceChildren(...parts);
}

// What lies within two links of a thing, the nearest first.
// With no thing, the most spoken of, each with a few neighbours so that there are links to draw.
function around(thing) {
  if (!thing) return [...new Set(things.flatMap((each) => [each, ...[...each.near].slice(0, 4)]))];
  return [...new Set([thing, ...thing.near, ...[...thing.near].flatMap((other) => [...other.near])])];
}

// Stress majorisation: each pair settles as far apart as the number of links between them.
function arrange(nodes) {
  const steps = nodes.map((a) => nodes.map((b) => (a === b ? 0 : a.thing.near.has(b.thing) ? 1 : Infinity)));
  for (const via of nodes.keys()) for (const row of steps) for (const to of nodes.keys()) {
    row[to] = Math.min(row[to], row[via] + steps[via][to]);
  }
  const apart = Math.max(1.2, Math.sqrt(nodes.length) * 0.7);
  let best = { stress: Infinity };
  // It can settle in a tangle, so it starts from several spirals and keeps the best.
  for (let turn = 1; turn <= 8; turn++) {
    const spots = nodes.map((_, i) => [Math.sqrt(i) * Math.cos(i * turn * 0.7), Math.sqrt(i) * Math.sin(i * turn * 0.7)]);
    let stress = 0;
    for (let round = 0; round < 150; round++) {
      stress = 0;
      spots.forEach(([x, y], i) => {
        let [sumX, sumY, total] = [0, 0, 0];
        spots.forEach(([otherX, otherY], j) => {
          if (i === j) return;
          const wanted = steps[i][j] < Infinity ? steps[i][j] : apart;
          const actual = Math.hypot(x - otherX, y - otherY) || 1e-6;
          const weight = wanted ** -2;
          sumX += weight * (otherX + (wanted * (x - otherX)) / actual);
          sumY += weight * (otherY + (wanted * (y - otherY)) / actual);
          total += weight;
          stress += weight * (actual - wanted) ** 2;
        });
        if (total) spots[i] = [sumX / total, sumY / total];
      });
    }
    if (stress < best.stress) best = { stress, spots };
  }
  nodes.forEach((node, i) => ([node.x, node.y] = [best.spots[i][0] * 200, best.spots[i][1] * 125]));
  separate(nodes);
}

function separate(nodes) {
  for (let round = 0; round < 100; round++) for (const a of nodes) for (const b of nodes) {
    // A link needs room for its label.
    const [across, down] = a.thing.near.has(b.thing) ? [105, 42] : [12, 16];
    const overlap = (a.height + b.height) / 2 + down - Math.abs(a.y - b.y);
    if (a === b || overlap <= 0 || Math.abs(a.x - b.x) > (a.width + b.width) / 2 + across) continue;
    const push = (a.y > b.y ? overlap : -overlap) / 2;
    a.y += push;
    b.y -= push;
  }
}

function drawNode(thing) {
  const name = svg("text", { y: thing.note ? -7 : 0 }, [clipped(thing.name)]);
  const note = svg("text", { y: 10, class: "note" }, [clipped(thing.note)]);
  const rect = svg("rect", { rx: thing.person ? 15 : 6 });
  const kind = thing.person ? "person" : thing.health;
  const element = svg("a", { ...linkTo(thing), class: kind }, [svg("title", {}, [thing.name]), rect, name, note]);
  byId("drawing").append(element);
  const width = Math.max(name.getComputedTextLength(), note.getComputedTextLength()) + 22;
  const height = thing.note ? 44 : 30;
  filled(rect, { x: -width / 2, y: -height / 2, width, height }, []);
  return { thing, element, width, height };
}

// Where the line from a node towards another leaves its box.
function rim(node, other) {
  const [dx, dy] = [other.x - node.x, other.y - node.y];
  const part = Math.min(node.width / 2 / Math.abs(dx), node.height / 2 / Math.abs(dy));
  return [node.x + dx * part, node.y + dy * part];
}

function drawLinks(nodes) {
  const drawn = new Map(nodes.map((node) => [node.thing.id, node]));
  const pairs = new Map();
  for (const { ends, relation } of links.filter((link) => link.ends.every((end) => drawn.has(end)))) {
    if (!pairs.has(`${ends}`)) pairs.set(`${ends}`, { ends, relations: [] });
    pairs.get(`${ends}`).relations.push(relation);
  }
  for (const { ends, relations } of pairs.values()) {
    const [from, to] = ends.map((end) => drawn.get(end));
    const [[x1, y1], [x2, y2]] = [rim(from, to), rim(to, from)];
    const kind = relations.includes("depends on") ? "dependency" : "";
    byId("drawing").prepend(
      svg("line", { x1, y1, x2, y2, class: kind, "marker-end": "url(#tip)" }),
      svg("text", { x: (x1 + x2) / 2, y: (y1 + y2) / 2, class: "relation" }, [clipped(relations.join(", "))]),
    );
  }
}

function showGraph(thing) {
  const near = around(thing);
  byId("hidden").textContent = near.length > MOST_DRAWN ? `${MOST_DRAWN} of ${near.length} are drawn.` : "";
  byId("drawing").replaceChildren();
  const nodes = near.slice(0, MOST_DRAWN).map(drawNode);
  arrange(nodes);
  for (const node of nodes) node.element.setAttribute("transform", `translate(${node.x} ${node.y})`);
  drawLinks(nodes);
  const box = byId("drawing").getBBox();
  const [width, height] = [Math.max(box.width + 40, 600), Math.max(box.height + 40, 400)];
  const corner = [box.x + (box.width - width) / 2, box.y + (box.height - height) / 2];
  byId("graph").setAttribute("viewBox", [...corner, width, height].join(" "));
}

function show() {
  showResults();
  showDetails(chosen());
  showGraph(chosen());
}

byId("title").textContent = title;
byId("search").addEventListener("input", showResults);
byId("search").addEventListener("keydown", (event) => {
  const [first] = event.key === "Enter" ? matches() : [];
  if (first) location.hash = `#${first.id}`;
});
addEventListener("hashchange", show);
show();
