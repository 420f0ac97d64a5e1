// The hypotheses on record, and the form of the law where the prior tells it.

import { WILD_SIGMAS } from "./agreement.js";
import { actionOf, asFields, fieldsOf, layoutOf, recordOf, typedFields } from "./claim.js";
import { byId, constantChips, describeFit, el, fill, hint, number, rowName } from "./dom.js";
import { setDraft } from "./draft.js";
import { equations } from "./equation.js";
import { ask } from "./notice.js";
import { read } from "./prediction.js";
import { isPlayable, state, view } from "./state.js";
import { attempt } from "./words.js";

const typeset = new Map();

/** A node that shows the fields as text, and typeset once the server has answered. */
export function typesetLater(observation, fields) {
  const key = JSON.stringify([fields, observation.metadata]);
  const node = el("div", {}, el("code", {}, [fields.equation, fields.equation_secondary].filter(Boolean).join("; ")));
  if (!typeset.has(key)) typeset.set(key, read(observation, fields));
  typeset.get(key).then(
    (answer) => answer.error || fill(node, equations(answer.equations)),
    () => typeset.delete(key),
  );
  return node;
}

function isUnsaved() {
  const { value: fields, slip } = attempt(() => typedFields(state.own));
  return Boolean(slip || (fields && !recordOf(state.own, fields)));
}

/** Put an action's fields into the editor. */
async function edit(episode, { equation, equation_secondary: second, claimed_threshold: threshold, constants = "" }, editing) {
  if (isUnsaved() && (await ask("Replace what you have typed?", "It has not been recorded.", "Keep it", "Replace it")) === "Keep it") return;
  const split = threshold !== undefined && Boolean(second);
  const { hasSecond } = layoutOf({ ...episode, draft: { split } });
  const lines = hasSecond ? [equation] : [equation, ...(second?.split("; ") ?? [])];
  const secondary = (hasSecond && second) || "";
  setDraft({ equation: lines.join("\n"), secondary, split, threshold: String(threshold ?? ""), constants, editing });
  byId("equation").focus();
}

function asTyped(constants = "") {
  if (typeof constants === "string") return constants;
  return Object.entries(constants).map(([name, guess]) => (guess === null ? name : `${name} = ${guess}`)).join(", ");
}

/** As it was sent if that states all of it, and else as it was read. */
function editable(episode, hypothesis) {
  const action = actionOf(episode, hypothesis);
  const needsThreshold = layoutOf(episode).canSplit && action.equation_secondary && action.claimed_threshold === undefined;
  const isWhole = (action.action_type === "form_hypothesis" || action.constants) && !needsThreshold;
  return isWhole ? { ...action, constants: asTyped(action.constants) } : fieldsOf(hypothesis);
}

const quietly = (label, name, onclick) => isPlayable() && el("button", { class: "quiet push", "aria-label": name, onclick }, label);

/** What a fit left out, and whether it can be trusted. */
function caveats({ experiment_log: log, metadata }, { fit, glitches = [], experiments, converged, elsewhere }) {
  const [worst, next] = (fit.residuals ?? []).map(({ sigmas }) => Math.abs(sigmas));
  const hasLoneMiss = metadata.instrument?.glitches && worst > WILD_SIGMAS && next <= WILD_SIGMAS;
  const names = (rows) => rows.map((row) => rowName(log, row)).join(", ");
  const better = Object.entries(elsewhere?.constants ?? {}).map(([name, value]) => `${name} = ${number(value)}`);
  return [
    experiments && `It is fitted to experiments ${experiments.join(", ")} only.`,
    glitches.length > 0 && `The fit left out wild values of ${names(glitches)}.`,
    fit.saturated?.length > 0 && `The fit left out saturated values of ${names(fit.saturated)}.`,
    hasLoneMiss && `These figures count ${rowName(log, fit.residuals[0].row)}, which alone is far off and may be a glitch.`,
    converged === false && "The fit did not converge. Try other guesses.",
    elsewhere && `A better fit lies far from your guesses, at ${better.join(", ")}.`,
  ].filter(Boolean).map((text) => hint(text));
}

function entry(episode, hypothesis) {
  const { id, fit, constants = {} } = hypothesis;
  return el(
    "li",
    {},
    el(
      "div",
      { class: "row" },
      el("b", { class: "text" }, id),
      el("span", { class: "hint fit" }, describeFit(fit)),
      quietly("Edit", `Edit ${id}`, () => edit(episode, editable(episode, hypothesis), id)),
    ),
    typesetLater(episode.observation, fieldsOf(hypothesis)),
    constantChips(constants),
    caveats(episode.observation, hypothesis),
  );
}

function given(episode) {
  const { form } = episode.observation.metadata;
  if (!form) return null;
  const { available_inputs: inputs, available_outputs: outputs } = episode.observation;
  const [equation, second] = outputs.map((name) => form.equations[name]);
  // The boxes' labels have the left sides of one or two outputs.
  const sides = equation && outputs.length <= 2 ? { equation, equation_secondary: second } : asFields(episode.observation, form.equations);
  const fields = { ...sides, constants: form.constants.join(", ") };
  return [
    el("div", { class: "row" }, hint("You are told the form. Find its constants."), quietly("Edit", "Edit the form", () => edit(episode, fields))),
    // As inputs, since a form may have more constants than can be fitted at once.
    typesetLater(episode.observation, { ...sides, inputs: [...inputs, ...form.constants] }),
  ];
}

view((episode) => [episode.id], () => typeset.clear());

view((episode) => [episode.id, episode.observation.result], (episode) => fill(byId("given-form"), given(episode)));

view((episode) => [episode.observation], (episode) => {
  fill(byId("hypotheses"), episode.observation.hypotheses.map((hypothesis) => entry(episode, hypothesis)).reverse());
});
