// Draws the diagrams that Python describes: named nodes on a circle, and signed edges between them.

import { el, fill } from "./dom.js";

const SVG = "http://www.w3.org/2000/svg";
// Lengths are in the units of the view box, which are about a pixel each.
const SIZE = 340;
const RING = 148;
const NODE = 16;
const GAP = 8;
const HEAD = 10;
const BADGE = 7;
// A name of more letters than this does not fit into its node, and takes a line of this height outside the ring.
const MOST_LETTERS = 2;
const LINE = 18;
// Long edges cross at their middles, so a badge sits further along.
const BADGE_SHARE = 0.62;
const LANE = 36;
// An edge bends towards the centre by this share of its distance, which keeps it clear of the nodes that it passes.
const INWARD = 0.1;
const TITLES = { claim: "The claimed network", law: "The true network" };
// A verdict has a mark and, in the style sheet, a dash pattern, so that it does not depend on colour.
const MARKS = { found: "", missed: "?", invented: "×" };

function shape(tag, attributes, ...children) {
  const node = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return fill(node, children);
}

const along = ([x, y], [toX, toY], share) => [x + share * (toX - x), y + share * (toY - y)];
const distance = ([x, y], [toX, toY]) => Math.hypot(toX - x, toY - y);
const towards = (from, to, length) => along(from, to, length / distance(from, to));

/** The point that lies `offset` to one side of `at`, across the direction from `from` to `to`. */
function beside(at, from, to, offset) {
  const share = offset / distance(from, to);
  return [at[0] - share * (to[1] - from[1]), at[1] + share * (to[0] - from[0])];
}

const disc = ([x, y], radius, text, kind) =>
  shape("g", { class: kind }, shape("circle", { cx: x, cy: y, r: radius }), shape("text", { x, y }, text));

const isLong = (name) => name.length > MOST_LETTERS;

function nodeShape([x, y], name) {
  if (!isLong(name)) return disc([x, y], NODE, name, "node");
  // At the sides a name runs inwards, or it would leave the picture.
  const side = Math.round((x - SIZE / 2) / RING);
  const place = { x: x + side * NODE, y: y + (y > SIZE / 2 ? 1 : -1) * (NODE + LINE / 2) };
  const anchor = ["start", "middle", "end"][side + 1];
  return [disc([x, y], NODE, "", "node"), shape("text", { ...place, class: "name", style: `text-anchor: ${anchor}` }, name)];
}

/** A curve from `start` to `tip` that ends in an arrowhead, or in a bar if the sign is negative. */
function edgeShape({ sign, verdict }, start, control, tip) {
  const base = sign > 0 ? towards(tip, control, HEAD) : tip;
  const corners = [1, -1].map((side) => beside(base, control, tip, side * HEAD * (sign > 0 ? 0.45 : 0.65)));
  const spot = along(along(start, control, BADGE_SHARE), along(control, base, BADGE_SHARE), BADGE_SHARE);
  return shape(
    "g",
    { class: `edge ${verdict ?? ""}` },
    shape("path", { class: "shaft", d: `M${start} Q${control} ${base}` }),
    shape("path", sign > 0 ? { class: "arrow", d: `M${corners.join(" L")} L${tip} Z` } : { class: "stop", d: `M${corners.join(" L")}` }),
    MARKS[verdict] && disc(spot, BADGE, MARKS[verdict], "badge"),
  );
}

const inWords = ({ source, target, sign }) => `${source} ${sign > 0 ? "raises" : "lowers"} ${target}`;

function drawing({ role, nodes, edges }) {
  const centre = [SIZE / 2, SIZE / 2];
  const angle = (name) => (2 * Math.PI * nodes.indexOf(name)) / nodes.length;
  const place = (name) => [centre[0] + RING * Math.sin(angle(name)), centre[1] - RING * Math.cos(angle(name))];
  const pairOf = ({ source, target }) => [source, target].sort();
  const drawn = edges.map((edge) => {
    // Edges between the same two nodes each take a lane.
    const lanes = edges.filter((other) => String(pairOf(other)) === String(pairOf(edge)));
    const ends = pairOf(edge).map(place);
    const control = beside(along(along(...ends, 0.5), centre, INWARD), ...ends, LANE * (lanes.indexOf(edge) - (lanes.length - 1) / 2));
    const node = edgeShape(edge, towards(place(edge.source), control, NODE), control, towards(place(edge.target), control, NODE + GAP));
    node.append(shape("title", {}, inWords(edge), edge.verdict && ` (${edge.verdict})`));
    return node;
  });
  const label = `${TITLES[role]}: ${edges.map(inWords).join(", ") || "no influences"}`;
  const height = Math.max(...nodes.map((name) => place(name)[1])) + SIZE / 2 - RING;
  const margin = nodes.some(isLong) ? LINE : 0;
  const attributes = { viewBox: `0 ${-margin} ${SIZE} ${height + 2 * margin}`, role: "img", "aria-label": label };
  return shape("svg", attributes, drawn, nodes.map((name) => nodeShape(place(name), name)));
}

function caption({ edges, hidden }) {
  const listed = (verdict) => edges.filter((edge) => edge.verdict === verdict).map(inWords).join(", ");
  return [
    !edges.length && "It has no influences.",
    listed("missed") && `Missed: ${listed("missed")}.`,
    listed("invented") && `Invented: ${listed("invented")}.`,
    hidden.length > 0 && `Hidden, and drawn only by their effects: ${hidden.join(", ")}.`,
  ].filter(Boolean).join(" ");
}

function key(diagrams) {
  const sample = (edge, text) =>
    el("span", {}, shape("svg", { viewBox: "0 0 56 16", "aria-hidden": true }, edgeShape(edge, [1, 8], [26, 8], [54, 8])), text);
  const counted = (verdict) => Math.max(...diagrams.map(({ edges }) => edges.filter((edge) => edge.verdict === verdict).length));
  const isJudged = diagrams.some(({ role }) => role === "law");
  return el(
    "p",
    { class: "row hint diagram-key" },
    sample({ sign: 1 }, "raises"),
    sample({ sign: -1 }, "lowers"),
    isJudged && Object.keys(MARKS).map((verdict) => sample({ sign: 1, verdict }, `${counted(verdict)} ${verdict}`)),
  );
}

export const diagramFigures = (diagrams) => el(
  "div",
  { class: "stack diagrams" },
  el("div", { class: "panels" }, diagrams.map((each) =>
    el("figure", {}, el("h3", {}, TITLES[each.role]), drawing(each), el("figcaption", {}, caption(each))))),
  key(diagrams),
);
