// The end of an episode.

import { persist } from "./api.js";
import { byId, el, fill, hint } from "./dom.js";
import { noteEntries } from "./insights.js";
import { button, complain } from "./notice.js";
import { outcome } from "./outcome.js";
import { playAnother } from "./setup.js";
import { suitsScientist } from "./features.js";
import { shown, state, taskOf, view } from "./state.js";
import { watch } from "./watch.js";

function afterword(episode) {
  const { options, review, verdict } = episode;
  if (state.watched) return hint(`Its own account: ${verdict.reason}`);
  return [
    review?.notes.length > 0 && el("div", {}, el("h3", {}, "Your notes"), el("ol", { class: "entries" }, noteEntries(episode))),
    el(
      "div",
      { class: "row" },
      el("button", { class: "primary", onclick: playAnother }, "Play another world"),
      !state.hasSecret && suitsScientist(taskOf(options)) && button("Watch the scientist on this one", () => watch(options)),
    ),
  ];
}

view((episode) => [episode.id, episode.observation.result], async (episode) => {
  const { observation, review } = episode;
  const { result, message, experiment_log: log } = observation;
  byId("result").hidden = !result;
  if (!result) return fill(byId("result"));
  const rubric = taskOf(result)?.rubric ?? {};
  const noLaw = !result.law && "This server keeps its laws secret.";
  const title = el("h2", { class: "offscreen" }, "Result");
  const parts = { result, rubric, message, causes: review?.causes, log, noLaw, more: afterword(episode) };
  const show = (comparison) => fill(byId("result"), title, outcome({ ...parts, comparison }));
  show(null).focus({ preventScroll: true });
  scrollTo(0, 0);
  try {
    const body = {
      kind: taskOf(result)?.kind,
      input_ranges: observation.input_ranges,
      graded_ranges: result.graded_ranges,
      outputs: observation.available_outputs,
      metadata: observation.metadata,
      claim: result.claim,
      law: result.law?.equation ? result.law : null,
    };
    const comparison = await persist("lab/comparison", { body });
    if (shown()?.observation.result === result) show(comparison);
  } catch (error) {
    complain("The claim cannot be drawn.", error.message);
  }
});
