// Every step that a visitor takes passes here, so that no slip of the hand or mind spends one.

import { byId, fill } from "./dom.js";
import { mayEnd } from "./ending.js";
import { act } from "./episode.js";
import { state } from "./state.js";
import { Slip, explained, inPageWords } from "./words.js";

const stepsOf = (action) => (Array.isArray(action.inputs) ? action.inputs.length : 1);

export const stepsLeft = ({ observation, pending }) =>
  pending.reduce((left, { action }) => left - stepsOf(action), observation.steps_remaining);

export function say(replyId, text, isBad = false) {
  fill(byId(replyId), text).classList.toggle("bad", isBad);
}

async function take(action) {
  // Impatient clicks during an outage would each cost a step once it is over.
  if (state.own.pending.some((each) => each.action.action_type === action.action_type)) {
    throw new Slip("The last one is still waiting for the server.");
  }
  if (action.action_type !== "submit" && stepsOf(action) >= stepsLeft(state.own) && !(await mayEnd(state.own, action))) return undefined;
  const { observation, refusal } = (await act(action)) ?? {};
  if (refusal) throw new Slip(explained(state.own.observation, refusal));
  if (!observation && action.action_type === "submit") throw new Slip("Restore the episode, and then submit.");
  return observation;
}

/** Take the action that `compose` gives, if any, unless it throws a Slip. Gives the observation if all went well. */
export async function move(replyId, compose) {
  try {
    const action = await compose();
    const observation = action && (await take(action));
    if (!observation?.error) return observation;
    say(replyId, `${inPageWords(observation.error.message)}\nThat took a step.`, true);
  } catch (error) {
    if (!(error instanceof Slip)) throw error;
    say(replyId, `${error.message}\nNo step was spent.`, true);
  }
  return undefined;
}
