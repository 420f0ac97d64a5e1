// Choosing a world, in the form or by a link.

import { byId, count, el, fill, options } from "./dom.js";
import { MOST_EARLIER, goBackTo, isInPlay, start } from "./episode.js";
import { linkedOptions } from "./link.js";
import { ask, complain } from "./notice.js";
import { suitsScientist } from "./features.js";
import { state, taskOf, view } from "./state.js";
import { leave, watch } from "./watch.js";
import { Slip, readSeed } from "./words.js";

const SEEDS = 100_000;
const isNarrow = matchMedia("(max-width: 860px)");
/** Those of a link's options that the form has no field for. They hold until another task is chosen. */
let unshown = {};
/** Whether the page, and not the visitor, has filled in the seed. */
let isSeedKept = false;

function showFields() {
  const task = taskOf({ task_id: byId("task").value });
  const canWatch = suitsScientist(task);
  fill(byId("watch"), canWatch ? "Watch the scientist" : "The scientist cannot play this task").disabled = !canWatch;
  byId("level-field").hidden = !task.levels.length;
  byId("fit-field").hidden = !task.offers.includes("fit");
  byId("seed").disabled = byId("level").disabled = byId("reference").checked;
}

/** Set the fields to reset options, and the rest to the task's defaults. The seed is left to chance. */
export function choose({ task_id: id, level, prior, fit, reference = false, seed: _, ...others }, typedSeed = "") {
  const task = taskOf({ task_id: id }) ?? state.tasks[0];
  unshown = others;
  byId("task").value = task.task_id;
  byId("seed").value = typedSeed;
  isSeedKept = false;
  fill(byId("level"), options(task.levels)).value = level ?? task.levels[0];
  byId("prior").value = prior ?? task.default_prior;
  byId("fit").checked = fit ?? task.default_fit;
  byId("reference").checked = reference;
  byId("unopened").hidden = true;
  showFields();
}

/** The fields as reset options. The page draws a missing seed itself, so that the episode can be repeated. */
function chosenOptions(spareSeed = String(Math.floor(Math.random() * SEEDS))) {
  const common = { task_id: byId("task").value, prior: byId("prior").value, fit: byId("fit").checked };
  if (byId("reference").checked) return { ...common, reference: true, ...unshown };
  const level = byId("level-field").hidden ? {} : { level: Number(byId("level").value) };
  return { ...common, seed: readSeed(byId("seed").value) || spareSeed, ...level, ...unshown };
}

/** The world on screen, as far as the fields have not been changed. */
const optionsInView = () => chosenOptions(state.own?.options.seed);

/** Another option is meant for the world on screen, so its seed goes into the box until New world is pressed. */
function keepSeed() {
  const { task_id: id, seed } = state.own?.options ?? {};
  if (byId("seed").value || !seed || id !== byId("task").value) return;
  byId("seed").value = seed;
  isSeedKept = true;
}

function fold(isOpen = !isNarrow.matches) {
  byId("chooser").open = isOpen;
}

/** Do `job`, or say why the world cannot be had. */
async function explaining(job) {
  try {
    await job();
  } catch (error) {
    if (!(error instanceof Slip)) throw error;
    complain("That world cannot be opened.", error.message);
    fold(true);
  }
}

async function mayLeave() {
  if (!isInPlay(state.own)) return true;
  const text = `Your episode in ${state.own.observation.universe_name} is not finished. ` +
    `This tab keeps the last ${MOST_EARLIER} such, so you can go back to it.`;
  return (await ask("Open a new world?", text, "Stay", "Open the new world")) !== "Stay";
}

async function openWorld(chosen) {
  if (!(await mayLeave())) return choose(state.own.options);
  leave();
  byId("unopened").hidden = true;
  if (isSeedKept) byId("seed").value = "";
  fold((await start(chosen)) ? undefined : true);
}

export const followLink = (query) => explaining(() => {
  const linked = linkedOptions(query);
  if (!linked && state.own) return undefined;
  choose(linked ?? {});
  return openWorld(chosenOptions(linked?.seed));
});

export function playAnother() {
  choose({ ...state.own.options, reference: false });
  openWorld(chosenOptions());
}

function wayBack(episode) {
  const onclick = () => {
    leave();
    choose(episode.options);
    goBackTo(episode);
  };
  const { universe_name: name, steps_used: used } = episode.observation;
  return el("button", { class: "quiet", onclick }, `Back to ${name}, ${count(used, "step")} in`);
}

view(() => [state.earlier], () => fill(byId("earlier"), state.earlier.map(wayBack)));

export function setUp() {
  const label = (task) => `${task.name} (${task.difficulty})`;
  fill(byId("task"), state.tasks.map((task) => el("option", { value: task.task_id }, label(task))));
  choose({});
  byId("task").addEventListener("change", () => {
    choose({ task_id: byId("task").value, reference: byId("reference").checked }, isSeedKept ? "" : byId("seed").value);
  });
  byId("reference").addEventListener("change", showFields);
  byId("seed").addEventListener("input", () => {
    isSeedKept = false;
  });
  // While there is nothing to lose, a choice takes effect at once.
  byId("setup").addEventListener("change", ({ target }) => {
    if (target.id === "seed") return;
    if (["fit", "prior", "level"].includes(target.id)) keepSeed();
    const waits = Boolean(state.watched || isInPlay(state.own) || state.own?.observation.result);
    byId("unopened").hidden = !waits;
    if (!waits) explaining(() => start(optionsInView()));
  });
  byId("setup").addEventListener("submit", (event) => {
    event.preventDefault();
    explaining(() => openWorld(chosenOptions()));
  });
  byId("watch").addEventListener("click", () => explaining(() => {
    watch(optionsInView());
    fold();
  }));
}

fold();
isNarrow.addEventListener("change", () => fold());
