// What a law may be made of, in a task that says so. An agent reads the same words in its briefing.

import { byId, el, fill } from "./dom.js";
import { view } from "./state.js";

view((episode) => [episode.vocabulary], ({ vocabulary = "" }) => {
  byId("vocabulary").hidden = !vocabulary;
  // A paragraph for each sentence and a line for each clause make the long lists easier to search.
  const sentences = vocabulary.split(/(?<=\.) (?=[A-Z])/);
  fill(byId("shapes"), sentences.map((each) => el("p", { class: "hint text" }, each.replaceAll("; ", ";\n"))));
});
