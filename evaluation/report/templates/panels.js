// Draws the plot panels that Python describes for a claim and a law. It works alike for every kind of system.

import { SERIES_COLOURS, axis, heading, invitation, plot, seriesColour, span, spanOf, ticksAt } from "./charts.js";
import { count, el, fill, rowName, settings } from "./dom.js";

// Traces with these roles set the range of an axis. A claim can widen it only a little.
const TRUSTED = ["law", "readings", "archive", "visible", "held out"];
const MARKS = { readings: "●", archive: "◆", predictions: "○", saturated: "✕" };

const colourOf = ({ role, run }, colour) =>
  (run == null ? colour({ law: "accent", readings: "accent", saturated: "bad", archive: "soft", visible: "soft", "held out": "ink" }[role] ?? "claim") : seriesColour(run));

const hasRuns = (panels) => panels.some(({ traces }) => traces.some(({ run }) => run != null));

const nameOf = ({ role, run }, log) => (run == null || role === "claim" ? role : rowName(log, run));

function styled(trace, hasClaim, log, colour) {
  const { role, x, y, run, isDiscrete } = trace;
  const color = colourOf(trace, colour);
  const line = (style) => ({ mode: "lines", line: { color, simplify: false, ...style } });
  const dots = (style) => ({ mode: "markers", marker: { color, ...style } });
  const rowNames = log.map((_, index) => rowName(log, index));
  const ofRun = {
    claim: line({ width: 1.8 }),
    readings: {
      ...line({ width: 0.8, dash: "dot" }),
      ...dots({ size: 7, symbol: x.map((_, index) => (index ? "circle" : "square-open")) }),
      mode: hasClaim ? "markers" : "lines+markers",
    },
  };
  const alone = {
    law: isDiscrete ? dots({ size: 7 }) : line({ width: 3 }),
    claim: isDiscrete ? dots({ size: 12, symbol: "diamond-open" }) : line({ width: 2.5, dash: "6px,5px" }),
    predictions: dots({ size: 15, symbol: "circle-open" }),
    visible: dots({ size: 5, opacity: 0.6 }),
    "held out": dots({ size: 6, symbol: "diamond" }),
    predicted: dots({ size: 9, symbol: "circle-open" }),
    readings: { ...dots({ size: 9 }), hovertext: rowNames },
    saturated: { ...dots({ size: 9, symbol: "x" }), hovertext: rowNames },
    archive: { ...dots({ size: 9, symbol: "diamond" }), hovertext: x.map((_, index) => `row ${index + 1}`) },
  };
  return { name: nameOf(trace, log), x, y, hoverinfo: "x+y+name+text", ...(run == null ? alone : ofRun)[role] };
}

/** One key for panels of readings, where a legend in each would crowd out the plot. `runChooser` names the runs. */
export function panelKey(panels) {
  const traces = panels.flatMap((panel) => panel.traces).filter(({ x }) => x.length);
  const marked = new Set(traces.filter(({ role, run }) => role in MARKS && run == null).map(({ role }) => role));
  const mark = (role) => el("b", { style: `color: ${colourOf({ role }, (name) => `var(--${name})`)}` }, MARKS[role]);
  return [
    [...marked].map((role) => el("span", {}, mark(role), ` ${role}`)),
    hasRuns(panels) && [el("span", {}, "● readings"), el("span", {}, "□ start")],
    traces.some(({ role }) => role === "claim") && el("span", {}, "— claim"),
  ];
}

/** The rows of the log to plot. `ticks` has the choices by row. Without one, the latest that differ in colour are. */
export const chosenRuns = (log, ticks) => [...log.keys()].filter((row) => ticks[row] ?? row >= log.length - SERIES_COLOURS);

/** A box to tick for each run, and how many are plotted. `onchange` gets the new `ticks`. */
export function runChooser(log, firstTicks, onchange) {
  let ticks = firstTicks;
  const notice = el("span", { role: "status" });
  const boxes = log.map((_, row) => el("input", {
    type: "checkbox", style: `accent-color: ${seriesColour(row)}`, onchange: ({ target }) => choose({ [row]: target.checked }),
  }));
  function show() {
    const chosen = chosenRuns(log, ticks);
    boxes.forEach((box, row) => Object.assign(box, { checked: chosen.includes(row) }));
    fill(notice, `Plotted: ${chosen.length} of ${count(log.length, "run")}`);
  }
  function choose(changes) {
    ticks = { ...ticks, ...changes };
    show();
    onchange(ticks);
  }
  const every = (label, isTicked) => el("button", { class: "quiet", onclick: () => choose(log.map(() => isTicked)) }, label);
  show();
  return el(
    "div",
    { class: "row hint", role: "group", "aria-label": "Runs to plot" },
    notice,
    every("All", true),
    every("None", false),
    boxes.map((box, row) => el("label", { class: "inline" }, box, rowName(log, row))),
  );
}

