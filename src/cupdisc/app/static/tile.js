// A small picture of one photo with its outlines, for the sheet and for a patient's other photos.

import { desk } from "./api.js";
import { fill, h } from "./dom.js";
import { drawOutline, drawRaters } from "./layers.js";
import { queue } from "./queue.js";
import { capital, figure, headline, stateOf } from "./words.js";
import { Viewer } from "/viewer/viewer.js";

export const badge = state => state && h("span", { class: `badge ${state}` }, state === "ok" ? "OK" : capital(state));

// Resolves with what is now shown in `element`, or with null if it could not be fetched.
export async function showTile(element, key, caption) {
  const picture = h("span", { class: "picture" });
  const tile = await queue.tile(key).catch(error => void fill(element, h("span", { class: "picture unseen" }, error.message)));
  if (!tile) return null;
  if (tile.unseen) {
    fill(picture, tile.unseen).classList.add("unseen");
  } else {
    const viewer = new Viewer(picture, { movable: false, label: "" });
    viewer.picture("tile", tile.picture, tile.box);
    drawRaters(viewer, tile.raters);
    drawOutline(viewer, tile.outline);
    viewer.fit(tile.box);
  }
  const state = stateOf(tile);
  const value = tile.values[desk.quantities[0]] != null && headline(tile.values);
  const dispute = tile.dispute != null && h("span", { class: "badge dispute" }, `Dispute ${figure(tile.dispute)}`);
  element.title = [tile.name, tile.reason].filter(Boolean).join("\n");
  element.dataset.state = state;
  fill(element, picture, state ? state !== "ok" && badge(state) : dispute,
    h("span", { class: "caption" }, h("span", {}, caption(tile)), value && h("b", {}, value)));
  return tile;
}
