// The bar that chooses and orders the queue.

import { desk, get } from "./api.js";
import { $, h } from "./dom.js";
import { attempt } from "./notices.js";
import { queue } from "./queue.js";
import { capital, count, spaced } from "./words.js";

const MILLISECONDS_TO_TYPE = 250;
const form = $("filters");
const option = (value, label) => h("option", { value }, label);
let typing;

export const reload = () => queue.load(Object.fromEntries(new FormData(form)));

export function showEverything() {
  form.reset();
  form.elements.show.value = "all";
  return reload();
}

// After the first sheet is up, as this reads every row.
export async function listChoices() {
  for (const [name, counts] of Object.entries(await get("facets"))) {
    const select = form.elements[name];
    select.append(...Object.entries(counts).map(([value, photos]) => option(value, `${capital(spaced(value))} (${count(photos)})`)));
    select.closest("label").hidden = select.length < 2;
  }
}

form.elements.sort.append(option("", desk.first), option("name", "Name"), ...desk.measures.map(column => option(column, spaced(column))));
form.elements.measure.append(...desk.measures.map(column => option(column, spaced(column))));
$("range").hidden = !desk.measures.length;
form.addEventListener("submit", event => event.preventDefault());
form.addEventListener("input", ({ target }) => {
  clearTimeout(typing);
  typing = setTimeout(() => attempt(reload), target.matches("select, [type=checkbox]") ? 0 : MILLISECONDS_TO_TYPE);
});
