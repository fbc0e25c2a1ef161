// The page as a whole: its two screens, and what each key does on them.

import { desk } from "./api.js";
import { undoDecision } from "./decisions.js";
import { $ } from "./dom.js";
import { listChoices, reload } from "./filters.js";
import { bind } from "./keys.js";
import { adjust, resetLight, toggleRedFree } from "./light.js";
import { attempt, note } from "./notices.js";
import { Photo } from "./photo.js";
import { watchProgress } from "./progress.js";
import { queue } from "./queue.js";
import { Sheet } from "./sheet.js";
import { capital } from "./words.js";

const reviewing = desk.mode === "review", onSheet = () => !$("sheet").hidden, onPhoto = () => !onSheet();
const sheet = new Sheet(() => attempt(openPhoto));
const photo = new Photo(() => {
  note("Saved. That was the last of these photos.");
  openSheet();
});
const { editor, stage } = photo;
let begun = false;

function openSheet() {
  [$("sheet").hidden, $("photo").hidden] = [false, true];
  sheet.show();
}

function openPhoto(key = queue.key) {
  if (key === undefined) return;
  [$("sheet").hidden, $("photo").hidden, begun] = [true, false, true];
  return photo.show(key);
}

async function undo() {
  if (onPhoto() && photo.card && photo.draft.undo()) return;
  const key = await undoDecision();
  if (!key) return;
  if (queue.keys.includes(key)) queue.moveTo(queue.keys.indexOf(key));
  await (onSheet() ? openSheet() : openPhoto(key));
}

// Where the pointer is, if it is on the photo; and otherwise the model's own find, or the middle of the view.
function askModel() {
  const pointed = editor.tool === "model" || (reviewing && desk.required);
  return photo.askModel(pointed ? editor.place : null);
}

const loaded = () => Boolean(photo.card), seen = () => Boolean(photo.card && !photo.card.unseen);
const each = (keys, action) => Object.fromEntries(Object.entries(keys).map(([key, value]) => [key, () => action(...[value].flat())]));
const arrows = (prefix = "") => ({ [`${prefix}ArrowLeft`]: [-1, 0], [`${prefix}ArrowRight`]: [1, 0], [`${prefix}ArrowUp`]: [0, -1], [`${prefix}ArrowDown`]: [0, 1] });
const structureKeys = Object.fromEntries(desk.structures.slice(0, 9).map((_, index) => [index + 1, index]));
const aside = reviewing ? "Exclude, with a reason" : "Cannot be graded, with a reason";

