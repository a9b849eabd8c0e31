// Fields for a person's text.

import { written } from "./answer.js";
import { button, h, newId } from "./dom.js";

const GROWS_BY_ITSELF = CSS.supports("field-sizing", "content");

/** The attributes of a field whose text no keyboard may correct and no spelling service may read. */
export const AS_TYPED = { spellcheck: "false", autocapitalize: "off", autocorrect: "off", dir: "ltr" };

/**
 * An input with its label and its hint.
 * @template {HTMLInputElement | HTMLTextAreaElement} Control
 * @param {string} label
 * @param {string | undefined} hint
 * @param {Control} input
 * @param {HTMLElement} [row] It holds the input and the buttons beside it.
 */
export function field(label, hint, input, row = input) {
  input.id = newId();
  const help = hint && h("p", { id: newId(), class: "hint written" }, hint);
  if (help) input.setAttribute("aria-describedby", help.id);
  return {
    input,
    element: h("div", { class: "field" }, h("label", { for: input.id }, label), help, row),
    text: () => written(input.value),
    /** @param {string | null | undefined} text A field that has it already keeps its caret. */
    show(text) {
      if (written(input.value) !== written(text)) input.value = text ?? "";
    },
  };
}

/**
 * A labelled text area that grows with its text.
 * @param {string} label
 * @param {string} [hint]
 */
export function textField(label, hint) {
  const input = h("textarea", { rows: "1", dir: "auto" });
  const plain = field(label, hint, input);
  const grow = () => {
    if (GROWS_BY_ITSELF || input.scrollHeight <= input.clientHeight) return;
    input.style.height = `${input.scrollHeight + 2}px`;
  };
  input.addEventListener("input", grow);
  /** @param {string | null | undefined} text */
  const show = (text) => {
    plain.show(text);
    requestAnimationFrame(grow);
  };
  return { ...plain, grow, show };
}

/**
 * A text field that stays behind a button until it is wanted.
 * @param {string} invitation
 * @param {string} label
 */
export function foldedField(invitation, label) {
  const area = textField(label);
  const unfold = () => {
    [opener.hidden, area.element.hidden] = [true, false];
  };
  const focus = () => {
    unfold();
    area.input.focus();
  };
  const opener = button("quiet", focus, invitation);
  area.element.hidden = true;
  /** @param {string | null | undefined} text */
  const show = (text) => {
    if (text) unfold();
    area.show(text);
  };
  return { ...area, opener, show, focus };
}

/**
 * Whether keys that are pressed there are text.
 * @param {EventTarget | null} target
 */
export function takesText(target) {
  const fields = "textarea, select, [type=text], [type=search], [type=password], [type=date]";
  return target instanceof Element && target.matches(fields);
}

/**
 * Tells the form of a change that a script has made for the person.
 * @param {Element} element
 */
export function edited(element) {
  element.dispatchEvent(new Event("input", { bubbles: true }));
}
