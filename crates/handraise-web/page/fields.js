// Fields for a person's text.

import { written } from "./answer.js";
import { button, h, newId } from "./dom.js";

const GROWS_BY_ITSELF = CSS.supports("field-sizing", "content");

/**
 * A labelled text area that grows with its text.
 * @param {string} label
 * @param {string} [placeholder]
 */
export function textField(label, placeholder) {
  const input = h("textarea", { id: newId(), rows: "1", dir: "auto" });
  const hint = placeholder && h("p", { id: newId(), class: "hint written" }, placeholder);
  if (hint) input.setAttribute("aria-describedby", hint.id);
  const grow = () => {
    if (GROWS_BY_ITSELF || input.scrollHeight <= input.clientHeight) return;
    input.style.height = `${input.scrollHeight + 2}px`;
  };
  input.addEventListener("input", grow);
  return {
    input,
    element: h("div", { class: "field" }, h("label", { for: input.id }, label), hint, input),
    grow,
    text: () => written(input.value),
    /** @param {string | null | undefined} text A field that has it already keeps its caret. */
    show(text) {
      if (written(input.value) !== written(text)) input.value = text ?? "";
      requestAnimationFrame(grow);
    },
  };
}

/**
 * A text field that stays behind a button until it is wanted.
 * @param {string} invitation
 * @param {string} label
 */
export function foldedField(invitation, label) {
  const field = textField(label);
  const unfold = () => {
    [opener.hidden, field.element.hidden] = [true, false];
  };
  const focus = () => {
    unfold();
    field.input.focus();
  };
  const opener = button("quiet", focus, invitation);
  field.element.hidden = true;
  /** @param {string | null | undefined} text */
  const show = (text) => {
    if (text) unfold();
    field.show(text);
  };
  return { ...field, opener, show, focus };
}

/**
 * Whether keys that are pressed there are text.
 * @param {EventTarget | null} target
 */
export function takesText(target) {
  return target instanceof Element && target.matches("textarea, select, [type=search], [type=password]");
}
