// The contact sheet: as many photos as fit the window, to pass many at once.

import { desk } from "./api.js";
import { askReason, decide } from "./decisions.js";
import { $, button, fill, h } from "./dom.js";
import { showEverything } from "./filters.js";
import { attempt } from "./notices.js";
import { queue } from "./queue.js";
import { showTile } from "./tile.js";
import { count, lastPart } from "./words.js";

const SIZES = [110, 140, 175, 230, 310], CAPTION_PIXELS = 26;

const isOpen = ({ decision }) => !decision || (decision.outdated && decision.verdict === "accepted");

export class Sheet {
  #size = 2;
  #tiles = new Map(); // By key, those of this page that are on the screen.
  #held = new Set();
  #first = 0;
  #places = 0;

  constructor(open) {
    this.open = open;
    new ResizeObserver(() => !$("sheet").hidden && this.#places && this.#layOut() !== this.#places && this.show()).observe($("grid"));
    $("pass").hidden = desk.mode !== "review";
  }

  show() {
    this.#places = this.#layOut();
    this.#first = queue.position - (queue.position % this.#places);
    const keys = queue.keys.slice(this.#first, this.#first + this.#places), tiles = (this.#tiles = new Map());
    const elements = keys.map((key, index) => this.#element(key, this.#first + index));
    const typing = $("filters").contains(document.activeElement);
    fill($("grid"), elements, !keys.length && h("div", { class: "nothing" },
      h("p", {}, "No photo is left under these filters."), button("Show every photo", null, () => attempt(showEverything))));
    $("page").textContent = keys.length ? `${count(this.#first + 1)}–${count(this.#first + keys.length)} of ${count(queue.keys.length)}` : "";
    this.#point(!typing);
    this.#offer();
    this.drawn = Promise.all(keys.map((key, index) => this.#draw(elements[index], key, tiles))).then(() => {
      if (tiles === this.#tiles && !$("sheet").hidden) queue.prepare("tile", queue.keys.slice(this.#first + keys.length).slice(0, keys.length));
    });
  }

  move(across, down = 0) {
    queue.moveTo(queue.position + across + down * this.columns);
    if (queue.position >= this.#first && queue.position < this.#first + this.#places) this.#point();
    else this.show();
  }

  turn(pages) {
    const first = this.#first + pages * this.#places;
    if (first < queue.keys.length) queue.moveTo(first);
    this.show();
  }

  resize(steps) {
    this.#size = Math.min(Math.max(this.#size + steps, 0), SIZES.length - 1);
    this.show();
  }

  hold(key = queue.key) {
    if (!this.#held.delete(key)) this.#held.add(key);
    $("grid").children[queue.keys.indexOf(key) - this.#first]?.classList.toggle("held", this.#held.has(key));
    this.#offer();
  }

  async accept() {
    const tile = this.#tiles.get(queue.key);
    // A person's correction is not the model's to replace, and no outline is accepted unseen.
    if (tile?.decision?.verdict === "corrected" || (tile?.unseen && tile.status !== "refused")) this.move(1);
    else await this.#decideOne({ verdict: "accepted" });
  }

  async setAside() {
    const reason = this.#tiles.has(queue.key) && (await askReason());
    if (reason) await this.#decideOne({ verdict: desk.aside, reason });
  }

  async pass() {
    const proposals = this.#passing().map(({ key, after, seen }) => ({ key, after, seen, verdict: "accepted" }));
    const complete = this.#tiles.size === $("grid").children.length;
    if (!proposals.length) return;
    const saved = await decide(proposals, () => this.pass());
    this.turn(Number(complete && saved.length === proposals.length));
  }

  async #decideOne(proposal) {
    const tile = this.#tiles.get(queue.key);
    if (!tile) return;
    const element = $("grid").children[queue.position - this.#first];
    const saved = await decide([{ key: tile.key, after: tile.after, seen: tile.seen, ...proposal }]);
    this.#tiles.delete(tile.key);
    this.#draw(element, tile.key, this.#tiles);
    if (saved.length) this.move(1);
  }

  // Only what has been seen, and is neither held back nor decided.
  #passing() {
    return [...this.#tiles.values()].filter(tile => isOpen(tile) && !tile.unseen && !this.#held.has(tile.key));
  }

  #offer() {
    const photos = this.#passing().length;
    $("pass").disabled = !photos;
    $("pass").firstChild.textContent = photos ? `Accept these ${photos}` : "Accept these";
  }

  #element(key, position) {
    const onclick = event => {
      queue.moveTo(position);
      if (event.shiftKey && desk.mode === "review") this.hold(key);
      else this.open();
      this.#point();
    };
    return h("button", { type: "button", class: this.#held.has(key) ? "tile held" : "tile", tabindex: -1, onclick }, h("span", { class: "picture" }));
  }

  async #draw(element, key, tiles) {
    const tile = await showTile(element, key, ({ name }) => lastPart(name));
    if (tile) tiles.set(key, tile);
    this.#offer();
  }

  #point(focus = true) {
    [...$("grid").children].forEach((element, index) => {
      const current = this.#first + index === queue.position && queue.keys.length > 0;
      element.classList.toggle("current", current);
      element.tabIndex = current ? 0 : -1;
      if (current && focus) element.focus();
    });
  }

  #layOut() {
    const { clientWidth, clientHeight } = $("grid"), rows = Math.max(Math.round(clientHeight / (SIZES[this.#size] + CAPTION_PIXELS)), 1);
    this.columns = Math.max(Math.round(clientWidth / (clientHeight / rows - CAPTION_PIXELS)), 1);
    $("grid").style.gridTemplate = `repeat(${rows}, minmax(0, 1fr)) / repeat(${this.columns}, minmax(0, 1fr))`;
    return rows * this.columns;
  }
}
