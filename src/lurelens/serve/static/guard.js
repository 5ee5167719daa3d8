// An action belongs to the mail that was on screen. One that comes while the screen is changing is dropped, never
// kept for later: nobody can tell which mail it was meant for.

import { $, say } from "./dom.js";

const SETTLING_MS = 700; // long enough to notice that the mail has changed

let holds = 0;
let wasImpatient = false;
let settledAt = 0;

// Run work that ends with another mail on screen.
export async function holding(work) {
  holds += 1;
  $("#reader").ariaBusy = "true";
  try {
    return await work();
  } finally {
    holds -= 1;
    if (!holds) {
      $("#reader").ariaBusy = "false";
      if (wasImpatient) settle(); // the next key of that run may be on its way
      wasImpatient = false;
    }
  }
}

export const isHeld = () => holds > 0;

// After a change that the analyst did not ask for.
export function settle() {
  settledAt = performance.now() + SETTLING_MS;
}

export function mayAct() {
  if (!holds && performance.now() >= settledAt) return true;
  if (holds) wasImpatient = true;
  else settle();
  say("Ignored: the page was still changing. Look, then press again.", true);
  return false;
}
