// Pictures and outlines in one SVG, with zoom, pan and layers. Boxes are [x, y, width, height] in the caller's units.

// Okabe and Ito's palette, which colour-blind readers can tell apart. The charts use it in the same order.
const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#f0e442"];
const MOST_ZOOM = 40, LEAST_ZOOM = 0.05;
const PANS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const ZOOMS = { "+": 1.5, "=": 1.5, "-": 1 / 1.5 };

export function colourOf(index) {
  const round = Math.floor(index / COLOURS.length);
  return { colour: COLOURS[index % COLOURS.length], dash: round ? `${2 * round} 3` : "" };
}

export function pathOf(rings) {
  return rings.filter(ring => ring.length).map(ring => `M${ring.join(" ")}Z`).join("");
}

export function shape(parent, name, attributes = {}) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  return parent.appendChild(element);
}

export class Viewer {
  #home = [0, 0, 1, 1];
  #box = this.#home;
  #pointers = new Map();
  #movable;

  // One that is not `movable` lets the page scroll. `leastZoom` is relative to the box last given to `fit`.
  constructor(element, { label = "The picture and its outlines", keys = true, movable = true, leastZoom = LEAST_ZOOM } = {}) {
    Object.assign(this, { element, leastZoom });
    element.classList.add("viewer");
    this.svg = shape(element, "svg", { role: "img", "aria-label": label });
    [this.pictures, this.layers, this.overlay] = ["pictures", "layers", "overlay"].map(name => shape(this.svg, "g", { class: name }));
    this.movable = movable;
    // On the element around the SVG, so that the caller's own listeners come first and may prevent these.
    const on = (type, listener) => element.addEventListener(type, event => {
      if (this.movable && !event.defaultPrevented && this.svg.contains(event.target)) listener(event);
    }, { passive: false });
    on("wheel", event => {
      event.preventDefault();
      this.zoomBy(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), this.point(event));
    });
    on("pointerdown", event => {
      if (event.button > 1) return;
      this.svg.setPointerCapture(event.pointerId);
      this.#pointers.set(event.pointerId, event);
    });
    on("pointermove", event => this.#drag(event));
    for (const type of ["pointerup", "pointercancel"]) element.addEventListener(type, event => this.#pointers.delete(event.pointerId));
    if (keys) on("keydown", event => this.#press(event));
  }

  get movable() { return this.#movable; }

  set movable(movable) {
    this.#movable = movable;
    this.element.classList.toggle("movable", movable);
    this.svg.setAttribute("tabindex", movable ? 0 : -1);
  }

  get box() { return [...this.#box]; }

  get zoom() { return this.#home[2] / this.#box[2]; }

  // The caller's units in one pixel of the screen.
  get unit() { return 1 / this.svg.getScreenCTM().a; }

  point({ clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(this.svg.getScreenCTM().inverse());
    return [x, y];
  }

  picture(key, href, [x, y, width, height]) {
    return this.#keyed(this.pictures, key, "image", { href, x, y, width, height, preserveAspectRatio: "none" });
  }

  // `d` is a path, or several. A `band` is filled, and any other layer is a line.
  layer(key, { d, colour = "#fff", dash = "", band = false, on = true }) {
    const group = this.#keyed(this.layers, key, "g", { class: band ? "band" : "line", color: colour, "stroke-dasharray": dash || "none" });
    if (!band) shape(group, "path", { d: [d].flat().join(""), class: "casing" });
    for (const path of [d].flat()) shape(group, "path", { d: path });
    this.toggle(key, on);
    return group;
  }

  toggle(key, on) {
    this.#find(this.layers, key)?.classList.toggle("off", !on);
  }

  clear() {
    for (const group of [this.pictures, this.layers, this.overlay]) group.replaceChildren();
  }

  fit(box) {
    this.#home = box;
    this.reset();
  }

  reset() {
    this.#show(this.#home);
  }

  // The point `at` stays where it is on the screen.
  zoomBy(factor, at) {
    const [x, y, width, height] = this.#box, [atX, atY] = at ?? [x + width / 2, y + height / 2];
    const zoom = Math.min(Math.max(this.zoom * factor, this.leastZoom), MOST_ZOOM), scale = this.zoom / zoom;
    if (zoom === 1) this.reset();
    else this.#show([atX + (x - atX) * scale, atY + (y - atY) * scale, width * scale, height * scale]);
  }

  panBy(across, down) {
    const [x, y, width, height] = this.#box;
    this.#show([x + across, y + down, width, height]);
  }

  #show(box) {
    this.#box = box;
    this.svg.setAttribute("viewBox", box.join(" "));
    this.element.dispatchEvent(new Event("view"));
  }

  #find(parent, key) {
    return [...parent.children].find(child => child.dataset.layer === key);
  }

  #keyed(parent, key, name, attributes) {
    const earlier = this.#find(parent, key), element = shape(parent, name, { "data-layer": key, ...attributes });
    earlier?.replaceWith(element);
    return element;
  }

  #drag(event) {
    const last = this.#pointers.get(event.pointerId);
    if (!last) return;
    this.#pointers.set(event.pointerId, event);
    const other = [...this.#pointers.values()].find(pointer => pointer !== event);
    const apart = one => Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY) || 1;
    if (other) this.zoomBy(apart(event) / apart(last), this.point(other));
    else this.panBy((last.clientX - event.clientX) * this.unit, (last.clientY - event.clientY) * this.unit);
  }

  #press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key in PANS) this.panBy(...PANS[event.key].map(step => step * this.#box[2] / 10));
    else if (event.key in ZOOMS) this.zoomBy(ZOOMS[event.key]);
    else if (event.key === "0") this.reset();
    else return;
    event.preventDefault();
  }
}
