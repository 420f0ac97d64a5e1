// What is typed but not yet sent. It belongs to the visitor's episode, whatever else is on screen.

import { amend } from "./episode.js";
import { state, view } from "./state.js";

const FIELDS = [...document.querySelectorAll("[data-draft]")];

const propertyOf = (field) => (field.type === "checkbox" ? "checked" : "value");

export const setDraft = (changes) => amend({ draft: { ...state.own.draft, ...changes } });

for (const field of FIELDS) field.addEventListener("input", () => setDraft({ [field.id]: field[propertyOf(field)] }));

view(() => [state.own?.draft], () => {
  for (const field of FIELDS) {
    const wanted = state.own?.draft[field.id] ?? field.defaultValue;
    if (field.type === "checkbox") field.checked = wanted === true;
    else if (field.value !== wanted) field.value = wanted;
  }
});
