// What stands beside the photo: who it is, its measures, its structures, the raters and its history.

import { desk } from "./api.js";
import { $, button, fill, h, refill, styled } from "./dom.js";
import { raterStyle, structureColour } from "./layers.js";
import { badge, showTile } from "./tile.js";
import { about, capital, figure, headline, lastPart, plural, quantity, spaced, stateOf, told, when } from "./words.js";

const swatch = colour => styled(h("i", { class: "swatch" }), { color: colour });

export function showFacts(card) {
  const { decision } = card;
  fill($("facts"),
    h("h1", { title: card.name }, lastPart(card.name)),
    h("p", { class: "soft" }, capital(about(card))),
    h("p", { class: "standing" }, badge(stateOf(card)), decision && h("span", { class: "soft" }, `${decision.rater}, ${when(decision.time)}`)),
    card.reason && h("p", { class: "reason" }, card.reason));
}

// `values` are of the outline as it is now. The model's interval is only of its own.
export function showValues(card, values, edited) {
  fill($("values"), desk.quantities.map(name => {
    const interval = !edited && card.intervals[name], model = card.model[name];
    const aside = interval ? interval.map(end => quantity(name, end)).join(" to ") : model != null && `model ${quantity(name, model)}`;
    return h("div", { class: "value" },
      h("span", { class: "label" }, desk.labels[name].words),
      h("output", {}, quantity(name, values[name])), aside && h("span", { class: "soft" }, aside),
      desk.most && scale(values[name], interval, card.raters.map(rater => rater.values[name])));
  }));
  const measures = edited ? [] : Object.entries(card.measures);
  fill($("measures"), measures.map(([name, value]) => [h("dt", {}, spaced(name)), h("dd", {}, figure(value))])).parentElement.hidden = !measures.length;
}

function scale(value, interval, others) {
  const at = number => `${(100 * number) / desk.most}%`;
  return h("div", { class: "scale" },
    interval && styled(h("i", { class: "interval" }), { left: at(interval[0]), width: at(interval[1] - interval[0]) }),
    others.map((other, index) => other != null && styled(h("i", { class: "other" }), { left: at(other), color: raterStyle(index).colour })),
    value != null && styled(h("i", { class: "now" }), { left: at(value) }));
}

export function showStructures({ rings, graded }, editor) {
  refill($("structures"), desk.structures.map((name, index) => {
    const pieces = rings[index].filter(ring => !ring.hole).length;
    const state = !graded[index] ? "ungradable" : pieces > 1 ? plural(pieces, "piece") : pieces ? "" : desk.required && !rings[0].length ? "to draw" : "absent";
    const label = [swatch(structureColour(index)), h("span", {}, capital(name)), h("span", { class: "soft" }, state)];
    return button(label, index < 9 && String(index + 1), () => editor.choose(index), { "aria-pressed": String(index === editor.structure) });
  }));
}

// `peek` is given the rater to show alone, or null.
export function showRaters(raters, pick, peek) {
  $("raters").parentElement.hidden = !raters.length;
  fill($("raters"), raters.map(({ name, outline, values }, index) => {
    const label = [swatch(raterStyle(index).colour), h("span", {}, name), h("b", {}, !outline ? "ungradable" : outline.rings.flat().length ? headline(values) : "nothing")];
    const [show, hide] = [() => peek(index), () => peek(null)];
    return button(label, null, () => pick(index), { disabled: !outline, onpointerenter: show, onpointerleave: hide, onfocus: show, onblur: hide });
  }));
}

export function markPicked(raters, origin) {
  [...$("raters").children].forEach((row, index) => row.setAttribute("aria-pressed", String(raters[index].outline?.origin === origin)));
}

export function showHistory({ history }, restore) {
  $("history").parentElement.hidden = !history.length;
  fill($("history"), history.map((decision, index) => h("li", {},
    h("span", {}, told(decision), h("small", { class: "soft" }, `${decision.rater}, ${when(decision.time)}`)),
    decision.verdict !== "withdrawn" && button(index ? "Restore" : "Withdraw", null, () => restore(index ? decision.id : null), { class: "quiet" }))));
}

export function showRelated({ related }, open) {
  $("related").parentElement.hidden = !related.length;
  fill($("related"), related.map(key => {
    const element = h("button", { type: "button", class: "tile", onclick: () => open(key) }, h("span", { class: "picture" }));
    showTile(element, key, ({ eye, visit, name }) => [capital(eye), visit].filter(Boolean).join(" · ") || lastPart(name));
    return element;
  }));
}
