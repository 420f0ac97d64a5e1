// The standing theory and its old readings, in a task that gives them.

import { setDials } from "./dials.js";
import { byId, departure, el, fill, number, table } from "./dom.js";
import { typesetLater } from "./hypotheses.js";
import { view } from "./state.js";

view((episode) => [episode.id], ({ observation }) => {
  const { available_inputs: inputs, available_outputs: [output], metadata: { theory, archive } } = observation;
  byId("archive").hidden = !archive;
  if (!archive) return;
  const rows = archive.map((row, index) => [
    index + 1,
    el("button", { class: "quiet", onclick: () => setDials(row.inputs) }, "Set the dials"),
    el("b", {}, departure(row)),
    ...inputs.map((name) => number(row.inputs[name])),
    number(row.outputs[output], 7),
    number(row.theory, 7),
  ]);
  fill(byId("standing"), typesetLater(observation, { equation: `${output} = ${theory}` }));
  fill(byId("old-readings"), table(["Row", "Repeat", "Difference", ...inputs, output, "Theory"], rows));
});
