// The standing theory and its old readings, in a task that gives them.

import { setDials } from "./dials.js";
import { archiveTable, byId, el, fill } from "./dom.js";
import { typesetLater } from "./hypotheses.js";
import { view } from "./state.js";

view((episode) => [episode.id], ({ observation }) => {
  const { available_inputs: inputs, available_outputs: [output], metadata: { theory, archive } } = observation;
  byId("archive").hidden = !archive;
  if (!archive) return;
  const repeats = archive.map((row) => el("button", { class: "quiet", onclick: () => setDials(row.inputs) }, "Set the dials"));
  fill(byId("standing"), typesetLater(observation, { equation: `${output} = ${theory}` }));
  fill(byId("old-readings"), archiveTable(archive, inputs, output, { Repeat: repeats }));
});
