// What an approval would let the agent do, and the fields in which a person may change it.

import { button, fill, h } from "./dom.js";
import { AS_TYPED, edited, textField } from "./fields.js";

/** @import { ActionLine, EditableValue } from "./types.d.ts" */

/**
 * The server has made the lines, so that every surface shows the same.
 * @param {string} name
 * @param {ActionLine[]} lines
 */
export function actionCard(name, lines) {
  const code = h("pre", { dir: "ltr" });
  const card = h(
    "section",
    { class: "action card", "aria-label": name },
    h("h3", { class: "eyebrow" }, name),
  );
  // One by one, since a file may have more lines than a call can have arguments.
  for (const { kind, text } of lines) {
    if (kind === "heading") card.append(h("p", { class: "tool", dir: "ltr" }, text));
    else if (kind === "warning") card.append(h("p", { class: "notice warn" }, text.replace(/^! /, "")));
    else code.append(h("span", { class: kind }, `${text}\n`));
  }
  if (code.hasChildNodes()) card.append(code);
  return card;
}

export class ActionEditor {
  #fields;
  #list;
  #problem = h("p", { class: "notice bad", role: "alert" });
  #opener = button("", () => this.#open(), "Change the input…");

  /** @param {EditableValue[]} values */
  constructor(values) {
    this.#fields = values.map(({ key, text, isJson }) => {
      const field = textField(key, isJson ? "As JSON" : undefined);
      for (const [name, value] of Object.entries(AS_TYPED)) field.input.setAttribute(name, value);
      return { ...field, key, proposed: text };
    });
    const undo = button("quiet", () => this.#undo(), "Undo the changes");
    this.#list = h("div", { class: "edits card stack" }, ...this.#fields.map(({ element }) => element), undo);
    this.element = h("div", { class: "editor" }, this.#opener, this.#list);
    this.element.addEventListener("input", () => this.#problem.remove());
    this.#unfold(false);
  }

  /** @param {Record<string, string>} edits Those of the person's draft. */
  show(edits) {
    for (const { input, grow, key, proposed } of this.#fields) {
      input.value = Object.hasOwn(edits, key) ? (edits[key] ?? "") : proposed;
      requestAnimationFrame(grow);
    }
    if (this.isEdited()) this.#unfold(true);
  }

  /** The values that differ from what was proposed, as they were typed. The server reads them. */
  edits() {
    const changed = this.#fields.filter(({ input, proposed }) => input.value !== proposed);
    return Object.fromEntries(changed.map(({ key, input }) => [key, input.value]));
  }

  isEdited() {
    return Object.keys(this.edits()).length > 0;
  }

  /**
   * Shows a refusal under the field that it names, and says whether it names one.
   * @param {string} message
   */
  blame(message) {
    const names = (/** @type {string} */ key) =>
      ["`", ".", "["].some((end) => message.includes(`\`input.${key}${end}`));
    const field = this.#fields.find(({ key }) => names(key));
    if (!field) return false;
    fill(this.#problem, `Not sent: ${message.replaceAll("`", "")}.`);
    field.element.append(this.#problem);
    field.input.focus();
    return true;
  }

  #open() {
    this.#unfold(true);
    this.#fields[0]?.input.focus();
  }

  #undo() {
    this.show({});
    this.#unfold(false);
    this.#opener.focus();
    edited(this.element);
  }

  /** @param {boolean} isOpen */
  #unfold(isOpen) {
    [this.#opener.hidden, this.#list.hidden] = [isOpen, !isOpen];
  }
}
