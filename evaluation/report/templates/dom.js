// Building elements. Strings become text nodes, so nothing that an agent wrote is ever markup.

export const byId = (id) => document.getElementById(id);

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** An element. `props` are attributes, but for `on…` listeners. Falsy children are left out. */
export function el(tag, props = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(props)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  return fill(node, children);
}

export function fill(node, ...children) {
  node.replaceChildren(...present(children));
  return node;
}

export function number(value, digits = 4) {
  if (!Number.isFinite(value)) return "–";
  const rounded = Number(value.toPrecision(digits));
  const isPlain = rounded === 0 || (Math.abs(rounded) >= 1e-4 && Math.abs(rounded) < 1e7);
  return (isPlain ? String(rounded) : rounded.toExponential()).replaceAll("-", "−");
}

/** A value to the place of its error's second digit. An error of null is infinite. */
function withError(value, error) {
  if (!error || !value) return `${number(value)} ± ${error === null ? "∞" : number(error, 2)}`;
  const decimals = 1 - Math.floor(Math.log10(error));
  if (decimals >= 0 && decimals <= 7) return `${value.toFixed(decimals).replace("-", "−")} ± ${error.toFixed(decimals)}`;
  const digits = Math.floor(Math.log10(Math.abs(value))) + decimals + 1;
  return `${number(value, Math.min(12, Math.max(1, digits)))} ± ${number(error, 2)}`;
}

export function percent(share) {
  if (!Number.isFinite(share)) return "undefined";
  return share < 10 ? `${(100 * share).toFixed(share < 0.1 ? 2 : 0)}%` : "over 1000%";
}

export const count = (amount, noun) => `${amount} ${noun}${amount === 1 ? "" : "s"}`;

export const settings = (values, digits = 4) =>
  Object.entries(values).map(([name, value]) => `${name}\u00a0=\u00a0${number(value, digits)}`).join(", ");

export const chip = (text, tone = "") => el("span", { class: `chip ${tone}` }, text);

export const hint = (...text) => el("p", { class: "hint text" }, text);

/** `constants` gives a `{value, error}` by name. */
export const constantChips = (constants) => el(
  "div",
  { class: "chips" },
  Object.entries(constants).map(([name, { value, error }]) => chip(`${name} = ${withError(value, error)}`)),
);

export const options = (values, label = String) => values.map((value) => el("option", { value }, label(value)));

export function table(headings, rows) {
  return el(
    "table",
    {},
    el("thead", {}, el("tr", {}, headings.map((heading) => el("th", { scope: "col" }, heading)))),
    el("tbody", {}, rows.map((cells) => el("tr", {}, cells.map((cell) => el("td", {}, cell))))),
  );
}

/** The readings of a transcript's step. */
export const rowsOf = ({ experiment, batch = [] }) => (experiment ? [experiment] : batch);

/** A batch takes a step for each experiment. */
export const stepsIn = (step) => rowsOf(step).length || 1;

/** A reading that an episode opened with took no step. */
export const rowName = (log, index) => (log[index]?.step ? `step ${log[index].step}` : `given ${index + 1}`);

/** The experiments in order. `extra` adds columns: heading → a value for each experiment. */
export function readingsTable(log, inputs, outputs, extra = {}) {
  const hasTheory = log.some((row) => row.theory != null);
  const read = outputs.map((name) => (inputs.includes(name) || log[0]?.series ? `Last ${name}` : name));
  const rows = log.map((row, index) => [
    row.step || `given ${index + 1}`,
    ...inputs.map((name) => number(row.inputs[name], 7)),
    ...outputs.map((name) => el("b", {}, number(row.outputs[name], 9), row.saturated && " (saturated)")),
    ...(hasTheory ? [number(row.theory, 9), departure(row)] : []),
    ...Object.values(extra).map((values) => number(values[index], 3)),
  ]);
  return table(["Step", ...inputs, ...read, ...(hasTheory ? ["Theory", "Difference"] : []), ...Object.keys(extra)], rows);
}

/** An archive of old readings, numbered as messages name them. `extra` adds columns: heading → a cell for each row. */
export function archiveTable(archive, inputs, output, extra = {}) {
  const rows = archive.map((row, index) => [
    index + 1,
    ...Object.values(extra).map((cells) => cells[index]),
    el("b", {}, departure(row)),
    ...inputs.map((name) => number(row.inputs[name])),
    number(row.outputs[output], 7),
    number(row.theory, 7),
  ]);
  return table(["Row", ...Object.keys(extra), "Difference", ...inputs, output, "Theory"], rows);
}

export const departure = ({ outputs, theory }) => (Object.values(outputs)[0] - theory).toFixed(2).replace("-", "−");

export function describeFit({ readings, rmse, r2, chi_square: chiSquare, dof }) {
  if (!readings) return "no readings to compare";
  if (rmse === null) return "not finite at some readings";
  const figures = [`RMS error ${number(rmse, 3)} on ${count(readings, "reading")}`, r2 !== null && `R² ${number(r2)}`];
  if (chiSquare != null && dof > 0) figures.push(`χ² ${number(chiSquare, 3)} on ${count(dof, "degree")} of freedom`);
  return figures.filter(Boolean).join(", ");
}

export const describeInsight = ({ kind, input, output }) =>
  `${output ? `${output}: ` : ""}${kind}${input ? ` (${input})` : ""}`;

const isSettings = (value) => typeof value === "object" && value !== null && Object.values(value).every(Number.isFinite);

/** One action in a line, whatever shape its author gave it. `inWords` describes the inputs of one experiment. */
export function describeAction(action, inWords = (inputs) => settings(inputs, 7)) {
  const show = (value) => (typeof value === "string" ? value : JSON.stringify(value));
  if (typeof action !== "object" || action === null || Array.isArray(action)) return show(action);
  const { action_type: type, ...fields } = action;
  const parts = Object.entries(fields).filter(([, value]) => value !== null).map(([name, value]) => {
    if (name === "inputs" && [value].flat().every(isSettings)) return [value].flat().map((each) => inWords(each)).join("\n");
    if (name === "constants" && Object.values(value).every((guess) => guess === null)) return `constants: ${Object.keys(value).join(", ")}`;
    return name === "equation" || name === "observation_text" ? show(value) : `${name}: ${show(value)}`;
  });
  return [show(type), parts.join(" · ")].filter(Boolean).join(Array.isArray(fields.inputs) ? "\n" : "  ");
}
