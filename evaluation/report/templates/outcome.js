// A finished episode: its score by component, and the claim against the law.

import { diagramFigures } from "./diagram.js";
import { chip, count, el, fill, hint, percent } from "./dom.js";
import { equations } from "./equation.js";
import { panelFigures } from "./panels.js";

const COMPONENTS = { r2: "R²", r2_below: "R² below threshold", r2_above: "R² above threshold" };

const UNSUBMITTED = "The steps ran out before a submit. Only the latest recorded hypothesis is graded then, and it cannot count as recovered.";

const componentName = (name) => COMPONENTS[name] ?? name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");

export const bar = (share) => el("span", { class: "bar" }, el("span", { style: `width: ${100 * share}%` }));

// `most` is the component's maximum. It is 0 for a deduction and undefined if unknown, and neither has a bar.
function componentRow(name, points, most) {
  const label = el("span", {}, componentName(name));
  if (most === 0 || points < 0) {
    const figure = (-points).toFixed(3);
    if (Number(figure) === 0) return [label, el("span", { class: "hint" }, "nothing deducted"), el("span", { class: "points" }, "0.000")];
    return [label, el("span", { class: "hint" }, "deducted"), el("span", { class: "points bad" }, `−${figure}`)];
  }
  return [label, most ? bar(points / most) : el("span"), el("span", { class: "points" }, points.toFixed(3), most && ` of ${most.toFixed(2)}`)];
}

const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}.`;

function scoreCard({ result, rubric, message, causes = {} }, wording) {
  const rows = Object.entries(result.components).map(([name, points]) => [
    componentRow(name, points, rubric[name]),
    causes[name] && el("p", { class: "hint cause" }, sentence(causes[name])),
  ]);
  return el(
    "div",
    { class: "stack" },
    el(
      "div",
      { class: "row" },
      el("span", { class: "score" }, result.score.toFixed(3)),
      result.recovered ? chip("Law recovered", "good") : chip("Not recovered", "bad"),
      // In `force_lab` the right form with a wrong exponent earns no form points.
      result.exact_form && result.components.form !== 0 && wording && chip(wording.exact, "good"),
      result.requested_split && chip("No split, so not held out"),
    ),
    el("p", { class: "text" }, message),
    !result.submitted && el("p", { class: "bad" }, UNSUBMITTED),
    el("div", { class: "components" }, rows),
    el(
      "div",
      { class: "row" },
      chip(`R² ${result.r2.toFixed(4)}`),
      wording && chip(`${wording.error} ${percent(result.extrapolation_error)}`),
      chip(count(result.experiments, "experiment")),
      result.confidence != null && chip(`Confidence ${Math.round(100 * result.confidence)}%`),
      result.refused > 0 && chip(`${result.refused} refused`, "bad"),
    ),
  );
}

export const statement = (title, kind, ...content) =>
  el("div", { class: `statement ${kind}` }, el("h3", {}, title), content);

const isPositive = ({ x, law, claim }) => x[0] > 0 && (law ?? claim).every((value) => value === null || value > 0);

function panels(comparison, log) {
  const grid = el("div", { class: "panels" });
  const show = (isLog) => fill(grid, panelFigures(comparison.panels, log, isLog));
  const toggle = el("input", { type: "checkbox", checked: comparison.log_log, onchange: () => show(toggle.checked) });
  const { wording } = comparison;
  return [
    el(
      "div",
      { class: "row" },
      hint(wording.panels, comparison.law && ` ${wording.held}`),
      comparison.panels.every(isPositive) && el("label", { class: "inline push" }, toggle, "Log-log"),
    ),
    show(comparison.log_log),
  ];
}

/** `comparison` may be null while it is on its way. `noLaw` says why its law is withheld, if it is. */
export function outcome({ comparison, log, noLaw, more, ...score }) {
  const statements = comparison && [
    statement("The claim", "claim", comparison.claim.length ? equations(comparison.claim) : hint("None was made.")),
    statement(comparison.wording.law, "law", comparison.law?.length ? equations(comparison.law) : hint(noLaw || comparison.wording.no_law)),
  ];
  // Diagrams say more at a glance than the equations do, so they take the place beside the score.
  const diagrams = comparison?.diagrams.length > 0 && diagramFigures(comparison.diagrams);
  return [
    el("div", { class: "outcome" }, scoreCard(score, comparison?.wording), el("div", { class: "stack" }, diagrams || statements, more)),
    diagrams && el("div", { class: "halves" }, statements),
    comparison?.panels.length > 0 && panels(comparison, log),
  ];
}
