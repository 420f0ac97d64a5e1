// The laboratory's start. Views run in the order of these imports, and the bench sets the scene for the rest.

import "./bench.js";
import "./editor.js";
import "./hypotheses.js";
import "./vocabulary.js";
import "./archive.js";
import "./readings.js";
import "./sketch.js";
import "./insights.js";
import "./journal.js";
import "./result.js";
import "./repeats.js";
import { persist } from "./api.js";
import { loadPlotly } from "./charts.js";
import { glance, resume } from "./episode.js";
import { complain } from "./notice.js";
import { choose, followLink, setUp } from "./setup.js";
import { state, update } from "./state.js";
import { keep, keptEpisodes, recall } from "./tab.js";

async function tasksFrom(start) {
  const { tasks, next } = await persist(start ? `tasks?start=${start}` : "tasks");
  return next ? [...tasks, ...await tasksFrom(next)] : tasks;
}

async function open() {
  const [episodes, tasks, metadata] = await Promise.all([keptEpisodes(), tasksFrom(0), persist("metadata")]);
  Object.assign(state, { tasks, hasSecret: Boolean(metadata.secret_fingerprint) });
  setUp();
  update(episodes);
  addEventListener("focus", glance);
  if (state.own) {
    choose(state.own.options);
    resume();
  }
  // A reload resumes, and a link to another world offers that one.
  if (!state.own || recall("link") !== location.search) await followLink(new URLSearchParams(location.search));
  keep("link", location.search);
}

open().catch((error) => complain("The laboratory cannot open.", error.message));
loadPlotly("lab/plotly.js");
