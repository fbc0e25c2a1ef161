// Reshaping and drawing a draft's outlines on a viewer, by pointer and by keys.

import { desk } from "./api.js";
import * as geometry from "./rings.js";
import { shape } from "/viewer/viewer.js";

const GRAB_PIXELS = 14, LEAST_PIXELS = 6, STEP_PIXELS = 2, MOST_DOTS = 32;
const REACHES = [0.04, 0.07, 0.11, 0.17, 0.25, 0.35, 0.5];

// It fires "change" when the tool or the chosen structure does, and "drawn" and "point" with a detail.
export class Editor extends EventTarget {
  tool = "reshape";
  structure = 0;
  #pen = "freehand"; // The drawing tool last used.
  #piece = 0;
  #hour = null; // Where on the clock the keys hold the ring. Null holds all of it.
  #reach = 4;
  #drag = null;
  #pointer = null;

  constructor(viewer) {
    super();
    this.viewer = viewer;
    const on = (type, listener) => viewer.svg.addEventListener(type, listener);
    on("pointerdown", event => this.#press(event));
    on("pointermove", event => this.#move(event));
    on("pointerup", event => this.#release(event));
    on("pointercancel", () => this.#abandon());
    on("pointerleave", () => {
      this.#pointer = null;
      this.#mark();
    });
    viewer.element.addEventListener("view", () => this.#mark());
  }

  open(draft, tool) {
    this.draft = draft;
    this.#drag = null;
    this.choose(draft.empty ? 0 : desk.nested ? desk.structures.length - 1 : this.structure);
    this.use(tool ?? (draft.empty ? this.#pen : "reshape"));
  }

  use(tool) {
    this.tool = this.viewer.element.dataset.tool = tool;
    if (tool === "freehand" || tool === "ellipse") this.#pen = tool;
    this.#changed();
  }

  choose(structure) {
    [this.structure, this.#piece, this.#hour] = [structure, 0, null];
    this.#changed();
  }

  // Where the pointer is, or else the middle of the view.
  get place() {
    const [x, y, width, height] = this.viewer.box;
    return this.#pointer ?? [x + width / 2, y + height / 2];
  }

  get #rings() { return this.draft.settled.rings[this.structure]; }
  get #ring() { return this.#rings[this.#piece] ?? this.#rings[(this.#piece = 0)]; }

  widen(steps) {
    this.#reach = Math.min(Math.max(this.#reach + steps, 0), REACHES.length - 1);
    this.#mark();
  }

  nextPiece() {
    this.#piece += 1;
    this.use("reshape");
  }

  // Round the clock from 12, and then off it again.
  turn(hours) {
    const next = this.#hour === null ? (hours > 0 ? 0 : 11) : this.#hour + hours;
    this.#hour = next >= 0 && next < 12 ? next : null;
    this.#mark();
  }

  push(steps) {
    if (!this.#ring) return;
    const { points, weights } = this.#heldByKeys();
    this.#replace(geometry.grown(points, steps * STEP_PIXELS * this.viewer.unit, weights));
  }

  slide(...steps) {
    if (this.#ring) this.#replace(geometry.moved(this.#ring.points, steps.map(step => step * STEP_PIXELS * this.viewer.unit)));
  }

  addCircle() {
    const outer = desk.nested && this.draft.settled.rings[this.structure - 1]?.[0], box = outer && geometry.bounds(outer.points);
    const radius = box ? box.height / 4 : this.viewer.box[3] / (desk.solid ? 5 : 12);
    this.#add(geometry.ellipse(box ? box.centre : this.place, radius, radius), false);
  }

  remove() {
    if (this.#ring) this.draft.setRings(this.structure, this.#rings.toSpliced(this.#piece, 1));
    this.#mark();
  }

  #replace(points, lasting = true) {
    this.draft.setRings(this.structure, this.#rings.with(this.#piece, { ...this.#ring, points }), lasting);
    if (lasting) this.#mark();
  }

  #add(points, hole) {
    const structure = this.structure, kept = desk.solid && !hole ? [] : this.#rings;
    this.draft.setRings(structure, [...kept, { points, hole }]);
    this.#piece = kept.length;
    this.dispatchEvent(new CustomEvent("drawn", { detail: structure }));
  }

  // After a stroke, a structure of one piece is done: on to the next that is still to draw.
  #carryOn() {
    const next = this.draft.settled.rings.findIndex(rings => !rings.length);
    if (desk.solid && next > this.structure) this.choose(next);
    else if (desk.solid) this.use("reshape");
  }

  #held(ring, indexOf) {
    const points = geometry.evenlySpaced(ring.points), index = indexOf(points);
    return { points, index, weights: geometry.falloff(points, index, REACHES[this.#reach]) };
  }

  #heldByKeys() {
    return this.#hour === null ? { points: this.#ring.points } : this.#held(this.#ring, points => geometry.indexAtHour(points, this.#hour));
  }

  // The ring within reach of a place. Where two run together, the chosen structure's.
  #grabbed(place) {
    const near = this.draft.settled.rings.flatMap((rings, structure) => rings.map((ring, piece) => {
      const pixels = geometry.apart(geometry.nearestOn(ring.points, place), place) / this.viewer.unit;
      return { ring, structure, piece, pixels: pixels - 3 * (structure === this.structure) };
    }));
    const [best] = near.filter(one => one.pixels < GRAB_PIXELS).sort((a, b) => a.pixels - b.pixels);
    return best && { ...best, ...this.#held(best.ring, points => geometry.nearestIndex(points, place)) };
  }

  #press(event) {
    if (event.button || !event.isPrimary || !this.draft) return;
    const from = this.viewer.point(event), grabbed = this.tool === "reshape" && this.#grabbed(from);
    this.#drag = { from, event, grabbed, stroke: [from] };
    if (grabbed) {
      this.choose(grabbed.structure);
      this.#piece = grabbed.piece;
    } else if (this.tool === "reshape" || this.tool === "model") return; // The viewer pans.
    event.preventDefault();
    this.viewer.svg.setPointerCapture(event.pointerId);
  }

  #move(event) {
    const drag = this.#drag, place = (this.#pointer = this.viewer.point(event));
    if (!drag) return this.#mark();
    if (drag.grabbed) {
      const shift = [place[0] - drag.from[0], place[1] - drag.from[1]], whole = drag.event.shiftKey;
      drag.points = whole ? geometry.moved(drag.grabbed.ring.points, shift) : geometry.moved(drag.grabbed.points, shift, drag.grabbed.weights);
      this.#replace(drag.points, false);
      this.#show(whole ? {} : { ...drag.grabbed, points: geometry.moved(drag.grabbed.points, shift, drag.grabbed.weights) });
    } else if (this.tool === "ellipse") {
      const { centre, width, height } = geometry.bounds([drag.from, place]);
      this.#trace((drag.stroke = geometry.ellipse(centre, width / 2, height / 2)));
    } else if (this.tool === "freehand" || this.tool === "erase") {
      drag.stroke.push(place);
      this.#trace(drag.stroke);
    }
  }

  #release(event) {
    const drag = this.#drag;
    if (!drag) return;
    this.#drag = null;
    const { width, height } = geometry.bounds(drag.stroke);
    const still = Math.hypot(event.clientX - drag.event.clientX, event.clientY - drag.event.clientY) < LEAST_PIXELS;
    if (drag.points) this.#replace(drag.points);
    else if (this.tool === "model" && still) this.dispatchEvent(new CustomEvent("point", { detail: drag.from }));
    else if (Math.min(width, height) > LEAST_PIXELS * this.viewer.unit) {
      this.#add(geometry.smoothed(drag.stroke), this.tool === "erase");
      this.#carryOn();
    }
    this.#mark();
  }

  #abandon() {
    this.#drag = null;
    this.draft?.change({}, false);
  }

  #changed() {
    this.#mark();
    this.dispatchEvent(new Event("change"));
  }

  // Show what a drag or a key would move.
  #mark() {
    if (!this.draft || this.#drag) return;
    const grabbed = this.tool === "reshape" && this.#pointer && this.#grabbed(this.#pointer);
    this.viewer.element.classList.toggle("grabbing", Boolean(grabbed));
    const byKeys = this.#ring && (this.#hour !== null || (this.#rings.length > 1 && this.tool === "reshape"));
    this.#show(grabbed || (byKeys ? this.#heldByKeys() : {}));
  }

  #show({ points = [], weights, index = null }) {
    const { overlay, unit } = this.viewer;
    const stride = Math.ceil(points.length / MOST_DOTS);
    overlay.replaceChildren();
    points.forEach(([cx, cy], at) => {
      const weight = weights?.[at] ?? 0.3;
      if (weight && (at - index) % stride === 0) shape(overlay, "circle", { cx, cy, r: (1.6 + 2 * weight) * unit, class: "follower" });
    });
    if (index !== null) shape(overlay, "circle", { cx: points[index][0], cy: points[index][1], r: 6.5 * unit, class: "handle" });
  }

  #trace(points) {
    this.viewer.overlay.replaceChildren();
    shape(this.viewer.overlay, "polygon", { points: points.join(" "), class: "stroke" });
  }
}
