// Starts a report, and shows what its address names. Only one episode is ever in the document.

import { followAddresses } from "./address.js";
import { loadPlotly } from "./charts.js";
import { byId, el, fill } from "./dom.js";
import { setUpList, showList } from "./episode-list.js";
import { episodePage } from "./episode-page.js";
import { run, unpack } from "./run.js";
import { trendChart } from "./trends.js";

/** A fault in one episode's data is told in its place, so that no other episode stays on screen. */
async function contentOf(index) {
  try {
    return episodePage(index, await unpack(run.episodes[index].page).json());
  } catch (error) {
    console.error(error);
    return el("p", { class: "bad text" }, `This episode cannot be shown: ${error.message}`);
  }
}

async function pageOf(index, { previous, next }) {
  if (!(index in run.episodes)) {
    return [el("h2", {}, `There is no episode ${index + 1}`), el("p", {}, `This report has episodes 1 to ${run.episodes.length}.`)];
  }
  const { agent, label } = run.episodes[index];
  const link = (href, text) => href && el("a", { href }, text);
  const links = el("span", { class: "row push" }, link(previous, "← Previous"), link(next, "Next →"));
  return [el("div", { class: "row" }, el("h2", {}, `${agent} on ${label}`), links), await contentOf(index)];
}

async function show(address, isCurrent) {
  const neighbours = showList(address);
  const content = address.episode !== null && (await pageOf(address.episode, neighbours));
  if (isCurrent()) fill(byId("episode"), content).hidden = !content;
}

// The charts take their room first, or they would push the address's place down.
for (const name of ["levels", "priors", "calibration"]) fill(byId(name), run[name].map(trendChart));
setUpList();
followAddresses(show);
const library = await unpack(byId("plotly").textContent).blob();
loadPlotly(URL.createObjectURL(new Blob([library], { type: "text/javascript;charset=utf-8" })));
