// A modal dialog, on the browser's own, which traps focus and closes on Esc.

import { asProblem } from "./api.js";
import { button, fill, h, newId } from "./dom.js";

/** @import { Child } from "./types.d.ts" */

/**
 * @param {string} title
 * @param {Child[]} content
 * @param {{ label: string, tone: string, run: () => Promise<unknown> }} action
 *   The dialog stays open, and says why, if `run` fails.
 * @param {string} [closeLabel]
 */
export function showDialog(title, content, action, closeLabel = "Cancel") {
  const heading = h("h2", { id: newId() }, title);
  const problem = h("p", { class: "notice bad", role: "alert", hidden: true });
  const confirm = async () => {
    if (confirmer.ariaDisabled) return;
    confirmer.ariaDisabled = "true";
    try {
      await action.run();
      dialog.close();
    } catch (error) {
      fill(problem, `That did not work: ${asProblem(error).message}.`);
      problem.hidden = false;
    } finally {
      confirmer.ariaDisabled = null;
    }
  };
  const confirmer = button(action.tone, confirm, action.label);
  const closer = button("", () => dialog.close(), closeLabel);
  const buttons = h("div", { class: "buttons" }, closer, confirmer);
  const dialog = h("dialog", { "aria-labelledby": heading.id }, heading, ...content, problem, buttons);
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
}

export function closeDialogs() {
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
}
