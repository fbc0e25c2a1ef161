// One photo on the page: the large view, which fetches detail as it is zoomed, and the whole picture beside it.

import { address } from "./api.js";
import { $ } from "./dom.js";
import { drawOutline, drawRaters } from "./layers.js";
import { Viewer, shape } from "/viewer/viewer.js";

const MILLISECONDS_TO_SETTLE = 150;

const whole = ({ width, height }) => [0, 0, width, height];
const wholeAddress = card => address("picture", { key: card.key, version: card.version });
const partAddress = (card, box) => address("picture", { key: card.key, version: card.version, box });

// A square of whole pixels round a box, with room for a wide screen.
function around([x, y, width, height]) {
  const side = Math.ceil(1.5 * Math.max(width, height));
  return [Math.floor(x + (width - side) / 2), Math.floor(y + (height - side) / 2), side, side];
}

async function loaded(src) {
  const image = Object.assign(new Image(), { src });
  await image.decode();
  return image;
}

// Resolves once the card's pictures can be shown at once. The card holds on to them.
export async function withPictures(card) {
  if (card.unseen) return card;
  const sources = [wholeAddress(card), ...(card.reduced && card.focus ? [partAddress(card, around(card.focus))] : [])];
  return { ...card, images: await Promise.all(sources.map(loaded)) };
}

export class Stage {
  #settling;

  constructor() {
    this.viewer = new Viewer($("stage"), { keys: false, label: "The photo and its outlines" });
    this.map = new Viewer($("map"), { movable: false, label: "The whole picture" });
    this.viewer.element.addEventListener("view", () => this.#moved());
    this.map.svg.addEventListener("pointerdown", event => this.#centre(this.map.point(event)));
    this.map.svg.addEventListener("pointermove", event => event.buttons && this.#centre(this.map.point(event)));
  }

  show(card) {
    this.card = card;
    for (const viewer of [this.viewer, this.map]) viewer.clear();
    $("unseen").textContent = card.unseen ?? "";
    if (card.unseen) return;
    for (const viewer of [this.viewer, this.map]) viewer.picture("whole", wholeAddress(card), whole(card));
    this.map.element.style.aspectRatio = Math.max(card.width / card.height, 1);
    this.map.fit(whole(card));
    drawRaters(this.viewer, card.raters);
    this.frame(card.focus);
    if (card.reduced && card.focus) this.viewer.picture("detail", partAddress(card, around(card.focus)), around(card.focus));
  }

  draw(outline, chosen) {
    drawOutline(this.map, outline);
    drawOutline(this.viewer, outline)[chosen]?.classList.add("chosen");
  }

  frame(focus) {
    this.focus = focus ?? whole(this.card);
    this.viewer.fit(this.focus);
  }

  toggleWhole() {
    this.viewer.fit(this.viewer.box[2] === this.card.width ? this.focus : whole(this.card));
  }

  pan(across, down) {
    this.viewer.panBy(...[across, down].map(steps => (steps * this.viewer.box[3]) / 16));
  }

  #centre([x, y]) {
    const [left, top, width, height] = this.viewer.box;
    this.viewer.panBy(x - left - width / 2, y - top - height / 2);
  }

  #moved() {
    const [x, y, width, height] = this.viewer.box;
    this.map.overlay.replaceChildren();
    if (width < this.card.width) shape(this.map.overlay, "rect", { x, y, width, height, class: "window" });
    clearTimeout(this.#settling);
    if (this.card.reduced) this.#settling = setTimeout(() => this.#sharpen(), MILLISECONDS_TO_SETTLE);
  }

  async #sharpen() {
    const { card } = this, box = around(this.viewer.box), src = partAddress(card, box);
    if (card.unseen || box[2] > Math.max(card.width, card.height)) return;
    // Without its detail the photo is still there, and the header tells of a server that has gone.
    const arrived = await loaded(src).catch(() => null);
    if (arrived && card === this.card && String(box) === String(around(this.viewer.box))) this.viewer.picture("detail", src, box);
  }
}
