// Draws Plotly charts in the page's colours. The library is large, so it loads last and plots wait for it.

import { el, number } from "./dom.js";

const MOST_TICKS = 10;

/** By node: `{build, subject, zoom}`, where `zoom` has the range that the visitor chose for each axis. */
const plots = new Map();
const stale = new Set();
let hasFailed = false;

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

// These mid tones show on both the light and the dark theme.
const SERIES = ["#12a090", "#e0762b", "#4b93e0", "#cc6fae", "#b39b10", "#8f7be0", "#d9534f", "#62a83a", "#a07850", "#7f8c99"];

export const SERIES_COLOURS = SERIES.length;

export const seriesColour = (index) => SERIES[index % SERIES.length];

/** Escape text for a label, because Plotly reads HTML tags in any label. */
export const plain = (text) => String(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

export function axis(title, more = {}) {
  return {
    title: { text: plain(title), standoff: 6 },
    gridcolor: colour("line"),
    zerolinecolor: colour("line"),
    automargin: true,
    exponentformat: "power",
    // A drag on a phone scrolls the page.
    fixedrange: matchMedia("(pointer: coarse)").matches,
    ...more,
  };
}

/** The y axis's title, upright above it: a lone ω on its side reads as a 3. */
export const heading = (text) => ({
  text: plain(text), showarrow: false, font: { size: 14 },
  xref: "paper", yref: "paper", x: 0, y: 1, xanchor: "left", yanchor: "bottom", xshift: -24, yshift: 5,
});

/** A prompt in the middle of an empty plot. */
export const invitation = (text) => ({
  text, showarrow: false, font: { size: 15 }, xref: "paper", yref: "paper", x: 0.5, y: 0.6, borderpad: 8, bgcolor: colour("card"),
});

/** Choose the ticks of a log axis. Over only a few decades, Plotly's own labels run into each other. */
function logTicks([from, to]) {
  if (to - from < 0.3 || to - from > 8) return {};
  const multiples = to - from < 1 ? [1, 1.5, 2, 3, 4, 5, 7] : to - from < 3 ? [1, 2, 5] : [1];
  const decades = Array.from({ length: Math.ceil(to - from) + 1 }, (_, index) => 10 ** (Math.floor(from) + index));
  const tickvals = decades.flatMap((decade) => multiples.map((multiple) => multiple * decade));
  return { tickvals, ticktext: tickvals.map((value) => number(value)) };
}

/** An input's range and scale. `place` is 0 at its low end and 1 at its high one, and `at` is its inverse. */
export function scaleOf({ input_ranges: ranges, metadata }, name) {
  const [low, high] = ranges[name];
  const { scale, integer, values } = metadata?.inputs?.[name] ?? {};
  const isLog = scale === "log";
  const place = (value) => (isLog ? Math.log(value / low) / Math.log(high / low) : (value - low) / (high - low));
  const at = (share) => (isLog ? low * (high / low) ** share : low + share * (high - low));
  return { low, high, isLog, integer, values, place, at };
}

/** Ticks at the only settings that a whole or listed input has, if they are few enough to label. */
export function ticksAt(settings) {
  return settings.length > MOST_TICKS ? {} : { tickvals: settings, ticktext: settings.map((value) => number(value)) };
}

/** An axis over the values from `low` to `high`, with a margin. Plotly wants a log axis in exponents. */
export function span(low, high, isLog, margin = 0.04) {
  const [from, to] = isLog ? [Math.log10(low), Math.log10(high)] : [low, high];
  const extra = margin * (to - from || Math.abs(to) || 1);
  const range = [from - extra, to + extra];
  return isLog ? { type: "log", range, ...logTicks(range) } : { type: "linear", range };
}

/** An axis for `trusted` values. `others` may widen it, but a wild guess must not flatten the rest. */
export function spanOf(trusted, others, isLog) {
  const usable = (values) => values.filter((value) => Number.isFinite(value) && (!isLog || value > 0));
  const [kept, extra] = [usable(trusted), usable(others)];
  const core = kept.length ? kept : extra;
  if (!core.length) return { type: isLog ? "log" : "linear" };
  const [low, high] = [Math.min(...core), Math.max(...core)];
  const reach = high - low || Math.abs(high) || 1;
  const [floor, ceiling] = isLog ? [low / 10, high * 10] : [low - reach, high + reach];
  return span(Math.max(floor, Math.min(low, ...extra)), Math.min(ceiling, Math.max(high, ...extra)), isLog, 0.07);
}

/** The layout with the visitor's ranges, and a word on how to get the whole plot back. */
function zoomed(layout, zoom) {
  const names = Object.keys(zoom).filter((name) => name in layout);
  if (!names.length) return layout;
  const notice = { ...invitation("Zoomed in. Double-click to see all."), font: { size: 12 }, x: 1, y: 1, borderpad: 3 };
  const axes = names.map((name) => [name, { ...layout[name], range: [...zoom[name]] }]);
  return { ...layout, ...Object.fromEntries(axes), annotations: [...(layout.annotations ?? []), notice] };
}

/** Plotly forgets a zoom when it is given new ranges, as it is whenever a curve moves. */
function followZoom(node) {
  node.on("plotly_relayout", (changes) => {
    const names = Object.keys(changes).flatMap((key) => key.match(/^\w+(?=\.range)/) ?? []);
    for (const name of names) plots.get(node).zoom[name] = [...node.layout[name].range];
    if (names.length) refresh(node);
  });
  node.on("plotly_doubleclick", () => {
    plots.get(node).zoom = {};
    refresh(node);
  });
}

function render(node) {
  node.classList.toggle("failed", hasFailed);
  if (!window.Plotly || !node.offsetWidth) return;
  const { build, zoom } = plots.get(node);
  const { traces, layout } = build(colour);
  const isNew = !node.on;
  const theme = {
    width: node.offsetWidth,
    height: node.offsetHeight,
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    font: { family: colour("sans"), size: 12, color: colour("soft") },
    margin: { l: 36, r: 8, t: 30, b: 40 },
    legend: { orientation: "h", x: 1, xanchor: "right", y: 1, yanchor: "bottom" },
    hovermode: "closest",
    hoverlabel: { bgcolor: colour("card"), bordercolor: colour("edge"), font: { color: colour("ink") } },
  };
  window.Plotly.react(node, traces, { ...theme, ...zoomed(layout, zoom) }, { displayModeBar: false, showTips: false, doubleClick: false });
  if (isNew) followZoom(node);
  node.removeAttribute("aria-busy");
}

/** One plot at a time, so that clicks and scrolling get their turn in between. */
function renderNext() {
  const [node] = stale;
  stale.delete(node);
  if (stale.size) setTimeout(renderNext);
  if (node.isConnected) render(node);
}

function refresh(node) {
  if (!stale.size) setTimeout(renderNext);
  stale.add(node);
  node.setAttribute("aria-busy", "true");
}

const refreshAll = () => plots.forEach((_, node) => refresh(node));

const resizes = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    if (!target.isConnected) {
      window.Plotly?.purge(target);
      resizes.unobserve(target);
      plots.delete(target);
    } else if (target.offsetWidth !== target.layout?.width) {
      refresh(target);
    }
  }
});

/**
 * Keep `node` showing `build(colour)`, which gives `{traces, layout}`, at any size and in any theme.
 * A zoom lasts for as long as the node is drawn with the same `subject`.
 */
export function draw(node, build, subject) {
  const before = plots.get(node);
  plots.set(node, { build, subject, zoom: before && before.subject === subject ? before.zoom : {} });
  resizes.observe(node);
  refresh(node);
  return node;
}

export const plot = (label, build) => draw(el("div", { class: "plot", role: "img", "aria-label": label }), build);

export function loadPlotly(src) {
  const onerror = () => {
    hasFailed = true;
    refreshAll();
  };
  document.head.append(el("script", { src, onload: refreshAll, onerror }));
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", refreshAll);
}
