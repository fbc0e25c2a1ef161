// One photo's outline while it is being edited, with undo.

import { desk } from "./api.js";
import { nested } from "./rings.js";

const NOTHING = { rings: desk.structures.map(() => []), graded: desk.structures.map(() => true), origin: null };

export class Draft extends EventTarget {
  #past = [];
  #future = [];

  // `after` is the last decision that the person had seen when they began.
  constructor({ outline, after }) {
    super();
    this.outline = this.settled = outline ?? NOTHING;
    this.after = after;
  }

  get steps() { return this.#past.length; }
  get edited() { return this.#past.length > 0; }
  get empty() { return this.outline.rings.every(rings => !rings.length); }

  // With `lasting` false it is a drag in progress, which the next one replaces.
  change(changes, lasting = true) {
    this.outline = { ...this.settled, ...changes };
    if (lasting) {
      this.#past.push(this.settled);
      this.#future = [];
      this.settled = this.outline;
    }
    this.#announce();
  }

  setRings(structure, rings, lasting = true) {
    const all = this.settled.rings.with(structure, rings);
    this.change({ rings: desk.nested ? nested(all) : all, graded: this.settled.graded.with(structure, true) }, lasting);
  }

  // The same shape in tidier rings, which is no step to undo.
  retrace(structure, rings) {
    this.outline = this.settled = { ...this.settled, rings: this.settled.rings.with(structure, rings) };
    this.#announce();
  }

  undo() { return this.#step(this.#past, this.#future); }
  redo() { return this.#step(this.#future, this.#past); }

  #step(from, to) {
    if (!from.length) return false;
    to.push(this.settled);
    this.outline = this.settled = from.pop();
    this.#announce();
    return true;
  }

  #announce() { this.dispatchEvent(new Event("change")); }
}
