// The equation that is drawn over the readings. The server reads and evaluates it; that costs no step.

import { call } from "./api.js";
import { scaleOf } from "./charts.js";
import { asFields, currentClaim, fieldsOf } from "./claim.js";
import { hasRuns } from "./features.js";
import { chosenRuns } from "./panels.js";
import { protocolOf } from "./protocol.js";
import { shown, state, taskOf, update, view } from "./state.js";
import { attempt, explained, inPageWords } from "./words.js";

const CURVE_POINTS = 160;
const PAUSE_MS = 120;
const RETRY_MS = 3000;

/** What the server makes of an action's equation fields in this world, without taking a step. */
export const read = (observation, fields) =>
  call("lab/equation", {
    body: {
      kind: taskOf(observation)?.kind,
      inputs: observation.available_inputs,
      input_ranges: observation.input_ranges,
      outputs: observation.available_outputs,
      metadata: observation.metadata,
      ...fields,
    },
  });

/** What was graded, or else what Submit would send. */
function drawnFields(episode) {
  const { result } = episode.observation;
  if (result) return Object.keys(result.claim).length ? asFields(episode.observation, result.claim) : null;
  const { hypothesis, fields } = currentClaim(episode);
  return hypothesis ? fieldsOf(hypothesis) : fields;
}

/** Whether an input takes only whole or listed values. */
export function isDiscrete(observation, name) {
  const { integer, values } = scaleOf(observation, name);
  return Boolean(integer || values);
}

/** The settings along the x axis at which an equation is drawn. The input can have each of them. */
export function sliceSettings(observation) {
  const { x, logX } = state.axes;
  const { low, high, integer, values } = scaleOf(observation, x);
  if (values) return values;
  if (integer && high - low < CURVE_POINTS) return Array.from({ length: high - low + 1 }, (_, index) => low + index);
  const shares = Array.from({ length: CURVE_POINTS }, (_, index) => index / (CURVE_POINTS - 1));
  const spread = shares.map((share) => (logX ? low * (high / low) ** share : low + share * (high - low)));
  return integer ? [...new Set(spread.map(Math.round))] : spread;
}

/** The slice through the controls' settings, along the x axis. */
function slice(observation) {
  const [{ x }, inputs, curve] = [state.axes, observation.available_inputs, sliceSettings(observation)];
  return Object.fromEntries(inputs.map((name) => [name, name === x ? curve : curve.map(() => state.point[name])]));
}

async function predict(episode) {
  const { observation } = episode;
  const { x } = state.axes;
  const { panels = [] } = state.prediction ?? {};
  const { value: fields, slip } = attempt(() => drawnFields(episode));
  const focus = protocolOf(observation) ? undefined : { along: x, at: state.point };
  // A kind that sends panels has no use for the slice.
  const points = panels.length || !focus ? undefined : slice(observation);
  const log = observation.experiment_log;
  const runs = hasRuns(observation) ? chosenRuns(log, state.ticks) : undefined;
  try {
    const answer = await read(observation, { ...fields, points, log, runs, focus });
    const problem = fields && answer.error ? explained(observation, answer.error.message) : slip;
    return { ...answer, problem, x, curve: points?.[x] };
  } catch (error) {
    const problem = fields ? inPageWords(error.message) || "The server cannot be reached, so this has not been read." : slip;
    return { equations: [], values: {}, residuals: {}, panels, problem, mayPass: error.isPassing };
  }
}

let timer;
let asked = 0;

const typed = ({ draft = {} }) => ["equation", "secondary", "split", "threshold", "constants"].map((name) => draft[name]);

function predictSoon(pauseMs) {
  const turn = ++asked;
  clearTimeout(timer);
  timer = setTimeout(async () => {
    const prediction = shown() && (await predict(shown()));
    if (turn !== asked) return;
    update({ prediction });
    if (prediction?.mayPass) predictSoon(RETRY_MS);
  }, pauseMs);
}

view((episode) => [episode.observation, ...typed(episode), state.point, state.axes.x, state.axes.logX, state.ticks], () => predictSoon(PAUSE_MS));

/** The standard deviation of a reading of that size. */
export function sigmaOf({ noise, metadata }, value) {
  const { relative, floor } = metadata.instrument ?? {};
  return relative ? Math.hypot(floor, relative * value) : noise;
}
