// The usual approval: one question, and a button for each option that sends it.
//
// A reason turns Allow off, since own words deny. Ctrl+Enter then sends the denial.

import { button, h, redraw } from "./dom.js";
import { foldedField, textField } from "./fields.js";
import { filesOf } from "./files.js";
import { previewOf, withCode } from "./markdown.js";
import { DENY, title } from "./question.js";

/** @import { QuestionAnswer, RequestRecord, ShownQuestion } from "./types.d.ts" */

/**
 * Any other approval needs the form with a Send button, to answer all its questions or to send
 * words alone.
 * @param {RequestRecord["request"]} request
 */
export function isDecision({ kind, questions: [first, ...more] }) {
  if (kind !== "approval" || !first || more.length > 0 || first.multiSelect || first.secret) return false;
  return first.options.some(({ grants }) => grants) && first.options.some(({ label }) => label === DENY);
}

export class DecisionField {
  #words;
  #note;
  #buttons;
  #why = h("p", { class: "hint", role: "status" });

  /**
   * @param {ShownQuestion} shown
   * @param {(label: string) => void} send
   */
  constructor({ requestId, question, previews, other }, send) {
    this.question = question;
    this.other = other;
    this.#words = question.allowText ? textField("Reason to deny (optional)") : null;
    this.#note = foldedField("Add a note", "Note, which goes with any choice");
    // An option that grants more than the first must not look like the usual choice.
    const usual = question.options.find(({ grants }) => grants);
    this.#buttons = question.options.map((choice) => {
      const tone = choice === usual ? "primary" : choice.label === DENY ? "deny" : "";
      return { choice, element: button(tone, () => send(choice.label)) };
    });
    const options = this.#buttons.map(({ choice, element }, index) => {
      const preview = previews[index];
      return h(
        "div",
        { class: "stack tight" },
        element,
        filesOf(requestId, choice),
        preview && previewOf(choice, preview),
      );
    });
    this.element = h(
      "fieldset",
      { class: "question card" },
      h("legend", {}, ...title(question)),
      this.#words?.element,
      this.#note.element,
      h("div", { class: "decision" }, ...options),
      this.#why,
      h("div", { class: "extras" }, this.#note.opener),
    );
  }

  /** @param {QuestionAnswer | undefined} entry */
  show(entry) {
    this.#words?.show(entry?.text);
    this.#note.show(entry?.note);
  }

  /** @param {boolean} isEdited Whether the person has changed the action. */
  update(isEdited) {
    const hasWords = this.entry().text !== null;
    for (const { choice, element } of this.#buttons) {
      element.disabled = hasWords && choice.label !== DENY;
      const changes = isEdited && choice.grants && " with changes";
      const label = `${choice.label}${changes || ""}`;
      // A description may be the scope of a grant, so it stands on the button itself.
      const scope = choice.description && h("span", { class: "scope written" }, choice.description);
      redraw(element, label, () => [h("span", {}, ...withCode(label)), scope]);
    }
    const why = "A reason approves nothing. To allow with a remark, clear it and add a note.";
    redraw(this.#why, hasWords, () => [hasWords && why]);
  }

  /** @returns {QuestionAnswer} Nothing is chosen until a button sends it. */
  entry() {
    return {
      id: this.question.id,
      selected: [],
      text: this.#words?.text() ?? null,
      note: this.#note.text(),
    };
  }

  focus() {
    (this.#words?.input ?? this.#note.opener).focus();
  }

  /** Own words would deny, so what "Other" means goes in the note. */
  focusExplanation() {
    this.#note.focus();
  }
}
