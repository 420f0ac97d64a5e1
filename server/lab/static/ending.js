// What Submit would send, and the questions before an episode ends. The button, its hint and the dialogs
// all take their words from here.

import { currentClaim, readingsSince } from "./claim.js";
import { byId } from "./dom.js";
import { hasRates } from "./features.js";
import { ask } from "./notice.js";
import { attempt } from "./words.js";

const UNRECOVERED = "Without a submit, the law cannot count as recovered.";

const unfitted = ({ steps_remaining: left }) => (left > 1
  ? "Fit the constants first."
  : "The constants have no values, and there is no step for both a fit and a submit. Write numbers for them and clear Fit.");

/** `{fields, name, summary, staleness}` with the fields of a submit, or `{obstacle}` if there can be none yet. */
export function submission(episode) {
  const { value: { fields, hypothesis, isUnfitted } = {}, slip } = attempt(() => currentClaim(episode));
  if (slip) return { obstacle: slip };
  if (isUnfitted) return { obstacle: unfitted(episode.observation) };
  if (fields) return { fields, summary: "Submit sends the equation as it is typed." };
  if (!hypothesis) return { obstacle: "Type an equation first." };
  const { id, constants } = hypothesis;
  const unseen = constants ? readingsSince(episode, hypothesis) : 0;
  return {
    fields: { hypothesis_id: id },
    name: id,
    summary: `Submit sends ${id}${constants ? " with its fitted constants" : ""}, as shown above.`,
    staleness: unseen > 0 && `${id} was fitted before your last ${unseen > 1 ? `${unseen} readings` : "reading"}.`,
  };
}

/** Whether to submit a fit that is older than some readings. On the last step it cannot be made again. */
export async function maySubmit({ observation }, { name, staleness }) {
  if (!staleness || observation.steps_remaining === 1) return true;
  const submit = `Submit ${name} as it is`;
  return (await ask("Submit an old fit?", `${staleness} Fit it again to use every reading.`, "Cancel", submit)) === submit;
}

/** What the server grades if this action takes the last step. */
function gradedAfter({ observation }, action) {
  const { hypotheses, available_outputs: outputs } = observation;
  const records = action.action_type === "form_hypothesis";
  const mayFillIn = outputs.length > 1 && !hasRates(observation) && hypotheses.length > (records ? 0 : 1);
  const others = mayFillIn ? " An output that it leaves out is taken from an earlier hypothesis." : "";
  if (records) return `The equation that you have typed is then ${action.constants ? "fitted and " : ""}graded.${others} ${UNRECOVERED}`;
  if (!hypotheses.length) return "With no recorded hypothesis the score is then 0. A typed equation does not count.";
  return `Your latest hypothesis, ${hypotheses.at(-1).id}, is then graded, whatever is typed.${others} ${UNRECOVERED}`;
}

/** Whether to spend the last step on this action. Submitting instead is offered only if it can be done. */
export async function mayEnd(episode, action) {
  const { fields, name, staleness } = submission(episode);
  const [submit, spend] = [name ? `Submit ${name} instead` : "Submit my equation", "Use the step anyway"];
  const text = ["Using it ends the episode without a submit.", gradedAfter(episode, action), staleness];
  const answer = await ask("This is your last step.", text.filter(Boolean).join(" "), "Cancel", ...(fields ? [submit] : []), spend);
  if (answer === submit) byId("submit").click();
  return answer === spend;
}
