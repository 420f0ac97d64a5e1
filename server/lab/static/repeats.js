// The second half of a double click or tap, and a key that is held down, press nothing anywhere on the page.
// The first half may have put another control under the pointer, which the visitor never meant to press.

const CONTROLS = "a, button, input, label, select, summary";
// Safari does not count taps, so two this close in time and place are taken for a double one.
const DOUBLE_TAP_MS = 400;
const DOUBLE_TAP_PX = 24;

let lastTap = null;
let isSecondTap = false;
let firstControl = null;
let isStray = false;

function swallow(event) {
  event.preventDefault();
  event.stopPropagation();
}

function noteTap(event) {
  const tap = event.pointerType === "touch" ? event : null;
  isSecondTap = Boolean(tap && lastTap) && tap.timeStamp - lastTap.timeStamp < DOUBLE_TAP_MS &&
    Math.hypot(tap.clientX - lastTap.clientX, tap.clientY - lastTap.clientY) < DOUBLE_TAP_PX;
  lastTap = tap;
}

/** A field may be pressed twice, to select its text. A button may be only if it is marked for that. */
const mayRepeat = (control) => control === firstControl && control.matches(":not(button), [data-repeats]");

function notePress(event) {
  const control = event.target.closest(CONTROLS);
  const isRepeat = event.detail > 1 || isSecondTap;
  if (!isRepeat) firstControl = control;
  isStray = isRepeat && control !== null && !mayRepeat(control);
  // Lists and sliders act on the press, before any click.
  if (isStray) swallow(event);
}

addEventListener("pointerdown", noteTap, true);
addEventListener("mousedown", notePress, true);
// A click from the keyboard or a script has a detail of 0.
addEventListener("click", (event) => isStray && event.detail > 0 && swallow(event), true);
addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && swallow(event), true);
