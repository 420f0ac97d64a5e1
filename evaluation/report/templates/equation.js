// Typeset equations. MathML does not wrap, so one that is too wide is broken into pieces that do.

import { el, fill } from "./dom.js";

const MATHML = "http://www.w3.org/1998/Math/MathML";
const INDENT_PX = 24;
// The room that is kept for indents, signs and brackets. Each is tried in turn, until nothing overflows.
const MARGINS_PX = [36, 72, 108, 144];
const sources = new WeakMap();

function mathml(tag, ...children) {
  const node = document.createElementNS(MATHML, tag);
  node.append(...children.map((child) => (child instanceof Node ? child.cloneNode(true) : child)));
  return node;
}

const widthOf = (node) => node.getBoundingClientRect().width;
const isCases = (node) => node.lastElementChild?.localName === "mtable";
const isSign = (node) => node.localName === "mo";
// Python sets factors apart with a thin space or a dot.
const isTimes = (node) => node.localName === "mspace" || (isSign(node) && node.textContent === "⋅");
const closes = (node) => isSign(node) && (",)".includes(node.textContent) || node.parentNode?.lastChild === node);

/** The largest parts of a node that fit into `room`. A table of cases gives a block with a line for each. */
function parts(node, room) {
  // A factor that starts a line without a sign would read as a further term.
  if (isTimes(node)) return [mathml("mo", "×")];
  if (widthOf(node) <= room) return [node];
  const inner = (child) => parts(child, room);
  const bracketed = (child) => [mathml("mo", "("), ...inner(child), mathml("mo", ")")];
  const [first, second] = node.children;
  if (isCases(node)) {
    const rows = [...node.lastElementChild.children].map((row) => [...row.children].flatMap((cell) => [...cell.children]));
    const line = ([value, ...when]) => [value, mathml("mo", ","), ...when].flatMap((each) => parts(each, room - INDENT_PX));
    return [el("div", { class: "cases" }, rows.map((row) => el("div", { class: "wrapped" }, pieces(line(row)))))];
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

/** A line may break after a comma, and before a word or a sign, but not between a function or a base and its argument. */
function mayBreak(before, after) {
  if (before.textContent === ",") return true;
  if (isSign(before) && !closes(before)) return false;
  return after.localName === "mtext" || (isSign(after) && !closes(after) && !"(^".includes(after.textContent));
}

/** Cut a list of nodes wherever `isCut(before, after)` holds. */
function split(nodes, isCut) {
  const starts = [...nodes.keys()].filter((at) => at === 0 || isCut(nodes[at - 1], nodes[at]));
  return starts.map((start, index) => nodes.slice(start, starts[index + 1]));
}

/** Join parts into formulas, between which a line may break. */
function pieces(nodes) {
  const isBlock = (node) => node instanceof HTMLElement;
  return split(nodes, (before, after) => isBlock(before) || isBlock(after) || mayBreak(before, after)).map((piece) => {
    if (isBlock(piece[0])) return piece[0];
    // An empty operand keeps the space that a leading + has between two terms.
    const formula = mathml("math", mathml("mrow", mathml("mi"), ...piece));
    formula.setAttribute("displaystyle", "true");
    return formula;
  });
}

/** A term that needs several lines has them to itself and indents them, so that it reads as one term. */
function wrapped(equation, room) {
  const [left, equals, right] = equation.children;
  const isOpened = right.localName === "mrow" && !isCases(right);
  const terms = split(isOpened ? [...right.children] : [right], (before, after) => isTimes(after) || (!isTimes(before) && mayBreak(before, after)));
  return el("div", { class: "wrapped" }, terms.map((term, index) => {
    const formulas = pieces([...(index ? [] : [left, equals]), ...term.flatMap((node) => parts(node, room))]);
    // The left side is one more piece of the first term.
    return formulas.length > (index ? 1 : 2) ? el("div", { class: "wrapped term" }, formulas) : formulas;
  }));
}

function layOut(node) {
  const { typeset, text } = sources.get(node);
  const fits = () => node.scrollWidth <= node.clientWidth;
  node.innerHTML = typeset;
  for (const margin of MARGINS_PX) {
    if (fits()) return;
    node.innerHTML = typeset;
    fill(node, wrapped(node.querySelector("mrow"), node.clientWidth - margin));
  }
  if (!fits()) fill(node, el("code", {}, text));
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
