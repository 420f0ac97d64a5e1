// Choosing a world, in the form or by a link.

import { byId, count, el, fill, options } from "./dom.js";
import { goBack, hasWork, start } from "./episode.js";
import { ask, complain } from "./notice.js";
import { state, suitsScientist, taskOf, view } from "./state.js";
import { leave, watch } from "./watch.js";
import { Slip, plainSigns } from "./words.js";

const SEEDS = 100_000;
const PRIORS = ["none", "partial", "full"];
const TRUTHS = { true: true, 1: true, yes: true, false: false, 0: false, no: false };
/** A link may give these too. The form has no field for them, and the server checks them. */
const OTHER_OPTIONS = ["task_version", "split", "noise", "grading", "passive"];
const isNarrow = matchMedia("(max-width: 860px)");

const chosenTask = () => taskOf({ task_id: byId("task").value });

function showFields() {
  const task = chosenTask();
  const canWatch = suitsScientist(task);
  fill(byId("watch"), canWatch ? "Watch the scientist" : "The scientist cannot play this task").disabled = !canWatch;
  byId("level-field").hidden = !task.levels.length;
  byId("fit-field").hidden = !task.offers.includes("fit");
  byId("seed").disabled = byId("level").disabled = byId("reference").checked;
}

/** Set the fields to reset options, and the rest to the task's defaults. The seed is left to chance. */
export function choose({ task_id: id, level, prior, fit, reference = false }) {
  const task = taskOf({ task_id: id }) ?? state.tasks[0];
  byId("task").value = task.task_id;
  fill(byId("level"), options(task.levels)).value = level ?? task.levels[0];
  byId("prior").value = prior ?? task.default_prior;
  byId("fit").checked = fit ?? task.default_fit;
  byId("reference").checked = reference;
  showFields();
}

function typedSeed() {
  const typed = plainSigns(byId("seed").value);
  if (!/^([-+]?\d+)?$/.test(typed)) throw new Slip(`A seed is a whole number, not “${typed}”.`);
  return typed && String(BigInt(typed));
}

/** The fields as reset options. The page draws a missing seed itself, so that the episode can be repeated. */
function chosenOptions(spareSeed = String(Math.floor(Math.random() * SEEDS))) {
  const common = { task_id: byId("task").value, prior: byId("prior").value, fit: byId("fit").checked };
  if (byId("reference").checked) return { ...common, reference: true };
  const level = byId("level-field").hidden ? {} : { level: Number(byId("level").value) };
  return { ...common, seed: typedSeed() || spareSeed, ...level };
}

const keyOf = (text) => text.toLowerCase().replace(/[-_\s]/g, "");

function linkedOptions(query) {
  const given = new Map([...query].filter(([, value]) => value.trim()).map(([name, value]) => [keyOf(name), value.trim()]));
  const oneOf = (name, allowed, spelled = given.get(name)) => {
    const found = allowed.find((each) => spelled && keyOf(String(each)) === keyOf(spelled.replace(/^-/, "−")));
    if (spelled && found === undefined) throw new Slip(`There is no ${name} “${spelled}”. Choose from: ${allowed.join(", ") || "none in this task"}.`);
    return found;
  };
  const truth = (name) => TRUTHS[oneOf(name, Object.keys(TRUTHS))];
  if (!["task", "taskid", "seed", "level", "prior", "fit", "reference", ...OTHER_OPTIONS].some((name) => given.has(keyOf(name)))) return null;
  const id = oneOf("task", state.tasks.map((task) => task.task_id), given.get("taskid") ?? given.get("task")) ?? state.tasks[0].task_id;
  const level = oneOf("level", taskOf({ task_id: id }).levels);
  choose({ task_id: id, level, prior: oneOf("prior", PRIORS), fit: truth("fit"), reference: truth("reference") });
  byId("seed").value = given.get("seed") ?? "";
  const others = OTHER_OPTIONS.filter((name) => given.has(keyOf(name))).map((name) => [name, given.get(keyOf(name))]);
  return { ...chosenOptions(), ...Object.fromEntries(others) };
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
  const { own } = state;
  if (!hasWork(own) || own.observation.result) return true;
  const text = `Your episode in ${own.observation.universe_name} is not finished. You can go back to it, until you leave another.`;
  return (await ask("Open a new world?", text, "Stay", "Open the new world")) !== "Stay";
}

async function openWorld(chosen) {
  if (!(await mayLeave())) return choose(state.own.options);
  leave();
  fold((await start(chosen)) ? undefined : true);
}

export const followLink = (query) => explaining(() => {
  const linked = linkedOptions(query);
  return (linked || !state.own) && openWorld(linked ?? chosenOptions());
});

export function playAnother() {
  choose({ ...state.own.options, reference: false });
  byId("seed").value = "";
  openWorld(chosenOptions());
}

/** The world on screen, unless the fields have been set to another. */
function worldToWatch() {
  const playing = state.own?.options ?? {};
  const chosen = chosenOptions(playing.seed);
  return Object.keys(chosen).every((name) => chosen[name] === playing[name]) ? playing : chosen;
}

view(() => [state.previous], () => {
  const { observation } = state.previous ?? {};
  byId("back").hidden = !hasWork(state.previous);
  fill(byId("back"), observation && `Back to ${observation.universe_name}, ${count(observation.steps_used, "step")} in`);
});

export function setUp() {
  const label = (task) => `${task.name} (${task.difficulty})`;
  fill(byId("task"), state.tasks.map((task) => el("option", { value: task.task_id }, label(task))));
  choose({});
  byId("task").addEventListener("change", () => choose({ task_id: byId("task").value, reference: byId("reference").checked }));
  byId("reference").addEventListener("change", showFields);
  // While there is nothing to lose, a choice takes effect at once.
  byId("setup").addEventListener("change", ({ target }) => {
    if (target.id !== "seed" && !state.watched && !hasWork(state.own)) explaining(() => start(chosenOptions()));
  });
  byId("setup").addEventListener("submit", (event) => {
    event.preventDefault();
    explaining(() => openWorld(chosenOptions()));
  });
  byId("watch").addEventListener("click", () => explaining(() => {
    watch(worldToWatch());
    fold();
  }));
  byId("back").addEventListener("click", () => {
    leave();
    choose(state.previous.options);
    byId("seed").value = "";
    goBack();
  });
}

fold();
isNarrow.addEventListener("change", () => fold());
