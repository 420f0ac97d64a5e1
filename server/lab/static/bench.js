// The bench: the world in a few words, running experiments, and the budget.

import { freshAxes } from "./axes.js";
import { scaleOf } from "./charts.js";
import { buildDials, placeSliders, setDials, settingAt, typedPoint } from "./dials.js";
import { byId, count, departure, el, fill, number, settings } from "./dom.js";
import { goal } from "./features.js";
import { move, say, stepsLeft } from "./moves.js";
import { bar } from "./outcome.js";
import { typedProtocol } from "./protocol-form.js";
import { describeInputs, protocolOf } from "./protocol.js";
import { isPlayable, state, taskOf, view } from "./state.js";
import { keep, recall } from "./tab.js";
import { Slip } from "./words.js";

const REPLY = "bench-reply";
const SWEEP = 5;
// Ends and quarters first. A second sweep fills the gaps of the first.
const SWEEP_SHARES = [0, 8, 16, 24, 32, 4, 12, 20, 28, 2, 6, 10, 14, 18, 22, 26, 30].map((share) => share / 32);
// Not the middle: that is often 0, where whole terms vanish.
const FIRST_SHARE = 0.7;

const pointAt = (observation, share) =>
  Object.fromEntries(observation.available_inputs.map((name) => [name, settingAt(share(), scaleOf(observation, name))]));

/** Whether `inputs` differ from the controls in the x axis's input at most. */
export const isOnSlice = (inputs) =>
  Object.keys(inputs).every((name) => name === state.axes.x || inputs[name] === state.point[name]);

function describeWorld({ options, observation }) {
  const { task_id: _, prior, fit, reference, seed, split, ...others } = options;
  const splitFact = taskOf(options)?.has_splits === false ? "no split" : split && `split ${split}`;
  const facts = [reference ? "reference" : `seed ${seed}`, splitFact, ...Object.entries(others).map((pair) => pair.join(" "))].filter(Boolean);
  const { quantities = {}, instrument = {} } = observation.metadata;
  const outputs = observation.available_outputs.map((name) => {
    const told = [quantities[name]?.meaning, quantities[name]?.unit].filter(Boolean).join(", ");
    return told ? `${name} (${told})` : name;
  }).join(" and ");
  const noise = instrument.relative ? `${number(100 * instrument.relative, 2)}%` : number(observation.noise, 2);
  const faults = { glitches: "wild readings", wandering_zero: "a zero that wanders", saturates: "a sensor that saturates" };
  const warnings = Object.keys(faults).filter((name) => instrument[name]).map((name) => faults[name]);
  fill(byId("world-name"), observation.universe_name);
  fill(byId("world-facts"), facts.join(" · "));
  fill(
    byId("goal"),
    goal(observation, outputs),
    observation.metadata.passive && " You can run no experiments: use the readings that are given.",
    instrument.measured
      ? ` An experiment returns the nearest unused row of a table of real measurements, which scatter by about ±${noise}.`
      : ` Readings have noise of ±${noise}${instrument.fresh_noise ? ", anew at each repeat" : ""}.`,
    warnings.length > 0 && ` Beware of ${new Intl.ListFormat("en").format(warnings)}.`,
  );
  fill(byId("description"), observation.description);
}

view((episode) => [episode.id], (episode) => {
  const { observation } = episode;
  const [[x], [y]] = [observation.available_inputs, observation.available_outputs];
  describeWorld(episode);
  // The views below this one are still to run in the same update.
  const kept = recall("bench")?.id === episode.id ? recall("bench") : {};
  const hasDials = !protocolOf(observation);
  state.point = !hasDials ? {} : kept.point ?? observation.experiment_log.at(-1)?.inputs ?? pointAt(observation, () => FIRST_SHARE);
  state.axes = kept.axes ?? freshAxes(observation, x, y);
  state.ticks = kept.ticks ?? {};
  state.prediction = null;
  buildDials(observation, state.point);
  for (const id of ["sweep", "random", "x-field"]) byId(id).hidden = !hasDials;
  byId("laboratory").hidden = false;
  byId("probing").hidden = Boolean(observation.metadata.passive);
});

view(() => [state.point, state.axes, state.ticks], ({ id }) => {
  const { point, axes, ticks } = state;
  if (!state.watched) keep("bench", { id, point, axes, ticks });
});

view(() => [state.point], () => placeSliders(state.point));

view(() => [state.axes.x], () => fill(byId("sweep"), `Sweep ${state.axes.x}`));

function budget({ steps, observation }) {
  const { steps_used: used, steps_remaining: left, probes_remaining: allowed, experiment_log: log, result } = observation;
  if (left === 1) return el("p", { class: "hint bad" }, "One step left: use it to submit.");
  const { par } = observation.metadata;
  const facts = [
    result ? `Ended after ${used} of ${count(steps, "step")}` : `${left} of ${count(steps, "step")} left`,
    log.length > par ? `${log.length} probes, ${log.length - par} more than are penalty-free` : `${log.length} of ${par} penalty-free probes`,
    allowed < left - 1 && `${allowed} more allowed`,
  ];
  return el("p", { class: "hint" }, facts.filter(Boolean).join(" · "));
}

function describeReading(observation, row) {
  const link = protocolOf(observation) ? " at the end of: " : row.series ? " after a run from " : " at ";
  return [
    el("b", {}, settings(row.outputs, 9), row.saturated && " (saturated)"),
    link,
    describeInputs(observation, row.inputs),
    row.theory != null && ["\n", el("b", {}, `Difference ${departure(row)}`), ` from the theory's ${number(row.theory, 7)}`],
  ];
}

view((episode) => [episode.observation], (episode) => {
  const { experiment_log: log, steps_used: used } = episode.observation;
  const latest = log.at(-1);
  say(REPLY, latest && describeReading(episode.observation, latest));
  fill(byId("budget"), bar(1 - used / episode.steps), budget(episode));
  for (const fieldset of document.querySelectorAll(".playable")) fieldset.disabled = !isPlayable();
});

const experiment = (inputs) => move(REPLY, () => ({ action_type: "run_experiment", inputs: inputs() }));

function typed() {
  if (protocolOf(state.own.observation)) return typedProtocol(state.own.observation);
  const { experiment_log: log, metadata: { instrument = {} } } = state.own.observation;
  const point = typedPoint();
  const same = log.find((row) => Object.keys(point).every((name) => row.inputs[name] === point[name]));
  if (same?.step && !instrument.fresh_noise && !instrument.wandering_zero) {
    throw new Slip(`Step ${same.step} had these settings, and here they always give the same reading.`);
  }
  return point;
}

function sweep() {
  const { observation } = state.own;
  const { x } = state.axes;
  const held = typedPoint(x);
  const seen = observation.experiment_log.filter((row) => isOnSlice(row.inputs)).map((row) => row.inputs[x]);
  const values = [...new Set(SWEEP_SHARES.map((share) => settingAt(share, scaleOf(observation, x))))].filter((value) => !seen.includes(value));
  if (!values.length) throw new Slip("There is nothing left to sweep here.");
  // It leaves a step to submit. Where there is no room at all, a single probe has that explained.
  const room = Math.min(SWEEP, observation.probes_remaining, stepsLeft(state.own) - 1);
  return values.slice(0, Math.max(1, room)).map((value) => ({ ...held, [x]: value }));
}

byId("sweep").addEventListener("click", () => experiment(sweep));
byId("random").addEventListener("click", () => {
  setDials(pointAt(state.own.observation, Math.random));
  experiment(() => state.point);
});
byId("experiment").addEventListener("submit", (event) => {
  event.preventDefault();
  experiment(typed);
});
