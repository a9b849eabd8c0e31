// Declines, in one go, the listed requests whose askers are gone.

import { asProblem, call, requestPath, summaries } from "./api.js";
import { showDialog } from "./dialog.js";
import { fill, h } from "./dom.js";
import { say } from "./messages.js";
import { listQuery } from "./place.js";
import { counted } from "./words.js";

/** @param {number} count How many the person was shown. No more than that are declined. */
export function askToDeclineGone(count) {
  const query = { ...listQuery(), presence: "gone" };
  let declined = 0;
  const tally = () => `Declined ${declined} of ${counted(count, "request")}.`;
  const progress = h("p", { role: "status" });
  /** @param {AbortSignal} stop */
  const run = async (stop) => {
    const { requests } = await summaries(query, count);
    for (const { id } of requests.slice(0, count - declined)) {
      fill(progress, tally());
      if (stop.aborted) return say("gone", "warn", `${tally()} You stopped the rest.`);
      declined += Number(await decline(id));
    }
    const rest =
      declined < count && " The rest were settled meanwhile, are for others, or their askers came back.";
    say("gone", "good", tally(), rest);
  };
  const effect = h(
    "p",
    {},
    "Nobody waits on them now. Requests whose agents work ahead or have stopped are left alone.",
  );
  const action = { label: "Decline", tone: "danger", run, canStop: true };
  showDialog(`Decline ${counted(count, "request")}?`, [effect, progress], action);
}

/**
 * @param {string} id
 * @returns {Promise<boolean>} False if it was settled already, or its rule leaves it to others.
 */
async function decline(id) {
  try {
    await call("POST", requestPath(id, "decline"), { reason: "The asker was gone." });
    return true;
  } catch (error) {
    if (["settled", "forbidden"].includes(asProblem(error).code)) return false;
    throw error;
  }
}
