// A modal dialog, on the browser's own, which traps focus and closes on Esc.

import { asProblem } from "./api.js";
import { button, fill, h, lock, newId } from "./dom.js";
import { say } from "./messages.js";

/** @import { Child, DialogAction } from "./types.d.ts" */

/**
 * Shows a dialog, unless one is open already.
 * @param {string} title
 * @param {Child[]} content
 * @param {DialogAction} action
 */
export function showDialog(title, content, action) {
  if (document.querySelector("dialog[open]")) return null;
  const heading = h("h2", { id: newId() }, title);
  const problem = h("p", { class: "notice bad", role: "alert", hidden: true });
  const stop = new AbortController();
  let isRunning = false;

  const setRunning = (/** @type {boolean} */ running) => {
    isRunning = running;
    lock(fields, running);
    confirmer.ariaDisabled = String(running);
    closer.ariaDisabled = String(running && !action.canStop);
    // Without this, a second Esc closes it whatever the first was told.
    dialog.setAttribute("closedby", mayClose() ? "closerequest" : "none");
    fill(confirmer, running ? "Sending…" : action.label);
  };
  const mayClose = () => !isRunning || action.canStop;
  /** @param {MouseEvent} click */
  const confirm = async (click) => {
    // The second half of a double click was aimed at whatever opened the dialog.
    if (isRunning || click.detail > 1) return;
    problem.hidden = true;
    setRunning(true);
    try {
      await action.run(stop.signal);
      dialog.close();
    } catch (error) {
      const why = `That did not work: ${asProblem(error).message}.`;
      fill(problem, why);
      problem.hidden = false;
      if (!dialog.open) say(heading.id, "bad", h("strong", {}, `${title} `), why);
    } finally {
      setRunning(false);
    }
  };
  const confirmer = button(action.tone, confirm, action.label);
  action.input?.addEventListener("keydown", ({ key }) => key === "Enter" && confirmer.click());
  const closer = button(
    "",
    (click) => click.detail < 2 && mayClose() && dialog.close(),
    action.closeLabel ?? "Cancel",
  );
  const fields = h("fieldset", { class: "lockable stack", role: "none" }, ...content);
  const buttons = h("div", { class: "buttons" }, closer, confirmer);
  const dialog = h("dialog", { "aria-labelledby": heading.id }, heading, fields, problem, buttons);
  dialog.addEventListener("cancel", (event) => mayClose() || event.preventDefault());
  dialog.addEventListener("close", () => {
    stop.abort();
    dialog.remove();
  });
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

export function closeDialog() {
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
}
