// Brightness, contrast and red-free. They change how every picture is shown, and nothing that is saved.

import { $ } from "./dom.js";

const COLOUR = "1 0 0 0 0  0 1 0 0 0  0 0 1 0 0  0 0 0 1 0", GREEN = "0 1 0 0 0  0 1 0 0 0  0 1 0 0 0  0 0 0 1 0";

function apply() {
  const [brightness, contrast] = ["brightness", "contrast"].map(id => $(id).valueAsNumber), redFree = $("red-free").checked;
  const slope = 1.2 ** contrast;
  $("light").querySelector("feColorMatrix").setAttribute("values", redFree ? GREEN : COLOUR);
  // A gamma lifts a dark photo without burning out its bright disc.
  for (const channel of $("light").querySelectorAll("[type=gamma]")) {
    const values = { exponent: 0.85 ** brightness, amplitude: slope, offset: (1 - slope) / 2 };
    for (const [name, value] of Object.entries(values)) channel.setAttribute(name, value);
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
