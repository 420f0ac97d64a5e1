// How well the drawn equation agrees with the readings, allowing for the faults that the instrument is said to have.

import { count, el, hint, number, rowName } from "./dom.js";
import { sigmaOf } from "./prediction.js";

const GOOD_SIGMAS = 2;
// As in the server's fits, a miss is wild from this many times the scatter, and at most this share of them are.
export const WILD_SIGMAS = 5;
const MOST_WILD = 1 / 3;
const NORMAL_MAD = 1.4826; // It turns a median absolute deviation into a standard deviation.

const rms = (values) => Math.hypot(...values) / Math.sqrt(values.length);

/** Each value's `{row, miss, sigmas}`. */
function missesOf(observation, residuals) {
  const log = observation.experiment_log;
  const valueOf = (row, name, sample) => log[row]?.series?.[name]?.[sample] ?? log[row]?.outputs[name];
  return Object.entries(residuals).flatMap(([name, rows]) => rows.flatMap((misses, row) =>
    misses.map((miss, sample) => ({ row, miss, sigmas: Math.abs(miss) / sigmaOf(observation, valueOf(row, name, sample)) }))));
}

/** The other values that were read with the same settings. */
function repeatsOf(log, misses, { row }) {
  const settingsOf = (index) => JSON.stringify(log[index]?.inputs);
  return misses.filter((other) => other.row !== row && settingsOf(other.row) === settingsOf(row));
}

/** The misses that may be glitches. One that came back when it was repeated is the equation's fault. */
function suspects(log, misses) {
  const sizes = misses.map(({ sigmas }) => sigmas).sort((a, b) => a - b);
  const least = WILD_SIGMAS * Math.max(1, NORMAL_MAD * sizes[Math.floor(sizes.length / 2)]);
  const cameBack = (wild) => repeatsOf(log, misses, wild).some(({ miss, sigmas }) => sigmas > least && miss * wild.miss > 0);
  const wild = misses.filter((each) => each.sigmas > least && !cameBack(each));
  return wild.length <= MOST_WILD * misses.length ? wild : [];
}

export function agreement(observation, residuals) {
  const { experiment_log: log, metadata: { instrument = {} } } = observation;
  const every = missesOf(observation, residuals);
  if (!every.length) return null;
  if (every.some(({ miss }) => miss === null)) return el("p", { class: "hint bad" }, "Not finite at some readings.");
  const rowsOf = (misses) => [...new Set(misses.map(({ row }) => row))];
  const names = (misses) => rowsOf(misses).map((row) => rowName(log, row)).join(", ");
  const [saturated, sound] = [every.filter(({ row }) => log[row]?.saturated), every.filter(({ row }) => !log[row]?.saturated)];
  if (!sound.length) return hint("Every reading is saturated, so there is nothing to compare.");
  const wild = instrument.glitches ? suspects(log, sound) : [];
  const counted = sound.filter((each) => !wild.includes(each));
  // Until a repeat agrees with the equation, a wild value may as well be something that the equation lacks.
  const doubtful = wild.filter((each) => !repeatsOf(log, counted, each).length);
  const glitches = wild.filter((each) => !doubtful.includes(each));
  const sigmas = rms(counted.map((each) => each.sigmas));
  return [
    el(
      "p",
      { class: sigmas <= GOOD_SIGMAS && !doubtful.length ? "hint good" : "hint" },
      `RMS error ${number(rms(counted.map(({ miss }) => miss)), 3)} on ${count(rowsOf(counted).length, "reading")}`,
      Number.isFinite(sigmas) ? `: ${number(sigmas, 2)} times the noise.` : ".",
      sigmas > GOOD_SIGMAS && instrument.wandering_zero && " A wandering zero may be part of that.",
    ),
    doubtful.length > 0 && el(
      "p",
      { class: "hint bad" },
      `Left out as far off: ${names(doubtful)}. That is a glitch, or something that the equation lacks.`,
      instrument.fresh_noise && " Repeat the experiment to tell.",
    ),
    glitches.length > 0 && hint(`Left out as a glitch, since a repeat agrees with the equation: ${names(glitches)}.`),
    saturated.length > 0 && hint(`Left out as saturated: ${names(saturated)}.`),
  ];
}
