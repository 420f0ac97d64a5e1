// The readings as a plot and a table, with the hypothesis over them and its residuals.

import { buildAxes, showAxes } from "./axes.js";
import { isOnSlice } from "./bench.js";
import { axis, draw, heading, invitation, plain, scaleOf, span, spanOf, ticksAt } from "./charts.js";
import { byId, count, fill, readingsTable, settings } from "./dom.js";
import { isDiscrete, sigmaOf, sliceSettings } from "./prediction.js";
import { protocolOf, protocolTable } from "./protocol.js";
import { state, view } from "./state.js";

const SIGMAS = 2;

const largest = (misses) => (misses.includes(null) ? null : misses.reduce((a, b) => (Math.abs(b) > Math.abs(a) ? b : a)));

/** For each reading. Of a run, or of several outputs, it is the largest. */
function residuals(log, ...outputs) {
  const tables = outputs.map((name) => state.prediction?.residuals[name]).filter(Boolean);
  if (!tables.length) return undefined;
  return log.map((_, index) => tables.flatMap((rows) => rows[index] ?? [])).map((misses) => (misses.length ? largest(misses) : null));
}

function figure(observation, colour) {
  const { x, y, logX, logY } = state.axes;
  const { prediction } = state;
  const log = observation.experiment_log;
  const [xs, ys] = [log.map((row) => row.inputs[x]), log.map((row) => row.outputs[y])];
  const titled = (name) => {
    const unit = observation.metadata.quantities?.[name]?.unit;
    return unit ? `${name} (${unit})` : name;
  };
  const hovertext = log.map((row) => plain(`step ${row.step}: ${settings(row.inputs)} → ${settings(row.outputs, 6)}`));
  const opacity = log.map((row) => (isOnSlice(row.inputs) ? 1 : 0.4));
  const dots = { x: xs, mode: "markers", hovertext, hoverinfo: "text", cliponaxis: false };
  const traces = [{ ...dots, name: "readings", y: ys, marker: { size: 10, color: colour("accent"), opacity, line: { width: 0 } } }];
  const curve = prediction?.x === x && prediction.values[y];
  const hasGaps = isDiscrete(observation, x);
  const isEmpty = !log.length && !curve;
  const [low, high] = observation.input_ranges[x];
  const cursor = { type: "line", x0: state.point[x], x1: state.point[x], yref: "paper", y0: 0, y1: 1, layer: "below" };
  const layout = {
    showlegend: false,
    xaxis: axis(titled(x), { ...span(low, high, logX), ...(hasGaps ? ticksAt(sliceSettings(observation)) : {}) }),
    yaxis: axis("", { range: [-1, 1], showticklabels: !isEmpty, ...spanOf(ys, curve || [], logY) }),
    shapes: [{ ...cursor, line: { color: colour("edge"), width: 1, dash: "dot" } }],
    annotations: [heading(titled(y)), ...(isEmpty ? [invitation("Run an experiment or a sweep,<br>and the readings appear here.")] : [])],
  };
  if (!curve) return { traces, layout };

  const claim = colour("claim");
  const style = hasGaps
    ? { mode: "markers", marker: { size: 8, symbol: "diamond", color: claim } }
    : { mode: "lines", line: { color: claim, width: 2, simplify: false } };
  traces.unshift({ name: "hypothesis", x: prediction.curve, y: curve, ...style, hoverinfo: "x+y" });
  if (!log.length) return { traces, layout };
  // Where each reading has its own noise, one band fits all only in units of that.
  const { relative } = observation.metadata.instrument ?? {};
  const plainMisses = residuals(log, y);
  const misses = plainMisses.map((miss, index) => (miss && relative ? miss / (sigmaOf(observation, ys[index]) || 1) : miss));
  const predicted = plainMisses.map((miss, index) => (miss === null ? null : ys[index] - miss));
  const band = SIGMAS * (relative ? 1 : observation.noise);
  traces.push(
    {
      ...dots, name: "predicted", y: predicted, cliponaxis: true,
      marker: { size: 15, symbol: "circle-open", color: claim, opacity },
    },
    { ...dots, name: "residuals", y: misses, yaxis: "y2", marker: { size: 7, color: claim } },
  );
  const reach = 1.25 * Math.max(band, ...misses.map(Math.abs)) || 1;
  layout.xaxis.anchor = "y2";
  layout.yaxis.domain = [0.3, 1];
  layout.yaxis2 = axis(relative ? "residual, in σ" : "residual", { domain: [0, 0.24], range: [-reach, reach], nticks: 4, zerolinecolor: colour("edge") });
  layout.shapes.push({
    type: "rect", xref: "paper", x0: 0, x1: 1, yref: "y2", y0: -band, y1: band,
    fillcolor: colour("accent"), opacity: 0.14, line: { width: 0 }, layer: "below",
  });
  return { traces, layout };
}

function caption(observation) {
  const log = observation.experiment_log;
  const { x, y, logY } = state.axes;
  const { [x]: _, ...held } = state.point;
  const hasCurve = Boolean(state.prediction?.values[y]);
  const hidden = logY ? log.filter((row) => row.outputs[y] <= 0).length : 0;
  const hasGaps = isDiscrete(observation, x);
  const what = hasCurve ? `The ${hasGaps ? "diamonds" : "curve"} and the solid dots are` : "Solid dots are";
  return [
    hasCurve && hasGaps && `Diamonds show the equation at the settings that ${x} can have.`,
    log.length > 0 && Object.keys(held).length > 0 && `${what} at ${settings(held, 7)}; faint ones were measured elsewhere.`,
    log.length > 0 && hasCurve && `Rings are predictions. A right law keeps most residuals in the band of ±${SIGMAS}σ.`,
    hidden > 0 && `A log axis cannot show ${count(hidden, "reading")} of zero or less.`,
  ].filter(Boolean).join(" ");
}

view((episode) => [episode.id], ({ observation }) => buildAxes(observation));

view((episode) => [episode.observation, state.axes, state.point, state.prediction], ({ id, observation }) => {
  showAxes(observation, state.axes);
  fill(byId("plot-caption"), caption(observation));
  draw(byId("plot"), (colour) => figure(observation, colour), JSON.stringify([id, state.axes]));
});

view((episode) => [episode.observation, state.prediction], ({ observation }) => {
  const { experiment_log: log, available_inputs: inputs, available_outputs: outputs } = observation;
  const title = log[0]?.series ? "Worst residual" : "Residual";
  const fields = protocolOf(observation);
  const columns = fields
    ? [["Worst miss", residuals(log, ...outputs)]]
    : outputs.map((name) => [outputs.length > 1 ? `${title}\u00a0${name}` : title, residuals(log, name)]);
  const extra = Object.fromEntries(columns.filter(([, values]) => values));
  fill(byId("readings"), log.length > 0 && (fields ? protocolTable(log, fields, extra) : readingsTable(log, inputs, outputs, extra)));
});

view((episode) => [episode.observation], () => byId("readings").scrollTo(0, byId("readings").scrollHeight));