/** Shade the range in which experiments were allowed, and mark each experiment with a tick. */
function shading({ probed, input, x }, log, colour) {
  if (!probed) return { ticks: [], shapes: [] };
  const band = { type: "rect", x0: probed[0], x1: probed[1], yref: "paper", y0: 0, y1: 1, layer: "below" };
  const edge = (at) => ({ ...band, type: "line", x0: at, x1: at, layer: "above", line: { color: colour("edge"), width: 1, dash: "dot" } });
  const ticks = {
    name: "probes", showlegend: false, x: log.map((row) => row.inputs[input]), y: log.map(() => 0.03), yaxis: "y2",
    mode: "markers", marker: { symbol: "line-ns-open", size: 10, color: colour("ink") }, hoverinfo: "x",
  };
  const edges = probed.filter((at) => !x.length || (at > x[0] && at < x.at(-1)));
  return { ticks: [ticks], shapes: [{ ...band, fillcolor: colour("accent"), opacity: 0.09, line: { width: 0 } }, ...edges.map(edge)] };
}

export function panelPlot(panel, log, isLog, colour) {
  const { x } = panel;
  const curves = ["law", "claim"].filter((role) => panel[role]).map((role) => ({ role, x, y: panel[role], isDiscrete: panel.discrete }));
  const traces = [...curves, ...panel.traces].filter((trace) => trace.x.length);
  const values = (side, isTrusted) => traces.filter(({ role }) => (panel.spans_claim || TRUSTED.includes(role)) === isTrusted).flatMap((trace) => trace[side]);
  const extent = (side, isLogAxis) => {
    const trusted = values(side, true);
    const zero = side === "y" && panel.from_zero ? [0] : [];
    return spanOf([...(trusted.length ? trusted : values(side, false)), ...zero], values(side, false), isLogAxis);
  };
  const { ticks, shapes } = shading(panel, log, colour);
  const [isEmpty, hasClaim] = [!traces.length, traces.some(({ role }) => role === "claim")];
  return {
    traces: [...traces.map((trace) => styled(trace, hasClaim, log, colour)), ...ticks],
    layout: {
      showlegend: !traces.some(({ role }) => role in MARKS),
      xaxis: axis(panel.input, {
        showticklabels: !isEmpty,
        ...(x.length ? span(x[0], x.at(-1), isLog || panel.log, panel.probed && !panel.discrete ? 0.01 : 0.03) : extent("x", panel.log)),
        ...(panel.discrete && x.length ? ticksAt(x) : {}),
      }),
      yaxis: axis("", { showticklabels: !isEmpty, ...extent("y", isLog) }),
      yaxis2: { overlaying: "y", range: [0, 1], visible: false, fixedrange: true },
      annotations: [heading(panel.output), ...(isEmpty ? [invitation(log.length ? "No run is chosen for this plot." : "Run an experiment.")] : [])],
      shapes,
    },
  };
}

export const panelLabel = ({ output, input }) => `${output} against ${input}`;

export const panelCaption = ({ held }) => Object.keys(held).length > 0 && `at ${settings(held)}`;

export const panelFigures = (panels, log, isLog = false) => panels.map((panel) => el(
  "figure",
  {},
  plot(panelLabel(panel), (colour) => panelPlot(panel, log, isLog, colour)),
  el("figcaption", {}, panel.subject && el("div", {}, el("b", {}, panel.subject)), panelCaption(panel)),
));

/** Panels of readings with their key, and a choice of the runs if they have any. */
export function sketchFigures(panels, log) {
  const grid = el("div", { class: "panels" });
  const show = (ticks) => {
    const chosen = chosenRuns(log, ticks);
    const isChosen = ({ run }) => run == null || chosen.includes(run);
    return fill(grid, panelFigures(panels.map((panel) => ({ ...panel, traces: panel.traces.filter(isChosen) })), log));
  };
  return [hasRuns(panels) && runChooser(log, {}, show), el("p", { class: "row hint" }, panelKey(panels)), show({})];
}
