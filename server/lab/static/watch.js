// Watching the scientist: the server plays a whole episode, and the page shows it a step at a time.

import { persist } from "./api.js";
import { setDials } from "./dials.js";
import { byId, count, describeAction, fill, rowsOf, stepsIn } from "./dom.js";
import { complain } from "./notice.js";
import { describeInputs } from "./protocol.js";
import { state, update } from "./state.js";
import { randomName } from "./tab.js";

const STEP_MS = 800;
const PATIENCE_MS = 180_000;
/** `{id, options, transcript, taken, leaving}` */
let show = null;
let timer = null;

/** A step's action, with the inputs as its readings have them, which is how the page can put them into words. */
function asRun({ action, experiment, batch }) {
  const inputs = experiment?.inputs ?? (batch?.length ? batch.map((row) => row.inputs) : undefined);
  return inputs ? { ...action, inputs } : action;
}

/** The episode after its first `taken` steps, in the shape of the visitor's own. */
function frame({ id, options, transcript, taken }) {
  const { opening, verdict } = transcript;
  const steps = transcript.steps.slice(0, taken);
  const all = (field) => steps.map((step) => step[field]).filter(Boolean);
  const rows = steps.flatMap(rowsOf);
  let used = 0;
  const journal = steps.map((step) => ({ ...step, action: asRun(step), step: (used += stepsIn(step)) }));
  const observation = {
    ...opening,
    experiment_log: [...opening.experiment_log, ...rows],
    hypotheses: [...new Map(all("hypothesis").map((each) => [each.id, each])).values()],
    flags: all("flag"),
    steps_used: used,
    steps_remaining: opening.steps_remaining - used,
    probes_remaining: opening.probes_remaining - rows.length,
    message: steps.at(-1)?.message ?? "",
    result: taken === transcript.steps.length ? transcript.result : null,
  };
  return { id, options, observation, verdict, journal, steps: opening.steps_remaining };
}

function setPlaying(isPlaying) {
  clearInterval(timer);
  timer = isPlaying ? setInterval(() => goTo(show.taken + 1), STEP_MS) : null;
  fill(byId("watch-pause"), isPlaying ? "Pause" : "Play");
}

function showControls(areShown) {
  for (const id of ["watch-pause", "watch-next", "watch-end"]) byId(id).hidden = !areShown;
}

function goTo(taken) {
  const { opening, steps } = show.transcript;
  show.taken = taken;
  const step = steps[taken - 1];
  const where = state.hasSecret ? "It plays a public world, not this server's secret one. " : "";
  const inWords = (inputs) => describeInputs(opening, inputs);
  const doing = step ? `Step ${taken} of ${steps.length}: ${describeAction(asRun(step), inWords)}` : "Ready.";
  fill(byId("watch-caption"), where + (taken < steps.length ? doing : `Done in ${count(steps.length, "step")}.`));
  showControls(taken < steps.length);
  if (taken === steps.length) setPlaying(false);
  const watched = frame(show);
  update({ watched });
  setDials(watched.observation.experiment_log.at(-1)?.inputs ?? {});
}

export function leave() {
  show?.leaving.abort();
  show = null;
  setPlaying(false);
  byId("watching").hidden = true;
  document.body.classList.remove("watching");
  update({ watched: null });
  if (!state.own) byId("laboratory").hidden = byId("result").hidden = true;
}

export async function watch(options) {
  leave();
  const mine = (show = { id: randomName(), options, leaving: new AbortController() });
  fill(byId("watch-caption"), "At work…");
  showControls(false);
  byId("watching").hidden = false;
  try {
    mine.transcript = await persist("lab/scientist", { body: options, signal: mine.leaving.signal, timeoutMs: PATIENCE_MS });
  } catch (error) {
    if (show !== mine) return;
    leave();
    return complain("The scientist cannot play that.", error.message);
  }
  if (show !== mine) return;
  const { outage, options: played } = mine.transcript;
  if (outage) {
    leave();
    return complain("The scientist could not finish.", outage);
  }
  if (options.reference && !played.reference) mine.options = { ...options, reference: false, seed: played.seed };
  document.body.classList.add("watching");
  goTo(0);
  setPlaying(true);
  byId("watch-pause").focus({ preventScroll: true });
  scrollTo(0, 0);
}

byId("watch-pause").addEventListener("click", () => setPlaying(timer === null));
byId("watch-next").addEventListener("click", () => {
  setPlaying(false);
  goTo(show.taken + 1);
});
byId("watch-end").addEventListener("click", () => goTo(show.transcript.steps.length));
byId("watch-leave").addEventListener("click", leave);
