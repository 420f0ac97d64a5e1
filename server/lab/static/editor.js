// Writing a hypothesis, seeing how it is read, and recording, fitting or submitting it.

import { agreement } from "./agreement.js";
import { isOffered, layoutOf, readingsSince, recordOf, typedFields } from "./claim.js";
import { byId, el, fill, hint } from "./dom.js";
import { setDraft } from "./draft.js";
import { maySubmit, submission } from "./ending.js";
import { equations } from "./equation.js";
import { exampleClaim, hasRates, linesHint } from "./features.js";
import { move, say } from "./moves.js";
import { read } from "./prediction.js";
import { state, taskOf, view } from "./state.js";
import { Slip, explained } from "./words.js";

const REPLY = "theory-reply";

/** Each box is as high as its text, or as its example. */
function grow(box) {
  box.rows = (box.value || box.placeholder).split("\n").length;
  while (box.scrollHeight > box.clientHeight + 1 && box.rows < 20) box.rows += 1;
}

view((episode) => [episode.id], ({ observation }) => {
  const { available_inputs: inputs, available_outputs: outputs } = observation;
  byId("equation").placeholder = exampleClaim(observation);
  fill(byId("equation-label"), hasRates(observation) ? "" : `${outputs[0]} =`);
  fill(byId("threshold-label"), `from ${inputs[0]} =`);
  fill(byId("secondary-label"), outputs.length > 2 ? `${outputs.slice(1).join(" = …; ")} = …` : `${outputs.at(-1)} =`);
  fill(byId("lines-hint"), linesHint(observation), " Ctrl+Enter records.").hidden = !hasRates(observation);
  byId("confidence-field").hidden = byId("confidence-hint").hidden = !isOffered(observation, "confidence");
  const isScored = "calibration" in (taskOf(observation)?.rubric ?? {});
  fill(byId("confidence-hint"), "The chance that you have the law. ", isScored ? "Misjudging it costs up to 0.05." : "This task records it, but does not score it.");
});

view((episode) => [episode.observation], () => say(REPLY, ""));

view((episode) => [episode.id, episode.draft, episode.observation], (episode) => {
  const { draft = {}, observation } = episode;
  const { canSplit, isSplit, hasSecond, canFit } = layoutOf(episode);
  byId("split-field").hidden = !canSplit;
  byId("threshold-field").hidden = !isSplit;
  byId("secondary-field").hidden = !hasSecond;
  byId("constants-field").hidden = !canFit;
  fill(byId("record"), canFit && draft.constants?.trim() ? "Fit" : "Record");
  fill(byId("confidence-value"), `${draft.confidence ?? 100}%`);
  const target = draft.editing ?? observation.hypotheses.at(-1)?.id;
  Object.assign(fill(byId("revise"), `Revise ${target}`), { hidden: !target, value: target ?? "" });
  document.querySelectorAll("#claim textarea").forEach(grow);
});

/** What the server is busy with, if it may take a while. */
function workOn(pending) {
  if (pending.some(({ action }) => action.constants)) return "Fitting the constants…";
  return pending.some(({ action }) => action.action_type === "submit") && "Grading…";
}

view((episode) => [episode.draft, episode.observation, episode.pending], (episode) => {
  const { name, summary, staleness, obstacle } = submission(episode);
  const work = workOn(episode.pending ?? []);
  const plan = obstacle ? `Nothing to submit yet. ${obstacle}` : [summary, staleness && el("b", { class: "bad" }, ` ${staleness}`)];
  fill(byId("submit"), name ? `Submit ${name}` : "Submit");
  fill(byId("submit-hint"), !episode.observation.result && plan).hidden = Boolean(work);
  fill(byId("working"), work && [el("progress", { "aria-hidden": "true" }), work]);
});

view((episode) => [episode.id, state.prediction], (episode) => {
  const { problem, equations: typeset = [], residuals } = state.prediction ?? {};
  if (problem) return fill(byId("preview"), el("p", { class: "hint bad text" }, problem));
  fill(
    byId("preview"),
    typeset.length
      ? [equations(typeset), agreement(episode.observation, residuals)]
      : hint("Type Python, LaTeX or plain maths. It is typeset and drawn as you type, at no cost."),
  );
});

/** The typed fields. The server would take a step for a fit that has nothing to fit. */
async function claimed() {
  const fields = typedFields(state.own);
  if (!fields) {
    byId("equation").focus();
    throw new Slip("Type an equation first.");
  }
  const { error } = fields.constants ? await read(state.own.observation, fields).catch(() => ({})) : {};
  if (error) throw new Slip(explained(state.own.observation, error.message));
  return fields;
}

/** One with an old id replaces its namesake whole, where a revision would keep what it leaves out. */
async function hypothesis(id) {
  const fields = await claimed();
  const { hypotheses } = state.own.observation;
  const same = recordOf(state.own, fields);
  const couldFitBetter = same && fields.constants && readingsSince(state.own, same) > 0;
  if (same && same === hypotheses.at(-1) && !couldFitBetter) throw new Slip(`That is ${same.id} already.`);
  return { action_type: "form_hypothesis", hypothesis_id: id, ...fields };
}

async function record(id) {
  const observation = await move(REPLY, () => hypothesis(id));
  if (!observation) return;
  setDraft({ editing: undefined });
  say(REPLY, `Recorded as ${observation.hypotheses.at(-1).id}. ${observation.message.match(/Fits left: \d+\.$/) ?? ""}`);
}

async function finalAction() {
  const planned = submission(state.own);
  if (planned.obstacle) {
    // A fault in the equation is worth more to know than that it has not been fitted.
    await claimed();
    throw new Slip(planned.obstacle);
  }
  if (!(await maySubmit(state.own, planned))) return undefined;
  const confidence = byId("confidence-field").hidden ? undefined : byId("confidence").value / 100;
  return { action_type: "submit", ...planned.fields, confidence };
}

byId("claim").addEventListener("input", () => say(REPLY, ""));
byId("claim").addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing || event.target.localName !== "textarea") return;
  const isNewLine = !(event.ctrlKey || event.metaKey) && (event.shiftKey || hasRates(state.own.observation));
  if (isNewLine) return;
  event.preventDefault();
  record();
});
byId("claim").addEventListener("submit", (event) => {
  event.preventDefault();
  record();
});
byId("revise").addEventListener("click", () => record(byId("revise").value));
byId("submit").addEventListener("click", () => move(REPLY, finalAction));
