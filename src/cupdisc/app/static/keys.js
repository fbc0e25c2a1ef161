// Keys and buttons, bound to commands. The list of keys that the page shows is made from the same table.

import { $, button, fill, h } from "./dom.js";
import { attempt } from "./notices.js";

const SHOWN = { ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", " ": "Space", Escape: "Esc", PageUp: "PgUp", PageDown: "PgDn" };
let deciding = false;

// As the table spells it: "a", "Shift+a", "Ctrl+z", "Shift+ArrowUp", "?". Caps Lock changes nothing.
function spelt({ key, shiftKey, ctrlKey, metaKey }) {
  const letter = /^[a-z]$/i.test(key);
  return `${ctrlKey || metaKey ? "Ctrl+" : ""}${shiftKey && (letter || key.length > 1) ? "Shift+" : ""}${letter ? key.toLowerCase() : key}`;
}

function shown(key) {
  return key.replace(/(?<=^|.\+)[^+]+$/, last => SHOWN[last] ?? (last.length > 1 ? last : last.toUpperCase()));
}

// Whether the key belongs to the control that has the focus.
function isTaken({ target, key }) {
  if (target.matches("select, input:not([type=range], [type=checkbox])")) return true;
  return target.matches("input[type=range]") ? key.startsWith("Arrow") : target.matches("button:not(#grid .tile), input") && (key === "Enter" || key === " ");
}

// One decision at a time, so that a second press cannot land on the next photo before it is seen.
async function run(command, key) {
  if (command.ready?.() === false || (command.decides && deciding)) return;
  if (command.decides) deciding = true;
  await attempt(command.keys[key]);
  if (command.decides) deciding = false;
}

// `groups` are {title, active, commands}; a command is {keys: {key: action}, label, ready, decides, offered}.
export function bind(groups) {
  groups = groups.map(group => ({ ...group, commands: group.commands.filter(command => command.offered ?? true) }));
  const find = key => groups.filter(group => group.active()).flatMap(group => group.commands).find(command => key in command.keys);
  document.addEventListener("keydown", event => {
    if (document.querySelector("dialog[open]") || event.altKey && !event.getModifierState("AltGraph") && event.key.length > 1) return;
    const key = spelt(event), command = find(key);
    if (!command || (isTaken(event) && key !== "Escape")) return;
    event.preventDefault();
    if (!(event.repeat && command.decides)) run(command, key);
  });
  // A button presses its key. After a click by mouse the focus goes, or the arrow keys would stay on a slider.
  document.addEventListener("click", ({ target, detail }) => {
    const key = target.closest("[data-key]")?.dataset.key, command = key && find(key);
    if (detail && document.activeElement.matches("button:not(.tile), [type=range], [type=checkbox]")) document.activeElement.blur();
    if (command) run(command, key);
  });
  const row = ({ keys, label, listed = Object.keys(keys) }) => [h("dt", {}, listed.map(key => h("kbd", {}, shown(key)))), h("dd", {}, label)];
  fill($("keys"), h("h2", { id: "keys-title" }, "Keys"),
    h("div", { class: "columns" }, groups.map(({ title, commands }) => h("section", {}, h("h3", {}, title), h("dl", {}, commands.map(row))))),
    button("Close", "Esc", () => $("keys").close(), { class: "quiet" }));
}
