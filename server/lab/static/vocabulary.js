// What a law may be made of, in a task that says so. An agent reads the same words in its briefing.

import { byId, el, fill } from "./dom.js";
import { view } from "./state.js";

// A formula has spaces only beside a sign or inside brackets.
const IS_UNFINISHED = / [-+=]$|->$/;
const IS_SIGN = /^([-+=]|->)$/;

/** The text's words, with each formula as one, so that no line ends inside it. */
function unbroken(text) {
  const pieces = [];
  for (const word of text.split(" ")) {
    const last = pieces.at(-1) ?? "";
    const isOpen = last.split("(").length > last.split(")").length;
    pieces.push(last && (isOpen || IS_UNFINISHED.test(last) || IS_SIGN.test(word)) ? `${pieces.pop()} ${word}` : word);
  }
  return pieces.map((piece) => [piece.includes("(") ? el("span", {}, piece) : piece, piece.endsWith(";") ? "\n" : " "]);
}

view((episode) => [episode.vocabulary], ({ vocabulary = "" }) => {
  byId("vocabulary").hidden = !vocabulary;
  // A paragraph for each sentence and a line for each clause make the long lists easier to search.
  const sentences = vocabulary.split(/(?<=\.) (?=[A-Z])/);
  fill(byId("shapes"), sentences.map((each) => el("p", { class: "hint text" }, unbroken(each))));
});
