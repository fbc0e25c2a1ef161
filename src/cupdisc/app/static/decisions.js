// Saving decisions, and taking them back. Nothing is called saved until the server says that it is on disk.

import { desk, post } from "./api.js";
import { button } from "./dom.js";
import { ask, attempt, calm, note, warn } from "./notices.js";
import { showProgress } from "./progress.js";
import { queue } from "./queue.js";
import { capital, lastPart, plural, told, when } from "./words.js";

const steps = []; // What this tab has saved, a list for each key press, the latest last.
const ours = new Map(); // By photo: the last decision that this tab saved.

// Each proposal has a `key`, a `verdict` and the decision that it comes `after`. Resolves with those that were saved.
// `again` is what the person may do if nothing could be.
export async function decide(proposals, again) {
  const saved = await save(proposals, again);
  if (saved.length) {
    steps.push(saved);
    note(`Saved. ${saved.length > 1 ? `${capital(saved[0].verdict)} ${plural(saved.length, "photo")}` : `${lastPart(saved[0].name)}: ${told(saved[0])}`}.`);
  }
  return saved;
}

// Resolves with the key of the photo to go back to.
export async function undoDecision() {
  const step = steps.at(-1);
  if (!step) return note("There is nothing to undo.");
  const saved = await save(step.map(({ key, replaced }) => ({ key, after: ours.get(key), verdict: "restored", restores: replaced })));
  if (!saved.length) return;
  steps.pop();
  note(`Undone: ${saved.length > 1 ? plural(saved.length, "decision") : `${lastPart(step[0].name)} is as it was`}.`);
  return saved[0].key;
}

export function askReason() {
  const title = desk.mode === "review" ? "Exclude this photo, as it is…" : "This photo cannot be graded, as it is…";
  return ask(title, "", Object.fromEntries(desk.reasons.map(reason => [reason, capital(reason)])), "Another reason");
}

async function save(proposals, again) {
  let answer;
  try {
    answer = await post("decide", { proposals });
  } catch (error) {
    warn(`Not saved. ${error.message}`, again && button("Try again", null, () => attempt(again)));
    return [];
  }
  calm();
  showProgress(answer.progress);
  for (const { key } of proposals) queue.forget(key);
  for (const { key, id } of answer.saved) ours.set(key, id);
  if (proposals.length === 1 && answer.conflicts.length) return overrule(proposals[0], answer.conflicts[0], again);
  if (answer.conflicts.length) warn(`Someone else had just decided ${plural(answer.conflicts.length, "photo")} of these. Their decisions stand.`);
  return answer.saved;
}

async function overrule(proposal, theirs, again) {
  const text = `While you had ${lastPart(theirs.name)} open, ${theirs.rater} saved “${told(theirs)}” (${when(theirs.time)}). Whichever you choose, theirs stays in the history.`;
  const choice = await ask("Someone else decided first", text, { theirs: "Keep theirs", mine: "Save mine over it" });
  if (choice === "theirs") document.dispatchEvent(new CustomEvent("yielded", { detail: proposal.key }));
  return choice === "mine" ? save([{ ...proposal, after: theirs.id }], again) : [];
}
