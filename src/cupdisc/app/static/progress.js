// The header's count of decisions, and whether the tables have caught up with them.

import { desk, get } from "./api.js";
import { $ } from "./dom.js";
import { count } from "./words.js";

const MILLISECONDS = 2000;
const DONE = { review: "reviewed", grade: "graded", adjudicate: "adjudicated" };

export function showProgress({ done, total, behind, trouble, uncompared }) {
  Object.assign($("progress"), { max: total || 1, value: done });
  $("done").textContent = `${count(done)} of ${count(total)} ${DONE[desk.mode]}`;
  if (trouble) say("trouble", `Decisions are saved, but the tables are not up to date. ${trouble}`);
  else if (uncompared) say("busy", `Comparing the raters: ${count(uncompared)} to go`);
  else say(behind ? "busy" : "", behind ? "Saved. Updating the tables" : "Decisions are saved");
}

export function say(state, text) {
  Object.assign($("state"), { className: state, textContent: text, title: text });
}

// `compared` is called when the order of the most disputed is final.
export async function watchProgress(compared) {
  let waiting = false;
  for (;;) {
    try {
      const progress = await get("progress");
      showProgress(progress);
      if (waiting && !progress.uncompared) compared();
      waiting = progress.uncompared > 0;
    } catch (error) {
      say("trouble", error.message);
    }
    await new Promise(resolve => setTimeout(resolve, waiting ? MILLISECONDS / 5 : MILLISECONDS));
  }
}
