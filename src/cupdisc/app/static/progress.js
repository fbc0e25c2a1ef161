// The header's count of decisions, and whether the tables have caught up with them.

import { desk, get } from "./api.js";
import { $ } from "./dom.js";
import { warn } from "./notices.js";
import { count } from "./words.js";

const MILLISECONDS = 2000;
const DONE = { review: "reviewed", grade: "graded", adjudicate: "adjudicated" };
let toldOf = "";

export function showProgress({ done, total, behind, trouble, uncompared }) {
  Object.assign($("progress"), { max: total || 1, value: done });
  $("done").textContent = `${count(done)} of ${count(total)} ${DONE[desk.mode]}`;
  if (trouble && trouble !== toldOf) warn(`Decisions are saved, but the tables cannot follow. ${trouble}`);
  toldOf = trouble;
  if (trouble) say("trouble", "Saved, but the tables are behind", trouble);
  else if (uncompared) say("busy", `Comparing the raters: ${count(uncompared)} to go`);
  else say(behind ? "busy" : "", behind ? "Saved. Updating the tables" : "Decisions are saved");
}

function say(state, text, title = text) {
  Object.assign($("state"), { className: state, textContent: text, title });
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
      say("trouble", "The server does not answer", error.message);
    }
    await new Promise(resolve => setTimeout(resolve, waiting ? MILLISECONDS / 5 : MILLISECONDS));
  }
}
