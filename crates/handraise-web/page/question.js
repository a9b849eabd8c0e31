// One question of the form: its options, own words and a note.

import { isAnswered } from "./answer.js";
import { button, fill, h, newId } from "./dom.js";
import { edited, foldedField, textField } from "./fields.js";
import { withCode } from "./markdown.js";
import { Options } from "./options.js";
import { secretField } from "./secret.js";
import { dateField, numberField } from "./typed.js";
import { badge, capitalised } from "./words.js";

/** @import { Question, QuestionAnswer, ShownQuestion } from "./types.d.ts" */

/** The one option of an approval that own words may stand beside. */
export const DENY = "Deny";

export class QuestionField {
  #words;
  #note = foldedField("Add a note", "Note on this question");
  /** @type {string | undefined} */
  #skippedText;
  /** Whether the field holds the asker's initial text, which the person has not touched. */
  #isOffered = false;
  #isApproval;
  #problem = h("p", { id: newId(), class: "notice bad", role: "alert", hidden: true });
  #clear = button("quiet", () => this.#choose([]), "Clear choice");

  /**
   * @param {ShownQuestion} shown
   * @param {boolean} isApproval
   */
  constructor(shown, isApproval) {
    const { question, other, all } = shown;
    this.question = question;
    this.other = other;
    this.options = new Options(shown);
    this.#isApproval = isApproval;
    const hasOptions = question.options.length > 0;
    this.#words = question.allowText ? wordsField(shown, isApproval) : null;
    if (!hasOptions) this.#words?.input.classList.add("roomy");
    if (!hasOptions && question.required) this.#words?.input.setAttribute("aria-required", "true");
    this.#words?.input.addEventListener("input", () => {
      this.#isOffered = false;
      // An emptied field is stored as a skip, so that the initial text does not come back.
      if (this.#initial) this.#skippedText ??= "";
    });

    const chooser = button("quiet", () => this.#chooseAll(all), "Choose all");
    this.element = h(
      "fieldset",
      { class: "question card" },
      h("legend", {}, ...title(question), question.required && badge("Required")),
      all.length > 0 &&
        h("div", { class: "split" }, h("p", { class: "hint" }, "Choose any number."), chooser),
      question.assume !== undefined && assumption(question.assume),
      this.options.filter,
      hasOptions && this.options.element,
      this.#words?.element,
      this.#problem,
      this.#note.element,
      h("div", { class: "extras" }, this.#note.opener, this.#clear),
    );
    this.element.addEventListener("input", () => {
      this.#showProblem(null);
      this.#update();
    });
    this.#leadFromOtherToWords();
  }

  /** @param {QuestionAnswer | undefined} entry */
  show(entry) {
    this.#skippedText = entry?.skippedText;
    this.#isOffered = Boolean(this.#initial) && !entry?.text && this.#skippedText === undefined;
    this.options.choose(entry?.selected ?? []);
    if (!this.#isOffered) this.#words?.show(entry?.text);
    this.#note.show(entry?.note);
    this.#update();
  }

  /** @returns {QuestionAnswer} What would be sent. */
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

  /** @returns {QuestionAnswer} What a draft keeps: neither a secret, nor text that was only offered. */
  drafted() {
    return this.question.secret || this.#isOffered ? { ...this.entry(), text: null } : this.entry();
  }

  /** @param {string} cause Why the server refused this question's answer. */
  blame(cause) {
    this.#showProblem(`Not sent: ${cause}.`);
    // The cause may ask for a sign that the keypad lacks, such as a point where it has a comma.
    if (this.#words?.text() && this.#words.input.inputMode === "decimal")
      this.#words.input.inputMode = "text";
    if (this.#words?.text()) this.#words.input.focus();
    else this.focus();
    this.#problem.scrollIntoView({ block: "nearest" });
  }

  /** A recommendation overrules no answer and no skip. */
  chooseRecommended() {
    const recommended = this.question.options[this.question.recommended ?? -1];
    const isOpen =
      !isAnswered(this.#isOffered ? this.drafted() : this.entry()) && this.#skippedText === undefined;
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

  get #initial() {
    return this.question.input?.initial;
  }

  /** @param {string | null} problem */
  #showProblem(problem) {
    fill(this.#problem, ...withCode(problem ?? ""));
    this.#problem.hidden = problem === null;
    const control = this.#words?.input ?? this.element;
    const hints = (control.getAttribute("aria-describedby") ?? "").split(" ");
    control.setAttribute("aria-describedby", [...new Set([...hints, this.#problem.id])].join(" ").trim());
    if (this.#words) control.ariaInvalid = problem === null ? null : "true";
  }

  #update() {
    // A chosen option takes the place of text that was only offered.
    if (this.#isOffered) this.#words?.show(this.options.chosen().length > 0 ? null : this.#initial);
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
    edited(this.element);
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

/**
 * @param {ShownQuestion} shown
 * @param {boolean} isApproval
 */
function wordsField({ question, hint }, isApproval) {
  const { options, placeholder, input, secret } = question;
  const label = options.length > 0 ? "In your own words" : "Your answer";
  const advice = isApproval ? "Words do not approve it. Only Deny can go with them." : placeholder;
  const help = [advice, hint && capitalised(hint)].filter(Boolean).join("\n");
  if (secret) return secretField(help);
  if (input?.type === "date") return dateField(label, help, input);
  if (input?.type === "number" || input?.type === "integer") return numberField(label, help, input);
  return textField(label, help);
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
