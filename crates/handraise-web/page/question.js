// One question of the form: its options, own words and a note.

import { button, fill, foldedField, h, markdown, newId, textField } from "./dom.js";
import { isAnswered, written } from "./draft.js";
import { badge, counted } from "./words.js";

/** @import { Choice, QuestionAnswer, Question } from "./types.d.ts" */

/** The one option of an approval that own words may stand beside. */
export const DENY = "Deny";
const FILTER_FROM = 10;
/** A longer preview starts folded, so that the options stay near each other. */
const OPEN_PREVIEW_LINES = 14;

export class QuestionField {
  #inputs;
  #words;
  #note;
  #skippedText;
  #clear = button("quiet", () => this.#choose(-1), "Clear choice");

  /**
   * @param {Question} question
   * @param {(string | null)[]} previews
   * @param {QuestionAnswer | undefined} draft
   * @param {boolean} isApproval
   */
  constructor(question, previews, draft, isApproval) {
    this.question = question;
    this.#skippedText = draft?.skippedText;
    const name = newId();
    const options = question.options.map((_, index) => option(question, index, name, previews[index]));
    this.#inputs = options.map(({ input }) => input);
    for (const { input, choice } of options) input.checked = draft?.selected.includes(choice.label) ?? false;

    const label = options.length > 0 ? "In your own words" : "Your answer";
    const hint = isApproval ? "Words do not approve it. Only Deny can go with them." : question.placeholder;
    this.#words = question.allowText ? textField(label, draft?.text, hint) : null;
    if (options.length === 0) this.#words?.input.classList.add("roomy");
    // A person who picks "Allow" and then writes "no, wait" does not mean both.
    const letWordsWin = () => {
      const hasWords = isApproval && written(this.#words?.input.value ?? null) !== null;
      for (const { input, choice } of options) {
        input.disabled = hasWords && choice.label !== DENY;
        input.checked &&= !input.disabled;
      }
    };
    this.#words?.input.addEventListener("input", letWordsWin);
    letWordsWin();
    this.#note = foldedField("Add a note", "Note on this question", draft?.note);

    const list = h("div", { class: "options" }, ...options.map(({ element }) => element));
    list.addEventListener("keydown", (event) => this.#pickByDigit(event));
    this.element = h(
      "fieldset",
      { class: "question card" },
      h("legend", {}, ...title(question)),
      question.multiSelect && options.length > 0 && h("p", { class: "hint" }, "Choose any number."),
      question.assume !== undefined && assumption(question.assume),
      options.length >= FILTER_FROM && filter(options),
      options.length > 0 && list,
      this.#words?.element,
      this.#note.element,
      h("div", { class: "extras" }, this.#note.opener, this.#clear),
    );
    const showClear = () => {
      this.#clear.hidden = !this.#inputs.some((input) => input.checked);
    };
    this.element.addEventListener("input", showClear);
    showClear();
  }

  /** @returns {QuestionAnswer} */
  entry() {
    const chosen = this.question.options.filter((_, index) => this.#inputs[index]?.checked);
    const entry = {
      id: this.question.id,
      selected: chosen.map(({ label }) => label),
      text: written(this.#words?.input.value ?? null),
      note: written(this.#note.input.value),
    };
    // Words that a skip in the terminal set aside are kept, unsent, until the person writes others.
    return entry.text ? entry : { ...entry, skippedText: this.#skippedText };
  }

  /** A recommendation overrules no answer and no skip. */
  chooseRecommended() {
    const isOpen = !isAnswered(this.entry()) && this.#skippedText === undefined;
    if (isOpen && this.question.recommended !== undefined) this.#choose(this.question.recommended);
  }

  focus() {
    (this.#inputs.find((input) => input.checked) ?? this.#inputs[0] ?? this.#words?.input)?.focus();
  }

  /** @param {number} chosen */
  #choose(chosen) {
    for (const [index, input] of this.#inputs.entries()) input.checked = index === chosen;
    if (document.activeElement === this.#clear) this.focus();
    this.element.dispatchEvent(new Event("input", { bubbles: true }));
  }

  /** @param {KeyboardEvent} event */
  #pickByDigit(event) {
    if (!/^[1-9]$/.test(event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
    const shown = this.#inputs.filter((input) => !input.closest("[hidden]"));
    const input = shown[Number(event.key) - 1];
    input?.focus();
    input?.click();
  }
}

/** @param {Question} question */
export function title({ header, question }) {
  return [
    header && h("span", { class: "eyebrow" }, header),
    h("span", { class: "asked written", dir: "auto" }, question),
  ];
}

/** @param {string} value */
function assumption(value) {
  const assumed = h("strong", { class: "written assumed" }, value);
  return h("p", { class: "notice accent" }, "The agent is going on with ", assumed, " meanwhile.");
}

/**
 * @param {Question} question
 * @param {number} index
 * @param {string} name
 * @param {string | null | undefined} preview
 */
function option(question, index, name, preview) {
  const choice = /** @type {Choice} */ (question.options[index]);
  const label = h(
    "span",
    { id: newId(), class: "label" },
    h("bdi", { class: "written" }, choice.label),
    " ",
    question.recommended === index && badge("Recommended", "accent"),
  );
  const description =
    choice.description && h("span", { id: newId(), class: "hint written", dir: "auto" }, choice.description);
  const input = h("input", {
    type: question.multiSelect ? "checkbox" : "radio",
    name,
    "aria-labelledby": label.id,
    "aria-describedby": description ? description.id : undefined,
  });
  const element = h(
    "div",
    { class: "option" },
    h("label", {}, input, label, description),
    preview && previewOf(choice, preview),
  );
  return { choice, input, element };
}

/**
 * @param {Choice} choice
 * @param {string} html
 */
export function previewOf(choice, html) {
  const lines = (choice.preview ?? "").trim().split("\n").length;
  const isLong = lines > OPEN_PREVIEW_LINES;
  const summary = h(
    "summary",
    {},
    "Preview",
    h("span", { class: "unseen" }, ` of ${choice.label}`),
    isLong && ` (${counted(lines, "line")})`,
  );
  return h("details", { class: "preview", open: !isLong }, summary, markdown(html));
}

/** @param {ReturnType<typeof option>[]} options */
function filter(options) {
  const words = `Filter ${options.length} options`;
  const search = h("input", { type: "search", "aria-label": words, placeholder: words });
  const found = h("p", { class: "hint", role: "status" });
  search.addEventListener("input", (event) => {
    event.stopPropagation();
    const wanted = search.value.trim().toLowerCase();
    let count = 0;
    for (const { choice, input, element } of options) {
      const matches = `${choice.label} ${choice.description ?? ""}`.toLowerCase().includes(wanted);
      // What would be sent is never out of sight.
      element.hidden = !matches && !input.checked;
      count += Number(matches);
    }
    fill(found, wanted && `${counted(count, "option")} found`);
  });
  return h("div", { class: "field" }, search, found);
}
