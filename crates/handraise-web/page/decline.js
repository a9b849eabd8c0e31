// The dialogs in which a person chooses not to answer.

import { showDialog } from "./dialog.js";
import { h } from "./dom.js";
import { textField } from "./fields.js";
import { deadlineNotice } from "./heading.js";

/** @import { Draft } from "./draft.js" */
/** @import { RequestRecord } from "./types.d.ts" */

/**
 * @param {RequestRecord} record
 * @param {Draft} draft
 * @param {(reason: string | null) => Promise<void>} decline
 */
export function askToDecline(record, draft, decline) {
  if (record.request.kind === "turn") {
    const effect = h("p", {}, "The agent does not go on until you tell it to in its own window.");
    return showDialog("Let it rest?", [effect], {
      label: "Let it rest",
      tone: "primary",
      run: () => decline(null),
    });
  }
  const reason = textField("Reason (optional)");
  reason.show(draft.reason);
  reason.input.classList.add("roomy");
  reason.input.addEventListener("input", () => {
    draft.reason = reason.text();
    draft.touch();
  });
  const effect = h("p", {}, "The agent is told that you chose not to answer.");
  const action = { label: "Decline", tone: "danger", run: () => decline(reason.text()) };
  return showDialog("Decline this request?", [effect, reason.element, deadlineNotice(record)], action);
}
