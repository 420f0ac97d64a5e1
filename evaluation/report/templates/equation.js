// Typeset equations. MathML does not wrap, so one that is too wide is broken into pieces that do.

import { el, fill } from "./dom.js";

const MATHML = "http://www.w3.org/1998/Math/MathML";
const INDENT_PX = 24;
const SIGN_PX = 36;
const sources = new WeakMap();

function mathml(tag, ...children) {
  const node = document.createElementNS(MATHML, tag);
  node.append(...children.map((child) => (child instanceof Node ? child.cloneNode(true) : child)));
  return node;
}

const widthOf = (node) => node.getBoundingClientRect().width;
const isCases = (node) => node.lastElementChild?.localName === "mtable";

/** The largest parts of a node that fit into `room`. A table of cases gives a block with a line for each. */
function parts(node, room) {
  if (widthOf(node) <= room) return [node];
  const inner = (child) => parts(child, room);
  const bracketed = (child) => [mathml("mo", "("), ...inner(child), mathml("mo", ")")];
  const [first, second] = node.children;
  if (isCases(node)) {
    const rows = [...node.lastElementChild.children].map((row) => [...row.children].flatMap((cell) => [...cell.children]));
    const line = ([value, ...when]) => [value, mathml("mtext", ",\u00a0"), ...when];
    return [el("div", { class: "cases" }, rows.map((row) => wrapped(line(row), room - INDENT_PX)))];
  }
  switch (node.localName) {
    case "mrow":
      return [...node.children].flatMap(inner);
    case "mfrac":
      return [...bracketed(first), mathml("mo", "/"), ...bracketed(second)];
    case "msup":
      return [...inner(first), mathml("mo", "^"), ...bracketed(second)];
    case "msqrt":
      return [mathml("mo", "√"), ...bracketed(first)];
    default:
      return [node];
  }
}

/** A sign stays with what follows it, and a closing bracket with what it follows. */
function wrapped(nodes, room) {
  const pieces = [];
  let hangs = false;
  for (const part of nodes.flatMap((node) => parts(node, room - SIGN_PX))) {
    const isSign = part.localName === "mo";
    const closes = isSign && part.textContent === ")";
    if (part instanceof HTMLElement) pieces.push(part);
    else if ((hangs || closes) && Array.isArray(pieces.at(-1))) pieces.at(-1).push(part);
    else pieces.push([part]);
    hangs = isSign && !closes;
  }
  const formula = (piece) => {
    // An empty operand keeps the space that a leading + has between two terms.
    const node = mathml("math", mathml("mrow", mathml("mi"), ...piece));
    node.setAttribute("displaystyle", "true");
    return node;
  };
  return el("div", { class: "wrapped" }, pieces.map((piece) => (Array.isArray(piece) ? formula(piece) : piece)));
}

function layOut(node) {
  const { typeset, text } = sources.get(node);
  const overflows = () => node.scrollWidth > node.clientWidth;
  node.innerHTML = typeset;
  // The right side is always opened up, so that it starts beside the left.
  const terms = (side) => (side.localName === "mrow" && !isCases(side) ? [...side.children] : [side]);
  if (overflows()) fill(node, wrapped([...node.querySelector("mrow").children].flatMap(terms), node.clientWidth - 2));
  if (overflows()) fill(node, el("code", {}, text));
}

const widths = new ResizeObserver((entries) => {
  for (const { target, contentRect } of entries) {
    const source = sources.get(target);
    if (!target.isConnected) widths.unobserve(target);
    else if (source.width !== contentRect.width) requestAnimationFrame(() => layOut(target));
    source.width = contentRect.width;
  }
});

/** `mathml` is written from a parsed tree in Python, never from an agent's text. */
export function equations(list) {
  return list.map(({ output, read_as: right, mathml: typeset }) => {
    const node = el("div", { class: "equation" });
    const text = `${output} = ${right}`;
    if (!typeset) return fill(node, el("code", {}, text));
    node.innerHTML = typeset;
    sources.set(node, { typeset, text });
    widths.observe(node);
    return node;
  });
}
