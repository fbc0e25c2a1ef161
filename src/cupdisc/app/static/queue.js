// The photos that the filters let through, in order. A decision does not move them, so nothing jumps under the hand.

import { get } from "./api.js";
import { withPictures } from "./stage.js";

const MOST_KEPT = { tile: 400, card: 8 };
const SECONDS_FRESH = 60;

// It fires "change" when it holds other photos, with the key that it was at.
class Queue extends EventTarget {
  keys = [];
  position = 0;
  #kept = { tile: new Map(), card: new Map() };
  #asked = 0;

  get key() { return this.keys[this.position]; }

  async load(filters) {
    const asked = ++this.#asked, { keys } = await get("queue", filters);
    if (asked !== this.#asked) return;
    const before = this.key;
    Object.assign(this, { keys, position: 0 });
    this.#kept.tile.clear();
    this.dispatchEvent(new CustomEvent("change", { detail: before }));
  }

  moveTo(position) {
    this.position = Math.min(Math.max(position, 0), Math.max(this.keys.length - 1, 0));
  }

  tile(key) { return this.#fetch("tile", key, () => get("tile", { key })); }
  card(key) { return this.#fetch("card", key, () => get("card", { key }).then(withPictures)); }

  // One after another, so that the next is ready first. A failure shows when its photo is opened.
  async prepare(kind, keys) {
    for (const key of keys) await this[kind](key).catch(() => null);
  }

  forget(key) {
    for (const kept of Object.values(this.#kept)) kept.delete(key);
  }

  #fetch(kind, key, ask) {
    const kept = this.#kept[kind], known = kept.get(key);
    const entry = known && Date.now() - known.time < 1000 * SECONDS_FRESH ? known : { time: Date.now(), answer: ask() };
    entry.answer.catch(() => kept.delete(key));
    kept.delete(key);
    kept.set(key, entry);
    if (kept.size > MOST_KEPT[kind]) kept.delete(kept.keys().next().value);
    return entry.answer;
  }
}

export const queue = new Queue();