bind([
  { title: "The sheet", active: onSheet, commands: [
    { keys: each(arrows(), (across, down) => sheet.move(across, down)), label: "Choose a photo" },
    { keys: { Enter: () => openPhoto() }, label: "Open it" },
    { keys: { a: () => sheet.accept() }, label: "Accept it", decides: true, offered: reviewing },
    { keys: { x: () => sheet.setAside() }, label: aside, decides: true },
    { keys: { " ": () => sheet.hold() }, label: "Hold it back (or Shift-click)", offered: reviewing },
    { keys: { "Shift+a": () => sheet.pass() }, label: "Accept all the rest", decides: true, offered: reviewing },
    { keys: each({ PageUp: -1, PageDown: 1 }, pages => sheet.turn(pages)), label: "Turn the page" },
    { keys: each({ "+": 1, "=": 1, "-": -1 }, steps => sheet.resize(steps)), listed: ["+", "-"], label: "Larger, smaller" },
    { keys: { "/": () => $("filters").elements.find.focus() }, label: "Find a patient or a name" },
    { keys: { Escape: () => sheet.move(0) }, label: "Leave the filters" },
  ] },
  { title: "Everywhere", active: () => true, commands: [
    { keys: { z: undo, "Ctrl+z": undo }, listed: ["z"], label: "Undo an edit, or a decision", decides: true },
    { keys: each({ b: 1, "Shift+b": -1 }, steps => adjust("brightness", steps)), label: "Brighter, darker" },
    { keys: each({ c: 1, "Shift+c": -1 }, steps => adjust("contrast", steps)), label: "More contrast, less" },
    { keys: { r: toggleRedFree }, label: "Red-free" },
    { keys: { "Shift+r": resetLight }, label: "The photo's own light" },
    { keys: { h: () => document.body.classList.toggle("bare") }, label: "Hide the outlines" },
    { keys: { "?": () => $("keys").showModal() }, label: "These keys" },
  ] },
  { title: "One photo", active: onPhoto, commands: [
    { keys: { a: () => photo.confirm() }, label: reviewing ? "Accept, or save the correction" : "Save", ready: loaded, decides: true },
    { keys: { x: () => photo.setAside() }, label: aside, ready: loaded, decides: true },
    { keys: { u: () => photo.markUngradable() }, label: `Cannot grade the ${desk.required ? desk.structures.at(-1) : "structure"}`, ready: () => loaded() && photo.mayLeaveOut, decides: true, offered: desk.structures.length > 1 },
    { keys: { m: askModel }, label: "The model's outline, at the pointer", ready: seen, offered: desk.model },
    { keys: { t: () => photo.pickNext() }, label: "Take the next rater's outline", ready: seen, offered: desk.mode === "adjudicate" },
    { keys: each({ ArrowLeft: -1, ArrowRight: 1 }, photos => photo.step(photos)), label: "Previous, next" },
    { keys: { Escape: openSheet }, label: "Back to the sheet" },
    { keys: each({ "+": 1.4, "=": 1.4, "-": 1 / 1.4 }, factor => stage.viewer.zoomBy(factor)), listed: ["+", "-"], label: "Zoom", ready: seen },
    { keys: each({ i: [0, -1], j: [-1, 0], k: [0, 1], l: [1, 0] }, (across, down) => stage.pan(across, down)), label: "Pan", ready: seen },
    { keys: { f: () => stage.toggleWhole() }, label: "The whole picture, and back", ready: seen },
  ] },
  { title: "Its outlines", active: () => onPhoto() && seen(), commands: [
    { keys: each(structureKeys, index => editor.choose(index)), label: desk.structures.length > 3 ? "Choose a structure" : capital(desk.structures.join(", ")) },
    { keys: each({ v: "reshape", d: "freehand", e: "ellipse" }, tool => editor.use(tool)), label: "Reshape, draw, ellipse" },
    { keys: { w: () => editor.use("erase") }, label: "Cut a part out", offered: !desk.solid },
    { keys: { n: () => editor.addCircle() }, label: "A new circle" },
    { keys: { p: () => editor.nextPiece() }, label: "The next piece", offered: !desk.solid },
    { keys: each({ ",": -1, ".": 1 }, hours => editor.turn(hours)), label: "Hold it at a clock hour" },
    { keys: each({ ArrowUp: 1, ArrowDown: -1 }, steps => editor.push(steps)), label: "Push out, pull in" },
    { keys: each(arrows("Shift+"), (across, down) => editor.slide(across, down)), listed: ["Shift+Arrows"], label: "Move it whole" },
    { keys: each({ "[": -1, "]": 1 }, steps => editor.widen(steps)), label: "Reshape less of it, more" },
    { keys: each({ Delete: [], Backspace: [] }, () => editor.remove()), listed: ["Delete"], label: "Remove it" },
    { keys: each({ y: [], "Ctrl+y": [], "Ctrl+Shift+z": [] }, () => photo.draft.redo()), listed: ["y"], label: "Redo" },
  ] },
]);

history.replaceState(null, "", "/"); // The token is now in a cookie, and need not stay on the screen.
document.title = `${desk.title} · cupdisc review`;
for (const name of ["title", "rater"]) $(name).textContent = desk[name];
$("mode").textContent = { review: "Reviewing", grade: "Grading", adjudicate: "Adjudicating" }[desk.mode];
$("aside").firstChild.textContent = reviewing ? "Exclude" : "Cannot grade the photo";
$("ungradable").hidden = desk.structures.length < 2;
$("erase").hidden = desk.solid;
$("model").hidden = !desk.model;
$("hold").hidden = !reviewing;
$("model").onclick = () => seen() && (reviewing && desk.required ? editor.use("model") : attempt(askModel));
$("unsaved").onclick = () => attempt(() => openPhoto(photo.drafts.keys().next().value));
// A filter's answer may come after a photo was opened, and must not close it.
queue.addEventListener("change", ({ detail: key }) => (onPhoto() && queue.keys.includes(key) ? queue.moveTo(queue.keys.indexOf(key)) : openSheet()));
watchProgress(() => (begun ? note("Every photo's raters are now compared. Change a filter to sort again.") : attempt(reload)));
attempt(() => reload().then(() => sheet.drawn).then(listChoices));
