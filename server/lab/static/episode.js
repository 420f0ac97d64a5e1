// The visitor's episode: reset, step, and picking it up again after a reload or an expired session.
// Each reset has a session of its own, so nothing that is half done can overwrite one that is whole.

import { CallError, call, persist } from "./api.js";
import { el } from "./dom.js";
import { button, complain, dismiss, notify } from "./notice.js";
import { state, update } from "./state.js";
import { keep, randomName } from "./tab.js";
import { inPageWords } from "./words.js";

const NO_EPISODE = 409;
export const MOST_EARLIER = 8;
let queue = Promise.resolve();

function explain(error) {
  if (!(error instanceof CallError)) throw error;
  if (error.status === NO_EPISODE) offerRestore();
  else complain("The server refused that.", error.message);
}

function offerRestore() {
  // A submit does not wait for it: by then the visitor may have a better equation.
  amend({ pending: state.own.pending.filter(({ action }) => action.action_type !== "submit") });
  notify(
    "session",
    "This session has expired.",
    "The server forgets an episode that lies idle, or when it restarts. Your work is still here, " +
      "and the same steps on the same world give the same readings, so you can carry on.",
    button("Restore the episode", restore),
  );
}

/** Jobs run one after another, so quick clicks arrive in order. A job that fails gives undefined. */
function inTurn(job) {
  const done = queue.then(job).catch(explain);
  queue = done.catch(reportError);
  return done;
}

function adopt(episodes) {
  for (const [name, episode] of Object.entries(episodes)) keep(name, episode);
  update(episodes);
}

export const amend = (changes) => adopt({ own: { ...state.own, ...changes } });

/** Whether leaving it would lose something. */
export const isInPlay = (episode) =>
  Boolean(episode && !episode.observation.result && (episode.journal.length || Object.values(episode.draft).some(Boolean)));

// With a request_id, a call that is repeated after a lost answer spends nothing.
const once = (body) => ({ ...body, request_id: randomName() });

async function opened(options) {
  const session = `lab-${randomName()}`;
  // Asked each time, since the server may have been restarted with other settings.
  state.hasSecret = Boolean((await persist("metadata")).secret_fingerprint);
  const body = once({ ...options, episode_id: session, reveal: !state.hasSecret });
  const { observation } = await persist("reset", { session, body });
  return { session, ...(await withJournal({ session, journal: [] }, observation)) };
}

/** Frees the server's place. If that fails, the session expires. */
const close = (episode) => call("session", { method: "DELETE", session: episode.session }).catch(() => {});

/** An observation abridges its older hypotheses. The journal has each as it was recorded. */
function unabridged(observation, journal) {
  const whole = (each) => ({ ...(journal.find(({ step }) => step === each.step_formed)?.hypothesis ?? each), fit: each.fit });
  return { ...observation, hypotheses: observation.hypotheses.map(whole) };
}

/** An observation with the journal up to it, which has the steps that came from elsewhere too, such as curl. */
async function withJournal({ session, journal }, observation) {
  const { episode_id: id, calls, review, vocabulary } = await persist(`lab/journal?after=${journal.length}`, { session });
  if (id !== session) throw new CallError(NO_EPISODE, "");
  const longer = [...journal, ...calls];
  const hasMore = calls.length > 0 && calls.at(-1).step < observation.steps_used;
  if (hasMore) return withJournal({ session, journal: longer }, observation);
  return { observation: unabridged(observation, longer), journal: longer, review, vocabulary };
}

function switchTo(own) {
  const known = [state.own, ...state.earlier].filter((each) => each && each.id !== own.id);
  const earlier = known.filter(isInPlay).slice(0, MOST_EARLIER);
  known.filter((each) => !earlier.includes(each)).forEach(close);
  dismiss("session");
  dismiss("complaint");
  adopt({ own, earlier });
}

export function start(options) {
  return inTurn(async () => {
    const episode = await opened(options);
    switchTo({ ...episode, id: episode.session, options, steps: episode.observation.steps_remaining, pending: [], draft: {} });
    return true;
  });
}

export function goBackTo(episode) {
  inTurn(() => switchTo(episode));
  return resume();
}

/** Gives `{observation}`, or `{refusal}` for a slip that cost nothing. If the session is gone, it stays pending. */
async function send(request) {
  const others = () => state.own.pending.filter((each) => each.request_id !== request.request_id);
  if (others().length === state.own.pending.length) return undefined;
  try {
    const { observation } = await persist("lab/step", { session: state.own.session, body: request });
    const sent = { ...state.own.sent, [observation.steps_used]: request.action };
    amend({ ...(await withJournal(state.own, observation)), sent, pending: others() });
    return { observation };
  } catch (error) {
    if (!(error instanceof CallError) || error.status === NO_EPISODE) throw error;
    amend({ pending: others() });
    return { refusal: error.message };
  }
}

/** Take a step. It is stored first, so that it outlasts an outage and a reload. */
export function act(action) {
  const request = once({ action });
  amend({ pending: [...state.own.pending, request] });
  return inTurn(() => send(request));
}

async function catchUp() {
  for (const request of state.own.pending) {
    const { refusal } = (await send(request)) ?? {};
    if (refusal) complain("A step that had been waiting was refused, at no cost.", inPageWords(refusal));
  }
  if (state.own.observation.result) return;
  const { observation } = await persist("observation", { session: state.own.session });
  const known = await withJournal(state.own, observation);
  if (known.journal.length > state.own.journal.length) amend(known);
}

/** After a reload: finish the steps that were under way, if any, and ask the server where things stand. */
export const resume = () => inTurn(catchUp);

async function replayed({ options, journal }, progress) {
  const episode = await opened(options);
  for (const { action } of journal) {
    episode.observation = (await persist("step", { session: episode.session, body: once({ action }) })).observation;
    progress.value += 1;
  }
  const again = await withJournal(episode, episode.observation);
  // A refused call has no action to repeat. An empty one takes its step, and the first explanation stands.
  const calls = again.journal.map((each, index) => (journal[index]?.action.action_type ? each : journal[index] ?? each));
  return { ...again, session: episode.session, journal: calls };
}

function restore() {
  const progress = el("progress", { max: state.own.journal.length, value: 0, "aria-label": "Steps taken again" });
  notify("session", "Restoring the episode.", "Your steps are being taken again.", progress);
  return inTurn(async () => {
    const lost = state.own;
    const episode = await replayed(lost, progress).catch((error) => {
      offerRestore();
      throw error;
    });
    amend(episode);
    dismiss("session");
    const readings = ({ observation }) => JSON.stringify(observation.experiment_log);
    if (readings(episode) !== readings(lost)) {
      complain("The server's worlds have changed.", "Your steps were taken again on the new one.");
      amend({ id: episode.session });
    }
    await catchUp();
  });
}

/** On coming back to the tab: show what was sent to its session meanwhile. A failure waits for the next step. */
export function glance() {
  if (!state.own || state.own.observation.result) return;
  const hasMoved = ({ observation }) => observation.steps_used !== state.own.observation.steps_used;
  call("observation", { session: state.own.session }).then((reply) => hasMoved(reply) && resume(), () => {});
}
