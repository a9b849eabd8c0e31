// Fields for a number and for a date. They are plain text fields, since the server reads what was typed,
// and a browser's own number and date fields would drop `1 500` or `3 March 2027`.

import { h, iconButton } from "./dom.js";
import { AS_TYPED, edited, field } from "./fields.js";

/** @import { Input } from "./types.d.ts" */

/**
 * @param {string} label
 * @param {string | undefined} hint
 * @param {Input} rules
 */
export function numberField(label, hint, { type, min }) {
  const input = h("input", {
    type: "text",
    ...AS_TYPED,
    inputmode: type === "integer" ? "numeric" : "decimal",
  });
  const negate = () => {
    const text = input.value.trim();
    input.value = /^[-−]/.test(text) ? text.slice(1) : `-${text.replace(/^\+/, "")}`;
    input.focus();
    edited(input);
  };
  // A phone's keypad has no minus sign.
  const sign = !(Number(min ?? -1) >= 0) && iconButton("sign", "Change the sign", negate);
  if (sign) sign.classList.add("for-touch");
  return field(label, hint, input, h("div", { class: "joined short" }, input, sign));
}

/**
 * @param {string} label
 * @param {string | undefined} hint
 * @param {Input} rules
 */
export function dateField(label, hint, { min, max }) {
  const input = h("input", { type: "text", ...AS_TYPED });
  // It lies unseen over the button, because an iPhone opens its calendar only for a tap on the field itself.
  const picker = h("input", { type: "date", tabindex: "-1", "aria-hidden": "true" });
  Object.assign(picker, { min: min ?? "", max: max ?? "" });
  const startAtTyped = () => {
    picker.value = input.value.trim();
  };
  const open = () => {
    startAtTyped();
    picker.showPicker();
  };
  picker.addEventListener("pointerdown", startAtTyped);
  picker.addEventListener("input", () => {
    input.value = picker.value;
    edited(input);
  });
  const opener = h("span", { class: "calendar" }, iconButton("calendar", "Pick a date", open), picker);
  return field(label, hint, input, h("div", { class: "joined short" }, input, opener));
}
