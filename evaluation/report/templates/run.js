// Reads the data that is embedded in a report.

import { byId, el } from "./dom.js";

export const run = JSON.parse(byId("data").textContent);

/** Decode gzipped base64, and return it as a `Response`. */
export function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
}

export const outcomeLabel = (name) => el("span", {}, el("i", { class: `swatch ${name}` }), run.outcomes[name][0]);

export const scoreOf = ({ score }) => score?.toFixed(3) ?? "–";
