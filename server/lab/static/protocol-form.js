// The controls of an experiment that has fields of its own: a row for each name, and a box for each list of numbers.

import { byId, el, fill, hint, number } from "./dom.js";
import { protocolOf, valueIn } from "./protocol.js";
import { state, view } from "./state.js";
import { keep, recall } from "./tab.js";
import { Slip, attempt, readNumber, readNumbers } from "./words.js";

const ANY_NUMBER = [-Infinity, Infinity];

const titleOf = ({ key }) => key[0].toUpperCase() + key.slice(1);
const labelOf = (field, name) => (name ? `${titleOf(field)} ${name}` : titleOf(field));
const controls = () => [...byId("protocol").querySelectorAll("input")];
const controlOf = (field, name) => controls().find((each) => each.name === labelOf(field, name));
const propertyOf = (control) => (control.type === "checkbox" ? "checked" : "value");

/** What a field's controls say, as it is sent. Throws a Slip. */
function typedValue(field, ranges) {
  const { shape, names, most = Infinity, range = ANY_NUMBER, isRequired } = field;
  const chosen = names?.filter((name) => (shape === "names" ? controlOf(field, name).checked : controlOf(field, name).value.trim()));
  const items = chosen ?? readNumbers(titleOf(field), controlOf(field).value, range);
  if (items.length > most) throw new Slip(`${titleOf(field)} takes at most ${most}, and you have ${items.length}.`);
  if (isRequired && !items.length) throw new Slip(`${titleOf(field)} needs at least one ${names ? `of ${names.join(", ")}` : "number"}.`);
  if (shape !== "levels") return items;
  return Object.fromEntries(items.map((name) => [name, readNumber(labelOf(field, name), controlOf(field, name).value, ranges[name] ?? range)]));
}

/** The `inputs` of the experiment that is typed. Throws a Slip. */
export const typedProtocol = (observation) =>
  Object.fromEntries(protocolOf(observation).map((field) => [field.key, typedValue(field, observation.input_ranges)]));

/** Mark the filled controls of each field that breaks a limit. */
function markSlips(observation) {
  for (const field of protocolOf(observation)) {
    const { slip } = attempt(() => typedValue(field, observation.input_ranges));
    for (const control of (field.names ?? [null]).map((name) => controlOf(field, name))) {
      control.setAttribute("aria-invalid", Boolean(slip && control[propertyOf(control)]));
    }
  }
}

function control(field, name, value) {
  const common = { name: labelOf(field, name), "aria-label": labelOf(field, name), autocomplete: "off" };
  if (field.shape === "names") return el("input", { ...common, type: "checkbox", checked: value?.includes(name) });
  return el("input", { ...common, inputmode: name && "decimal", value: name ? value?.[name] : value?.join(", ") });
}

const limitOf = ({ most, range }) =>
  [most && `up to ${most}`, range && `from ${number(range[0])} to ${number(range[1])}`].filter(Boolean).join(", ");

function form({ metadata: { rest, initial, typical }, input_ranges: ranges }, fields, values) {
  const given = Object.entries({ "At rest": rest, Initial: initial, Typical: typical }).filter(([, levels]) => levels);
  const columns = fields.filter(({ names }) => names);
  const heading = (field) => el("th", { scope: "col", class: field.shape }, titleOf(field), el("small", {}, limitOf(field)));
  const row = (name) => el(
    "tr",
    {},
    el("th", { scope: "row" }, name),
    given.map(([, levels]) => el("td", {}, number(levels[name], 4))),
    columns.map((field) => el("td", {}, field.names.includes(name) && el("label", {}, control(field, name, values[field.key])))),
  );
  const names = [...new Set(columns.flatMap((field) => field.names))];
  const spans = new Set(Object.values(ranges).map(([low, high]) => `${number(low)} to ${number(high)}`));
  return [
    el(
      "table",
      {},
      el("thead", {}, el("tr", {}, el("td"), given.map(([title]) => el("th", { scope: "col" }, title)), columns.map(heading))),
      el("tbody", {}, names.map(row)),
    ),
    hint(
      fields.map((field) => field.description && `${titleOf(field)}: ${field.description[0].toLowerCase()}${field.description.slice(1)}. `),
      spans.size === 1 && `A level is from ${[...spans]}.`,
    ),
    fields.filter(({ names }) => !names).map((field) =>
      el("label", { class: "field" }, [titleOf(field), limitOf(field)].filter(Boolean).join(": "), control(field, null, values[field.key]))),
  ];
}

// While the scientist is watched, the controls follow its experiments.
view((episode) => [episode.id, state.watched], ({ id, observation }) => {
  const fields = protocolOf(observation);
  const box = byId("protocol");
  box.hidden = !fields;
  if (!fields) return fill(box);
  const latest = observation.experiment_log.at(-1);
  const values = latest ? Object.fromEntries(fields.map((field) => [field.key, valueIn(latest.inputs, field)])) : observation.metadata.experiment.example;
  fill(box, form(observation, fields, values));
  // The texts are kept as they were typed, so that a reload keeps even a slip.
  const kept = recall("protocol");
  if (kept?.id === id) controls().forEach((each, index) => Object.assign(each, { [propertyOf(each)]: kept.typed[index] }));
  markSlips(observation);
  box.oninput = () => {
    keep("protocol", { id, typed: controls().map((each) => each[propertyOf(each)]) });
    markSlips(observation);
  };
});
