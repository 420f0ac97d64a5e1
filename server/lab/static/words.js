// Between a visitor's words and the server's: numbers as people type them, and messages without API fields.

import { number } from "./dom.js";

const DECIMAL = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
const MAY_BE_THOUSANDS = /^[-+]?[1-9]\d{0,2},\d{3}$/;

/** What a visitor got wrong, in words for them. It costs no step. */
export class Slip extends Error {}

/** `{value}`, or `{slip}` with the message if `read` throws one. */
export function attempt(read) {
  try {
    return { value: read() };
  } catch (error) {
    if (error instanceof Slip) return { slip: error.message };
    throw error;
  }
}

export const plainSigns = (text) => text.normalize("NFKC").replace(/[−–—]/g, "-").trim();

/** A typed number, with a decimal point or comma. Its range may tell whether 2,500 is two and a half. */
export function readNumber(name, text, [low, high]) {
  // A superscript would become more digits.
  const plain = /[⁰¹²³⁴-⁹]/.test(text) ? text : plainSigns(text).replace(/^([-+])\s+/, "$1");
  if (!plain) throw new Slip(`${name} needs a number.`);
  const spellings = [plain.replace(",", "."), ...(MAY_BE_THOUSANDS.test(plain) ? [plain.replace(",", "")] : [])];
  if (!DECIMAL.test(spellings[0])) throw new Slip(`${name} must be a number such as 2.5 or 1e-3, not “${text.trim()}”.`);
  const meant = [...new Set(spellings.map(Number))].filter((value) => low <= value && value <= high);
  if (!meant.length) throw new Slip(`${name} must be from ${number(low, 12)} to ${number(high, 12)}, not ${text.trim()}.`);
  if (meant.length > 1) throw new Slip(`${name} could be ${meant[0]} or ${meant[1]}. Type the one that you mean.`);
  return meant[0];
}

/** A typed list of numbers. One comma between digits is a decimal one, if spaces part the list. */
export function readNumbers(name, text, range) {
  const words = text.split(/,?[\s;]+|,$/).filter(Boolean);
  const isDecimal = (word) => /^[^,.]*,[^,.]*$/.test(word);
  if (words.length === 1 && isDecimal(words[0])) {
    throw new Slip(`${name}: “${words[0]}” could be one number or two. Use a decimal point, or a space after the comma.`);
  }
  return words.flatMap((word) => (isDecimal(word) ? word : word.split(","))).map((word) => readNumber(name, word, range));
}

/** As a string of digits, because JavaScript would round a long one. Empty if none was typed. */
export function readSeed(text) {
  const plain = plainSigns(text);
  if (!/^([-+]?\d+)?$/.test(plain)) throw new Slip(`A seed is a whole number, not “${plain}”.`);
  return plain && String(BigInt(plain));
}

const PAGE_WORDS = [
  [/^equation: /, ""],
  [/^equation_secondary: /, "In the second equation: "],
  [/^theory: /, "In the theory: "],
  [/Give one each in equation and equation_secondary/, "Give one for each output"],
  [/constants is a list of names.*/, "List the constants to fit as a, b, or with starting guesses as a = 2, b = 0.5."],
  [/Or list them as a hypothesis's constants, to have them fitted/, "Or list them under Fit"],
  [/ This episode does not fit constants\./, " A world that is opened with Fitting finds them."],
  [/none of the constants that are to be fitted\./, "$& Clear Fit to use it as it is."],
  [/Ask for fewer outputs or points/, "Plot fewer runs"],
  [/^flag_observation needs observation_text:/, "Type"],
  [/^equation has/, "The equation has"],
  [/^equation_secondary has/, "The second equation has"],
  [/^observation_text has/, "The note has"],
  [/^constants has/, "The list of constants has"],
  [/^(form_hypothesis|submit) needs an equation.*/, "Type an equation first."],
];

export const inPageWords = (message) => PAGE_WORDS.reduce((text, [theirs, ours]) => text.replace(theirs, ours), message);

/** A refusal in the page's words. If it names something that has no value, it also points to Fit. */
export function explained({ metadata }, message) {
  const text = inPageWords(message);
  if (!/Unknown name|No value is given|leaves its constant open/.test(text) || /under Fit|with Fitting/.test(text)) return text;
  const advice = metadata.fit ? "Or list them under Fit." : "A world that is opened with Fitting finds them.";
  const isUnknown = text.includes("Unknown name");
  return `${text}\n${isUnknown ? `Free constants need numbers. ${advice}` : advice}`;
}
