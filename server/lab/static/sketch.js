// The readings as the world's own kind of system draws them, where it does: runs, or departures from a theory.

import { draw } from "./charts.js";
import { byId, el, fill } from "./dom.js";
import { panelCaption, panelKey, panelLabel, panelPlot } from "./panels.js";
import { state, view } from "./state.js";

const blank = () => el("figure", {}, el("div", { class: "plot", role: "img" }), el("figcaption"));

view((episode) => [episode.id, state.prediction], ({ observation }) => {
  const { panels = [] } = state.prediction ?? {};
  const grid = byId("sketch");
  byId("figure").classList.toggle("sketched", panels.length > 0);
  fill(byId("sketch-key"), panelKey(panels, observation.experiment_log));
  // The plots are kept from one keystroke to the next, or they would flicker.
  if (grid.children.length !== panels.length) fill(grid, panels.map(blank));
  panels.forEach((panel, index) => {
    const [plot, caption] = grid.children[index].children;
    plot.setAttribute("aria-label", panelLabel(panel));
    fill(caption, panelCaption(panel) && `The curve is ${panelCaption(panel)}.`);
    draw(plot, (colour) => panelPlot(panel, observation.experiment_log, false, colour));
  });
});
