// Banners that say what went wrong and what can be done about it, and questions that must be answered first.

import { byId, el } from "./dom.js";

/** By topic, so that a passing fault does not wipe out the news of a lasting one. */
const banners = new Map();

function showBanners() {
  byId("notice").hidden = !banners.size;
}

export function dismiss(topic) {
  banners.get(topic)?.remove();
  banners.delete(topic);
  showBanners();
}

export function notify(topic, title, text, ...controls) {
  dismiss(topic);
  banners.set(topic, el("div", { class: "banner trouble" }, el("p", {}, el("b", {}, title), " ", text), el("div", { class: "row" }, controls)));
  byId("notice").append(banners.get(topic));
  showBanners();
}

export const button = (label, onclick) => el("button", { type: "button", onclick }, label);

export const complain = (title, text) => notify("complaint", title, text, button("Dismiss", () => dismiss("complaint")));

/** The label that was chosen. The first is the safe one, which Enter and Escape give too. */
export function ask(title, text, ...labels) {
  const choices = labels.map((label) => el("button", { value: label }, label));
  const dialog = el(
    "dialog",
    { class: "card", "aria-label": title },
    el("form", { method: "dialog", class: "stack" }, el("h2", {}, title), el("p", {}, text), el("div", { class: "row" }, choices)),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => {
    dialog.remove();
    resolve(dialog.returnValue || labels[0]);
  }));
}

export function askToken(wasRefused) {
  return new Promise((resolve) => {
    // A header cannot hold anything else, and fetch would report it as a lost connection.
    const pattern = "[ -~]+";
    const input = el("input", { type: "password", "aria-label": "Token", required: true, pattern, autocomplete: "off" });
    const onsubmit = (event) => {
      event.preventDefault();
      dismiss("server");
      resolve(input.value.trim());
    };
    notify(
      "server",
      wasRefused ? "That token was refused." : "This server needs a token.",
      "Whoever runs the server has it. It is kept in this tab only.",
      el("form", { class: "row", onsubmit }, input, el("button", {}, "Unlock")),
    );
    input.focus();
  });
}

/** Resolves when it is time to try again: on request, or by itself after `delayMs`. */
export function awaitRetry(error, delayMs) {
  return new Promise((resolve) => {
    setTimeout(resolve, delayMs);
    notify(
      "server",
      error.status ? "The server cannot answer just now." : "The connection to the server was lost.",
      `${error.message} Your work is kept. The page keeps trying, and no step will be taken twice.`,
      button("Try now", resolve),
    );
  });
}
