// One episode of a report: its outcome, what its readings support, its probes, hypotheses and steps.

import { episodeAddress } from "./address.js";
import { axis, plain, plot, scaleOf, seriesColour } from "./charts.js";
import {
  archiveTable, chip, constantChips, count, describeAction, describeFit, describeInsight, el, hint, number, percent,
  readingsTable, rowName, rowsOf, settings, stepsIn, table,
} from "./dom.js";
import { equations } from "./equation.js";
import { outcome, statement } from "./outcome.js";
import { sketchFigures } from "./panels.js";
import { describeInputs, protocolOf, protocolTable } from "./protocol.js";
import { outcomeLabel, run, scoreOf } from "./run.js";

const part = (title, ...content) => el("section", { class: "stack part" }, el("h3", {}, title), content);
const stepNumber = (steps, index) => steps.slice(0, index).reduce((sum, step) => sum + stepsIn(step), 1);
const region = (label, content) => el("div", { class: "scroll", tabindex: 0, role: "region", "aria-label": label }, content);

function supported({ support, comparison, can_fit: canFit }) {
  if (!support) return hint(canFit ? "There are no readings." : "That takes a fit of the law's form, which this report does not have.");
  return [
    equations(support.form),
    constantChips(support.constants),
    hint(
      `The law's form fitted to the agent's readings: χ² ${number(support.chi_square, 3)} on `,
      `${count(support.dof, "degree")} of freedom. ${comparison.wording.error}: ${percent(support.extrapolation_error)}. `,
      el("b", {}, `That fit would ${support.would_recover ? "" : "not "}have recovered the law.`),
      support.undetermined.length > 0 && ` The readings do not determine ${support.undetermined.join(", ")}.`,
    ),
  ];
}

function probesFigure(log, opening) {
  // The readings that a passive episode opens with took no step.
  const hasSteps = log.every((row) => row.step);
  const x = log.map((row, index) => (hasSteps ? row.step : index + 1));
  return {
    traces: Object.keys(opening.input_ranges).map((name, index) => ({
      name: plain(name),
      x,
      y: log.map((row) => scaleOf(opening, name).place(row.inputs[name])),
      hovertext: log.map((row, at) => plain(`${rowName(log, at)}: ${settings(row.inputs)}`)),
      hoverinfo: "text",
      mode: "lines+markers",
      line: { color: seriesColour(index), width: 0.7 },
      marker: { size: 7, symbol: index },
    })),
    layout: {
      showlegend: true,
      xaxis: axis(hasSteps ? "step" : "reading", { zeroline: false, dtick: x.at(-1) > 12 ? null : 1 }),
      yaxis: axis("", { range: [-0.06, 1.06], tickvals: [0, 0.5, 1], ticktext: ["low", "", "high"] }),
    },
  };
}

function probes(log, opening) {
  const { input_ranges: ranges, available_outputs: outputs } = opening;
  const fields = protocolOf(opening);
  if (fields) return el("div", { class: "probes" }, region("Table of readings", protocolTable(log, fields)));
  return el(
    "div",
    { class: "halves probes" },
    plot("Each input's setting, step by step", () => probesFigure(log, opening)),
    region("Table of readings", readingsTable(log, Object.keys(ranges), outputs)),
  );
}

const entry = (step, ...content) => el("li", {}, el("span", { class: "hint" }, step), content);
const timeline = (label, entries) => el("ol", { class: "timeline scroll", tabindex: 0, "aria-label": label }, entries);

function hypotheses(steps) {
  const entries = steps.flatMap(({ hypothesis }, index) => hypothesis
    ? [entry(stepNumber(steps, index), hint(el("b", {}, hypothesis.id), " ", describeFit(hypothesis.fit)), equations(hypothesis.equations), constantChips(hypothesis.constants))]
    : []);
  return entries.length ? timeline("Hypotheses", entries) : hint("The agent recorded none.");
}

function history({ steps, messages, opening }) {
  const reading = ({ inputs, outputs, series, saturated }) =>
    `${describeInputs(opening, inputs)}  →  ${series ? "last " : ""}${settings(outputs, 9)}${saturated ? " (saturated)" : ""}`;
  const said = (taken) => messages.filter((message) => message.after_step === taken).map(({ text, reasoning }) => entry(
    "",
    reasoning && el("details", {}, el("summary", {}, "Reasoning"), el("p", { class: "said text" }, reasoning)),
    text && el("p", { class: "said text" }, text),
  ));
  const taken = ({ action = null, experiment, batch, flag, error }, index) => entry(
    stepNumber(steps, index),
    el("code", {}, rowsOf({ experiment, batch }).map(reading).join("\n") || describeAction(action)),
    flag && el("div", { class: "chips" }, flag.read_as.map((each) => chip(describeInsight(each)))),
    error && el("p", { class: "bad text" }, error.message),
  );
  const passed = steps.filter((step) => step.passed).length;
  return timeline("Steps", [
    said(0),
    steps.map((step, index) => [!step.passed && taken(step, index), said(index + 1)]),
    passed > 0 && entry("", hint(`The agent stopped, with ${count(passed, "step")} left.`)),
  ]);
}

/** What the agent had before its first step, if anything: formulas that a claim may name, and old readings. */
function given({ given: formulas, opening: { input_ranges: ranges, available_outputs: [output], metadata: { archive } } }) {
  const rows = archive && [
    region("The archive", archiveTable(archive, Object.keys(ranges), output)),
    hint("These are the archive's old readings. Any may be a glitch or saturated, and the agent was not told which."),
  ];
  return (formulas.length > 0 || rows) && part("What the agent was given", equations(formulas), rows);
}

function others(index) {
  const rows = run.episodes.flatMap((each, at) => each.world === run.episodes[index].world
    ? [[at === index ? el("b", {}, each.agent) : el("a", { href: episodeAddress(at) }, each.agent), outcomeLabel(each.outcome), scoreOf(each), each.probes]]
    : []);
  const listed = el("div", { class: "others scroll" }, table(["Agent", "Outcome", "Score", "Probes"], rows));
  return rows.length > 1 && part("On the same world", listed);
}

export function episodePage(index, page) {
  const { outcome: kind } = run.episodes[index];
  const { result, rubric, message, comparison, steps, opening } = page;
  const account = [
    el("p", { class: "text" }, el("b", {}, outcomeLabel(kind), ". "), run.outcomes[kind][1]),
    page.outage && el("p", { class: "bad text" }, page.outage),
  ];
  if (!opening) return [account, hint("It came at the reset, so the agent saw nothing of this world."), others(index)];
  const log = [...opening.experiment_log, ...steps.flatMap(rowsOf)];
  const more = page.has_support && statement("What the readings support", "support", supported(page));
  return [
    account,
    result && outcome({ result, rubric, message, comparison, log, noLaw: page.no_world, more }),
    page.verdict && hint("The agent's own account: ", page.verdict),
    given(page),
    page.sketch?.length > 0 && part("The claim over the readings", sketchFigures(page.sketch, log)),
    part("Probes in order", log.length ? probes(log, opening) : hint("The agent ran no experiment.")),
    el(
      "div",
      { class: "halves" },
      el("div", { class: "stack" }, part("Hypotheses", hypotheses(steps)), others(index)),
      part("Steps and messages", history(page)),
    ),
    el("details", {}, el("summary", {}, "What the agent was told"), hint(opening.description)),
  ];
}
