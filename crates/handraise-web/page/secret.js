// The masked field for a secret.
//
// A secret is in no draft, so it is gone after a reload. The field asks browsers and password managers not
// to save it, but cannot make them obey.

import { written } from "./answer.js";
import { button, fill, h, redraw } from "./dom.js";
import { AS_TYPED, edited, field } from "./fields.js";

/** A password field drops line breaks, which would ruin a PEM key, so this sign stands in for each. */
const BREAK = "↵";
const WHERE = "It goes only to the asker, and is left out of your draft and the history.";
/** Browsers neither save nor fill in a one-time code, and the rest asks the same of password managers. */
const UNMANAGED = {
  autocomplete: "one-time-code",
  "data-1p-ignore": true,
  "data-bwignore": true,
  "data-lpignore": "true",
  "data-form-type": "other",
};

/** @param {string | undefined} hint */
export function secretField(hint) {
  const input = h("input", { type: "password", ...AS_TYPED, ...UNMANAGED });
  const flip = () => {
    input.type = input.type === "password" ? "text" : "password";
    fill(
      revealer,
      input.type === "password" ? "Show" : "Hide",
      h("span", { class: "unseen" }, " the secret"),
    );
  };
  const revealer = button("", flip, "Show", h("span", { class: "unseen" }, " the secret"));
  const text = () => written(input.value.replaceAll(BREAK, "\n"));

  /**
   * @param {Event} event
   * @param {string | null | undefined} added
   */
  const keepBreaks = (event, added) => {
    if (!added || !/[\r\n]/.test(added.trim())) return;
    event.preventDefault();
    input.setRangeText(
      added.replace(/\r\n?|\n/g, BREAK),
      input.selectionStart ?? 0,
      input.selectionEnd ?? 0,
      "end",
    );
    edited(input);
  };
  input.addEventListener("paste", (event) => keepBreaks(event, event.clipboardData?.getData("text/plain")));
  input.addEventListener("drop", (event) => keepBreaks(event, event.dataTransfer?.getData("text/plain")));
  // A phone's keyboard inserts from its own clipboard without a paste event.
  input.addEventListener("beforeinput", (event) => keepBreaks(event, event.data));

  const lines = h("p", { class: "hint", role: "status" });
  input.addEventListener("input", () => {
    const count = text()?.trim().split("\n").length ?? 0;
    redraw(lines, count, () => [count > 1 && `${count} lines. Their line breaks are kept.`]);
  });
  const control = h("div", { class: "joined secret" }, input, revealer);
  const { element } = field("Your secret", [hint, WHERE].filter(Boolean).join("\n"), input, control);
  element.append(lines);
  // No draft holds a secret, so one that arrives from another device has nothing to show here.
  return { input, element, text, show() {} };
}
