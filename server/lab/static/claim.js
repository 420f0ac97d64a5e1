// What the editor claims. The preview and every button ask here, so that they cannot disagree.

import { Slip, readNumber } from "./words.js";

const isOffered = ({ metadata }, field) => !metadata.unused_fields?.includes(field);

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
  const fields = { equation: typed("equation"), equation_secondary: typed("secondary", hasSecond), constants: typed("constants", canFit) };
  if (!fields.equation && !fields.equation_secondary) return null;
  if (!isSplit) return fields;
  if (!fields.equation || !fields.equation_secondary) throw new Slip("Type a law for each side of the threshold, or untick it.");
  const { available_inputs: [along], input_ranges: ranges } = episode.observation;
  return { ...fields, claimed_threshold: readNumber("the threshold", typed("threshold") ?? "", ranges[along]) };
}

export const actionOf = ({ journal }, hypothesis) => journal.find(({ step }) => step === hypothesis.step_formed)?.action ?? {};

/** The latest hypothesis that was fitted from these very equations. */
export function fitOf(episode, fields) {
  const isSame = (action) => ["equation", "equation_secondary", "claimed_threshold"].every((name) => action[name] === fields[name]);
  return episode.observation.hypotheses.findLast((each) => actionOf(episode, each).constants && isSame(actionOf(episode, each)));
}

export const fieldsOf = (hypothesis) => ({ equation: hypothesis.read_as, equation_secondary: hypothesis.read_as_secondary });

/** Any number of equations, by their left sides, in the two fields of an action. */
export function asFields(written) {
  const [equation, ...others] = Object.entries(written).map(([left, right]) => `${left} = ${right}`);
  return { equation, equation_secondary: others.join("; ") || undefined };
}
