// What the page has to say: a passing note, trouble that stays until it is dealt with, and questions.

import { $, button, fill, h } from "./dom.js";

const MILLISECONDS_SHOWN = 4000;
let fading;

export function note(text) {
  $("note").textContent = text;
  $("note").classList.add("shown");
  clearTimeout(fading);
  fading = setTimeout(() => $("note").classList.remove("shown"), MILLISECONDS_SHOWN);
}

export function warn(text, ...buttons) {
  fill($("trouble"), h("span", {}, text), buttons, button("Dismiss", null, calm)).hidden = false;
}

export function calm() {
  $("trouble").hidden = true;
}

export async function attempt(action) {
  try {
    return await action();
  } catch (error) {
    warn(error.message);
  }
}

// Resolves with a choice's value, with what was typed, or with "" if the person backs out. Choices have digits as keys.
export function ask(title, text, choices, typed) {
  const dialog = $("question"), answer = value => dialog.close(value);
  const input = typed && h("input", { placeholder: typed, "aria-label": typed, maxlength: 200, required: "" });
  const buttons = Object.entries(choices).map(([value, label], index) => button(label, String(index + 1), () => answer(value)));
  const submit = event => {
    event.preventDefault();
    answer(input.value.trim());
  };
  fill(dialog, h("h2", { id: "asked" }, title), text && h("p", {}, text), h("div", { class: "choices" }, buttons),
    input && h("form", { onsubmit: submit }, input), button("Cancel", "Esc", () => answer(""), { class: "quiet" }));
  dialog.onkeydown = event => {
    if (event.target !== input) buttons[event.key - 1]?.click();
  };
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise(resolve => (dialog.onclose = () => resolve(dialog.returnValue)));
}
