// The wording and layout that depend on what a task offers. An observation's `metadata` says what that is.

const SPELLED = { α: "alpha", β: "beta", γ: "gamma" };
// The kinds of system for which the server's scientist has a method.
const SCIENTIST_KINDS = ["formula", "anomaly", "motion", "network"];

const spelled = (name) => SPELLED[name] ?? name;

/** Whether a claim is a rate for each variable, one on each line. */
export const hasRates = ({ metadata }) => Boolean(metadata.left_sides);

/** Whether there are readings, and they are series in time. */
export const hasRuns = ({ experiment_log: log }) => log.some((row) => row.series);

/** Whether the variables are species, whose levels before any disturbance are given. */
const hasSpecies = ({ metadata }) => Boolean(metadata.rest ?? metadata.initial);

/** Whether an output is a function of the variables, so that it cannot be set and has no rate. */
const isObservable = ({ available_inputs: inputs }, name) => !inputs.includes(name);

/** The task in a sentence or two, given the outputs in words. */
export function goal(observation, outputs) {
  if (hasSpecies(observation)) {
    const opening = observation.metadata.rest ? "A cell rests at a steady state." : "Each experiment starts a system afresh from its initial levels.";
    return `${opening} Find the network of reactions and regulation behind it. Holding a species at 0 knocks it out.`;
  }
  return hasRates(observation)
    ? `Find the rates that move ${outputs}. An experiment runs from the starts that you set, and there may be hidden variables.`
    : `Find the equation behind ${outputs}.`;
}

/** How a claim of several lines is written. */
export function linesHint(observation) {
  const observables = observation.available_outputs.filter((name) => isObservable(observation, name));
  const rates = hasSpecies(observation)
    ? "A line for each rate, or for each reaction with its flux. A species that you leave out stays where it starts, and a new name is a hidden one."
    : "A line for each rate. A new name is a hidden variable, and needs a start.";
  return observables.length ? `${rates} Give ${observables.join(", ")} a formula in place of a rate.` : rates;
}

/** The placeholder of the box for a claim. */
export function exampleClaim(observation) {
  const { available_inputs: [first, second = first], available_outputs: outputs, metadata } = observation;
  if (hasSpecies(observation)) return `${first}' = 2/(1 + ${second}^2) - ${first}\n${first} -> ${second}: 0.5*${first}\n${second} -> : ${second}`;
  if (hasRates(observation)) {
    const rates = outputs.map((name, index) => `${spelled(name)}${isObservable(observation, name) ? "" : "'"} = ${index ? "…" : `-0.5 ${spelled(name)} + h`}`);
    return [...rates, `h' = ${spelled(first)} - h`, "h(0) = 1"].join("\n");
  }
  return `such as ${metadata.theory ? "theory" : `2 ${spelled(first)}`} + 0.5 ${spelled(second)}^2`;
}

export const suitsScientist = (task) => task?.offers.some((each) => SCIENTIST_KINDS.includes(each)) ?? false;
