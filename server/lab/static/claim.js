// What the editor claims. The preview and every button ask here, so that they cannot disagree.

import { hasRates } from "./features.js";
import { Slip, plainSigns, readNumber } from "./words.js";

export const isOffered = ({ metadata }, field) => !metadata.unused_fields?.includes(field);

/** Which of the editor's fields this world and this draft have. */
export function layoutOf({ observation, draft = {} }) {
  const hasOneOutput = observation.available_outputs.length === 1;
  const canSplit = hasOneOutput && isOffered(observation, "claimed_threshold");
  const isSplit = canSplit && Boolean(draft.split);
  const hasSecond = isSplit || (!hasOneOutput && isOffered(observation, "equation_secondary"));
  return { canSplit, isSplit, hasSecond, canFit: Boolean(observation.metadata.fit) };
}

/** The draft as the fields of an action, or null if it is blank. Throws a Slip if it is half done. */
export function typedFields(episode) {
  const { isSplit, hasSecond, canFit } = layoutOf(episode);
  const typed = (name, isShown = true) => (isShown && episode.draft[name]?.trim()) || undefined;
  // No name starts with a digit, so a comma between two digits of a guess is a decimal one.
  const constants = typed("constants", canFit)?.replace(/([=:]\s*[-+−]?\d+),(?=\d)/g, "$1.");
  const fields = { equation: typed("equation"), equation_secondary: typed("secondary", hasSecond), constants };
  if (!fields.equation && !fields.equation_secondary) return null;
  if (!isSplit) return fields;
  if (!fields.equation || !fields.equation_secondary) throw new Slip("Type a law for each side of the threshold, or untick it.");
  const { available_inputs: [along], input_ranges: ranges } = episode.observation;
  return { ...fields, claimed_threshold: readNumber("The threshold", typed("threshold") ?? "", ranges[along]) };
}

/** The action that recorded a hypothesis: as this page sent it, or else as the server read it. */
export const actionOf = ({ journal, sent = {} }, { step_formed: formed }) =>
  sent[formed] ?? journal.find(({ step }) => step === formed)?.action ?? {};

/** Each name with its guess, from what was typed or from what the server made of it. */
function guessesIn(constants = "") {
  if (typeof constants !== "string") return Object.entries(constants);
  const items = constants.replace(/[[\]{}()"'\\]/g, " ").matchAll(/([^\s,;=:]+)(?:\s*[=:]\s*([^\s,;]+))?/g);
  return [...items].map(([, name, guess]) => [name, guess ? Number(plainSigns(guess)) : null]);
}

const keyOf = ({ equation, equation_secondary: second, claimed_threshold: threshold, constants }) =>
  JSON.stringify([equation, second, threshold, [...new Map(guessesIn(constants))].map(String).sort()]);

/** The latest hypothesis that was recorded from these very fields. */
export const recordOf = (episode, fields) =>
  episode.observation.hypotheses.findLast((each) => keyOf(actionOf(episode, each)) === keyOf(fields));

/**
 * The claim that the preview shows and Submit sends: `{fields}` as typed, or `{hypothesis}` on record.
 * Typed constants stand for their fit, and are `isUnfitted` until there is one. With nothing typed it is the
 * latest hypothesis, if there is any. Throws a Slip if the draft is half done.
 */
export function currentClaim(episode) {
  const fields = episode.draft && typedFields(episode);
  if (!fields) return { hypothesis: episode.observation.hypotheses.at(-1) };
  if (!fields.constants) return { fields };
  const hypothesis = recordOf(episode, fields);
  return hypothesis ? { hypothesis } : { fields, isUnfitted: true };
}

/** How many readings were taken after a hypothesis was recorded. */
export const readingsSince = ({ observation }, hypothesis) =>
  observation.experiment_log.filter((row) => row.step > hypothesis.step_formed).length;

export const fieldsOf = (hypothesis) => ({ equation: hypothesis.read_as, equation_secondary: hypothesis.read_as_secondary });

/** Any number of equations, by their left sides, in the two fields of an action. Rates all go into the first. */
export function asFields(observation, written) {
  const [equation, ...others] = Object.entries(written).map(([left, right]) => `${left} = ${right}`);
  if (hasRates(observation)) return { equation: [equation, ...others].join("\n") };
  return { equation, equation_secondary: others.join("; ") || undefined };
}
