// One question of the form: its options, own words and a note.

import { isAnswered } from "./answer.js";
import { button, h } from "./dom.js";
import { foldedField, textField } from "./fields.js";
import { withCode } from "./markdown.js";
import { Options } from "./options.js";

/** @import { Question, QuestionAnswer, ShownQuestion } from "./types.d.ts" */

/** The one option of an approval that own words may stand beside. */
export const DENY = "Deny";

export class QuestionField {
  #words;
  #note = foldedField("Add a note", "Note on this question");
  /** @type {string | undefined} */
  #skippedText;
  #isApproval;
  #clear = button("quiet", () => this.#choose([]), "Clear choice");

  /**
   * @param {ShownQuestion} shown
   * @param {boolean} isApproval
   */
  constructor({ question, previews, other, all }, isApproval) {
    this.question = question;
    this.other = other;
    this.options = new Options(question, previews);
    this.#isApproval = isApproval;
    const hasOptions = question.options.length > 0;
    const hint = isApproval ? "Words do not approve it. Only Deny can go with them." : question.placeholder;
    this.#words = question.allowText
      ? textField(hasOptions ? "In your own words" : "Your answer", hint)
      : null;
    if (!hasOptions) this.#words?.input.classList.add("roomy");

    const chooser = button("quiet", () => this.#chooseAll(all), "Choose all");
    this.element = h(
      "fieldset",
      { class: "question card" },
      h("legend", {}, ...title(question)),
      all.length > 0 &&
        h("div", { class: "split" }, h("p", { class: "hint" }, "Choose any number."), chooser),
      question.assume !== undefined && assumption(question.assume),
      this.options.filter,
      hasOptions && this.options.element,
      this.#words?.element,
      this.#note.element,
      h("div", { class: "extras" }, this.#note.opener, this.#clear),
    );
    this.element.addEventListener("input", () => this.#update());
    this.#leadFromOtherToWords();
  }

  /** @param {QuestionAnswer | undefined} entry */
  show(entry) {
    this.#skippedText = entry?.skippedText;
    this.options.choose(entry?.selected ?? []);
    this.#words?.show(entry?.text);
    this.#note.show(entry?.note);
    this.#update();
  }

  /** @returns {QuestionAnswer} */
  entry() {
    const entry = {
      id: this.question.id,
      selected: this.options.chosen(),
      text: this.#words?.text() ?? null,
      note: this.#note.text(),
    };
    // Words that a skip in the terminal set aside are kept, unsent, until the person writes others.
    return entry.text ? entry : { ...entry, skippedText: this.#skippedText };
  }

  /** A recommendation overrules no answer and no skip. */
  chooseRecommended() {
    const recommended = this.question.options[this.question.recommended ?? -1];
    const isOpen = !isAnswered(this.entry()) && this.#skippedText === undefined;
    if (isOpen && recommended) this.#choose([recommended.label]);
  }

  focus() {
    const inputs = this.options.shown().map(({ input }) => input);
    (inputs.find((input) => input.checked) ?? inputs[0] ?? this.#words?.input)?.focus();
  }

  /** On an approval own words would deny, so what "Other" means goes in the note. */
  focusExplanation() {
    if (this.#isApproval) this.#note.focus();
    else this.#words?.input.focus();
  }

  #update() {
    // A person who picks "Allow" and then writes "no, wait" does not mean both.
    const wordsWin = this.#isApproval && Boolean(this.#words?.text());
    for (const { input, choice } of this.options.all) {
      input.disabled = wordsWin && choice.label !== DENY;
      input.checked &&= !input.disabled;
    }
    this.#clear.hidden = this.options.chosen().length === 0;
  }

  /** @param {number[]} all It chooses none of them that the filter hides. */
  #chooseAll(all) {
    const shown = this.options.all.filter(({ element }, index) => all.includes(index) && !element.hidden);
    this.#choose([...this.options.chosen(), ...shown.map(({ choice }) => choice.label)]);
  }

  /** @param {string[]} labels */
  #choose(labels) {
    this.options.choose(labels);
    if (document.activeElement === this.#clear) this.focus();
    this.element.dispatchEvent(new Event("input", { bubbles: true }));
  }

  /** The arrows choose each option that they pass, so they alone do not lead on. */
  #leadFromOtherToWords() {
    const input = this.options.all.find(({ choice }) => choice.label === this.other)?.input;
    let isByArrow = false;
    this.element.addEventListener("keydown", ({ key }) => {
      isByArrow = key.startsWith("Arrow");
    });
    this.element.addEventListener("pointerdown", () => {
      isByArrow = false;
    });
    input?.addEventListener("click", () => input.checked && !isByArrow && this.focusExplanation());
  }
}

/** @param {Question} question */
export function title({ header, question }) {
  return [
    header && h("span", { class: "eyebrow" }, header),
    h("span", { class: "asked written", dir: "auto" }, ...withCode(question)),
  ];
}

/** @param {string} value */
function assumption(value) {
  const assumed = h("strong", { class: "written assumed" }, ...withCode(value));
  return h("p", { class: "notice accent" }, "The agent is going on with ", assumed, " meanwhile.");
}
