// The readings as the world's own kind of system draws them, where it does: runs, or departures from a theory.

import { draw } from "./charts.js";
import { byId, el, fill } from "./dom.js";
import { hasRuns } from "./features.js";
import { panelCaption, panelKey, panelLabel, panelPlot, runChooser } from "./panels.js";
import { protocolOf } from "./protocol.js";
import { state, update, view } from "./state.js";

// With more panels than this, each is drawn small, so that all stay in view.
const FEW = 4;

const blank = () => el("figure", {}, el("div", { class: "plot", role: "img" }), el("figcaption"));

view((episode) => [episode.id, episode.observation.experiment_log.length], ({ observation }) => {
  fill(byId("runs"), hasRuns(observation) && runChooser(observation.experiment_log, state.ticks, (ticks) => update({ ticks })));
});

view((episode) => [episode.id, state.prediction], ({ id, observation }) => {
  const { panels = [] } = state.prediction ?? {};
  const grid = byId("sketch");
  const hasSlice = !protocolOf(observation);
  byId("figure").classList.toggle("sketched", panels.length > 0 || !hasSlice);
  byId("no-runs").hidden = hasSlice || observation.experiment_log.length > 0;
  grid.classList.toggle("many", panels.length > FEW);
  fill(byId("sketch-key"), panelKey(panels));
  // The plots are kept from one keystroke to the next, or they would flicker.
  if (grid.children.length !== panels.length) fill(grid, panels.map(blank));
  panels.forEach((panel, index) => {
    const [plot, caption] = grid.children[index].children;
    plot.setAttribute("aria-label", panelLabel(panel));
    fill(caption, panelCaption(panel) && `The curve is ${panelCaption(panel)}.`);
    draw(plot, (colour) => panelPlot(panel, observation.experiment_log, false, colour), `${id} ${panelLabel(panel)}`);
  });
});
