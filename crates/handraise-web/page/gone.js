// Declines, in one go, the listed requests whose askers are gone.

import { asProblem, call, requestPath, summaries } from "./api.js";
import { showDialog } from "./dialog.js";
import { fill, h } from "./dom.js";
import { say } from "./messages.js";
import { listQuery } from "./place.js";
import { counted } from "./words.js";

export async function askToDeclineGone() {
  const query = { ...listQuery(), presence: "gone" };
  const gone = async () => (await summaries(query, Infinity)).requests.map(({ id }) => id);
  const agreed = await gone().catch(asProblem);
  if (agreed instanceof Error) return say("gone", "bad", `They could not be listed: ${agreed.message}.`);

  let declined = 0;
  const tally = () => `Declined ${declined} of ${counted(agreed.length, "request")}.`;
  const progress = h("p", { role: "status" });
  /** @param {AbortSignal} stop */
  const run = async (stop) => {
    // A request is declined only if the person was told of it, and its asker has not come back since.
    const stillGone = new Set(await gone());
    for (const id of agreed.filter((id) => stillGone.has(id))) {
      fill(progress, tally());
      if (stop.aborted) return say("gone", "warn", `${tally()} You stopped the rest.`);
      declined += Number(await decline(id));
    }
    const rest = declined < agreed.length && " The rest were settled meanwhile, or their askers came back.";
    say("gone", "good", tally(), rest);
  };
  const effect = h(
    "p",
    {},
    "Nobody waits on them now. Requests whose agents work ahead or have stopped are left alone.",
  );
  const action = { label: "Decline", tone: "danger", run, canStop: true };
  showDialog(`Decline ${counted(agreed.length, "request")}?`, [effect, progress], action);
}

/**
 * @param {string} id
 * @returns {Promise<boolean>} False if it was settled already.
 */
async function decline(id) {
  try {
    await call("POST", requestPath(id, "decline"), { reason: "The asker was gone." });
    return true;
  } catch (error) {
    if (asProblem(error).code === "settled") return false;
    throw error;
  }
}
