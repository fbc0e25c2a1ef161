// One photo at a time: opening it, editing its outline and deciding.

import { desk, post } from "./api.js";
import { askReason, decide } from "./decisions.js";
import { $ } from "./dom.js";
import { Draft } from "./draft.js";
import { Editor } from "./editor.js";
import { attempt, note } from "./notices.js";
import * as panel from "./panel.js";
import { queue } from "./queue.js";
import { Stage } from "./stage.js";
import { count, plural } from "./words.js";

const HINTS = {
  reshape: () => "Drag an outline to reshape it. Shift-drag moves it whole.",
  freehand: name => `Draw round the ${name}.`,
  ellipse: name => `Drag across the ${name}, from corner to corner.`,
  erase: name => `Draw round what to take out of the ${name}.`,
  model: () => `Click the ${desk.structures[0]}, and the model reads it there.`,
};

export class Photo {
  drafts = new Map(); // By key, the edits that are not saved yet.
  card = null; // Null while another is on its way, so that no key decides a photo unseen.
  #wanted;
  #measuring = false;

  constructor(finish) {
    this.finish = finish;
    this.stage = new Stage();
    this.editor = new Editor(this.stage.viewer);
    this.editor.addEventListener("change", () => this.#draw());
    this.editor.addEventListener("point", ({ detail }) => attempt(() => this.askModel(detail)));
    this.editor.addEventListener("drawn", ({ detail }) => attempt(() => this.#tidy(detail)));
    document.addEventListener("yielded", ({ detail }) => {
      this.#keep(detail, null);
      if (detail === this.card?.key) attempt(() => this.show(detail));
    });
    addEventListener("beforeunload", event => this.drafts.size && event.preventDefault());
  }

  // A photo from outside the queue, such as the fellow eye, leaves the place in it alone.
  async show(key = queue.key) {
    [this.card, this.editor.draft, this.#wanted] = [null, null, key];
    $("photo").setAttribute("aria-busy", "true");
    const card = await queue.card(key);
    if (key !== this.#wanted || this.card) return;
    const draft = (this.draft = this.drafts.get(key) ?? this.#newDraft(card));
    this.card = card;
    this.stage.show(card);
    panel.showFacts(card);
    panel.showRaters(card.raters, index => this.pick(index), index => this.#peek(index));
    panel.showHistory(card, id => attempt(() => this.#decide({ verdict: "restored", restores: id }, false)));
    panel.showRelated(card, other => attempt(() => this.show(other)));
    const missed = draft.empty && desk.mode === "review" && desk.model && desk.required;
    if (!card.unseen) this.editor.open(draft, missed ? "model" : null);
    this.#changed();
    $("position").textContent = key === queue.key ? `${count(queue.position + 1)} of ${count(queue.keys.length)}` : "Outside the queue";
    $("photo").setAttribute("aria-busy", "false");
    queue.prepare("card", queue.keys.slice(queue.position + 1, queue.position + 3));
  }

  step(photos) {
    if (this.#wanted === queue.key) queue.moveTo(queue.position + photos);
    return this.show();
  }

  // Whether what is shown is already decided.
  get #stands() {
    const { decision } = this.card;
    return !this.draft.edited && decision && !decision.outdated && decision.verdict !== desk.aside;
  }

  // Accept what is shown, or save it if it is the person's own.
  confirm() {
    const { card, draft } = this, { outline } = draft;
    const drawn = desk.mode !== "review" || draft.edited || card.decision?.verdict === "corrected";
    if (this.#stands) return this.#next();
    if (card.unseen && card.status !== "refused") return note("A photo that cannot be shown can only be set aside.");
    return this.#decide(drawn ? { verdict: "outlined", outline } : { verdict: "accepted" });
  }

  async setAside() {
    const reason = await askReason();
    if (reason) await this.#decide({ verdict: desk.aside, reason });
  }

  // The chosen structure or, if that one cannot be done without, the first that can.
  get optional() { return Math.max(this.editor.structure, desk.required); }

  get mayLeaveOut() { return !this.card.unseen && this.draft.outline.rings.slice(0, desk.required).every(rings => rings.length); }

  markUngradable() {
    const { rings, graded } = this.draft.outline, lost = index => (desk.nested ? index >= this.optional : index === this.optional);
    this.draft.change({ rings: rings.map((own, index) => (lost(index) ? [] : own)), graded: graded.map((own, index) => own && !lost(index)) });
    return desk.required ? this.confirm() : undefined; // With other structures still to draw, the person saves when done.
  }

  // In a review the model reads where the person points. Otherwise it finds its own place first.
  async askModel(at) {
    const { draft } = this;
    note("The model is reading it…");
    const { outline, focus, refusal } = await post("start", { key: this.card.key, at });
    if (draft !== this.draft) return;
    note(refusal ?? "The model's outline. It is not saved yet.");
    if (refusal) return this.editor.use("model");
    draft.change(outline);
    this.stage.frame(focus);
    this.editor.open(draft, "reshape");
  }

  pick(index) {
    this.draft.change(this.card.raters[index].outline);
    this.editor.open(this.draft, "reshape");
  }

  pickNext() {
    const { raters } = this.card, now = raters.findIndex(rater => rater.outline?.origin === this.draft.outline.origin);
    const next = raters.findIndex((rater, index) => index > now && rater.outline);
    if (next >= 0) this.pick(next);
    else if (this.card.outline) this.draft.change(this.card.outline);
  }

  async #decide(proposal, onward = true) {
    const { card, draft } = this, { steps } = draft;
    const again = () => (this.card?.key === card.key ? this.#decide(proposal.outline ? { ...proposal, outline: this.draft.outline } : proposal, onward) : this.show(card.key));
    const saved = await decide([{ key: card.key, after: draft.after, seen: card.seen, ...proposal }], again);
    if (!saved.length) return;
    draft.after = saved[0].id;
    if (draft.steps !== steps) return; // It was edited further while the disk was slow.
    this.#keep(card.key, null);
    if (this.card === card) await (onward ? this.#next() : this.show(card.key));
  }

  #next() {
    return this.#wanted === queue.key && queue.position === queue.keys.length - 1 ? this.finish() : this.step(1);
  }

  #newDraft(card) {
    const draft = new Draft(card);
    draft.addEventListener("change", () => {
      this.#keep(card.key, draft.edited ? draft : null);
      this.#changed();
    });
    return draft;
  }

  #keep(key, draft) {
    if (draft) this.drafts.set(key, draft);
    else this.drafts.delete(key);
    Object.assign($("unsaved"), { hidden: !this.drafts.size, textContent: `${plural(this.drafts.size, "edit")} not saved` });
  }

  #changed() {
    this.#draw();
    if (!this.draft.edited && this.draft.outline === this.draft.settled) panel.showValues(this.card, this.card.values, false);
    else attempt(() => this.#measure());
  }

  #draw() {
    if (!this.card) return;
    const { card, draft, editor } = this;
    if (!card.unseen) this.stage.draw(draft.outline, editor.structure);
    panel.showStructures(draft.outline, editor);
    panel.markPicked(card.raters, draft.outline.origin);
    for (const tool of $("tools").querySelectorAll("[data-tool]")) tool.setAttribute("aria-pressed", String(tool.dataset.tool === editor.tool));
    $("hint").textContent = card.unseen ? "" : HINTS[editor.tool](desk.structures[editor.structure]);
    $("confirm").firstChild.textContent = this.#confirmation();
    $("ungradable").disabled = !this.mayLeaveOut;
    $("ungradable").firstChild.textContent = `Cannot grade the ${desk.structures[this.optional]}`;
  }

  #confirmation() {
    if (this.#stands) return "Keep it, and go on";
    if (desk.mode === "adjudicate") return "Make it the reference";
    if (this.draft.empty && !desk.required && (desk.mode === "grade" || this.draft.edited)) return "Save: nothing is there";
    const { rings, graded } = this.draft.outline, absent = desk.structures.find((_, index) => graded[index] && !rings[index].length);
    if (absent && !this.draft.empty && (desk.mode === "grade" || this.draft.edited)) return `Save, with no ${absent}`;
    if (desk.mode === "grade") return "Save";
    return this.draft.edited ? "Save the correction" : this.card.status === "refused" ? "Accept the refusal" : "Accept";
  }

  #peek(index) {
    for (const layer of $("stage").querySelectorAll(".rater")) layer.classList.toggle("peeked", layer.dataset.layer === `rater${index}`);
    $("stage").classList.toggle("peeking", index !== null);
  }

  // The server measures, so that the live figure is the one that is saved. One request is out at a time.
  async #measure() {
    if (this.#measuring) return;
    const { card, draft } = this, { outline } = draft;
    this.#measuring = true;
    const { values } = await post("measure", { key: card.key, outline }).finally(() => (this.#measuring = false));
    if (card === this.card) panel.showValues(card, values, true);
    if (this.card && outline !== this.draft.outline) this.#changed();
  }

  // Strokes that cross or overlap become the rings of the shape that they paint.
  async #tidy(structure) {
    const { card, draft } = this, { outline } = draft;
    const { rings } = await post("tidy", { key: card.key, outline });
    if (draft === this.draft && outline === draft.outline && (rings[structure].length || !desk.solid)) draft.retrace(structure, rings[structure]);
  }
}
