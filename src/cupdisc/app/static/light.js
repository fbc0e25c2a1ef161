// Brightness, contrast and red-free. They change how every picture is shown, and nothing that is saved.

import { $ } from "./dom.js";

const COLOUR = "1 0 0 0 0  0 1 0 0 0  0 0 1 0 0  0 0 0 1 0", GREEN = "0 1 0 0 0  0 1 0 0 0  0 1 0 0 0  0 0 0 1 0";

function apply() {
  const [brightness, contrast] = ["brightness", "contrast"].map(id => $(id).valueAsNumber), redFree = $("red-free").checked;
  const slope = 1.2 ** contrast;
  $("light").querySelector("feColorMatrix").setAttribute("values", redFree ? GREEN : COLOUR);
  // Brightness is a gain, as a longer exposure would be, and contrast then stretches about mid-grey.
  for (const channel of $("light").querySelectorAll("[type=linear]")) {
    channel.setAttribute("slope", slope * 1.25 ** brightness);
    channel.setAttribute("intercept", (1 - slope) / 2);
  }
  document.body.classList.toggle("lit", Boolean(brightness || contrast || redFree));
}

export function adjust(id, steps) {
  $(id).stepUp(steps);
  apply();
}

export function toggleRedFree() {
  $("red-free").click();
}

export function resetLight() {
  $("lighting").reset();
  apply();
}

$("lighting").addEventListener("input", apply);
