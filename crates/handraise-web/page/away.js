// The switch by which the person says that they have left the server's machine.

import { asProblem, call, coalesced } from "./api.js";
import { showDialog } from "./dialog.js";
import { byId } from "./dom.js";

const control = byId("away");

export const refreshAway = coalesced(async () => {
  /** @type {{ away: boolean | null } | Error} */
  const state = await call("GET", "v1/away").catch(asProblem);
  if (!(state instanceof Error)) showAway(state.away);
}, 200);

/** @param {boolean | null} isAway Null where there is nothing to switch. */
export function showAway(isAway) {
  control.hidden = isAway === null;
  control.ariaChecked = String(isAway === true);
  byId("away-note").hidden = !isAway;
}

control.addEventListener("click", async () => {
  const away = control.ariaChecked !== "true";
  const run = () => call("PUT", "v1/away", { away }).then(refreshAway);
  await run().catch((error) => {
    const why = `That did not work: ${asProblem(error).message}.`;
    showDialog(away ? "Go away" : "Come back", [why], { label: "Try again", tone: "primary", run });
  });
});
