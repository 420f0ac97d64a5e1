// The choice of what the readings are plotted along, and on which scales.

import { scaleOf } from "./charts.js";
import { byId, fill, options } from "./dom.js";
import { hasRates } from "./features.js";
import { shown, state, update } from "./state.js";

/** The axes for an input and an output, each on its own scale whatever was chosen for others. */
export const freshAxes = (observation, x, y) => ({ x, y, logX: scaleOf(observation, x).isLog, logY: false });

export function buildAxes(observation) {
  const { available_inputs: inputs, available_outputs: outputs } = observation;
  // Runs are plotted over time, whichever input is chosen.
  fill(byId("x-label"), hasRates(observation) ? "sweep along" : "along");
  fill(byId("x-axis"), options(inputs));
  fill(byId("y-axis"), options(outputs));
  byId("y-field").hidden = outputs.length === 1;
}

export function showAxes(observation, { x, y, logX, logY }) {
  byId("x-axis").value = x;
  byId("y-axis").value = y;
  byId("log-x").checked = logX;
  byId("log-x").disabled = observation.input_ranges[x][0] <= 0;
  byId("log-x").title = byId("log-x").disabled ? `${x} reaches zero or less` : "";
  byId("log-y").checked = logY;
}

for (const id of ["x-axis", "y-axis"]) {
  byId(id).addEventListener("change", () => update({ axes: freshAxes(shown().observation, byId("x-axis").value, byId("y-axis").value) }));
}
for (const id of ["log-x", "log-y"]) {
  byId(id).addEventListener("change", () => update({ axes: { ...state.axes, logX: byId("log-x").checked, logY: byId("log-y").checked } }));
}
