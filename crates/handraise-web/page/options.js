// A question's options: their controls, their keys and, where there are many, their filter.

import { fill, h, newId } from "./dom.js";
import { edited } from "./fields.js";
import { filesOf, hasPicture } from "./files.js";
import { previewOf, withCode } from "./markdown.js";
import { badge, counted } from "./words.js";

/** @import { Choice, ShownQuestion } from "./types.d.ts" */

const FILTER_FROM = 10;
/** Digits that come within this time of each other are one number. */
const SAME_NUMBER = 1000;
const LEADING_NUMBER = /^`?(-?\d+(?:[.,]\d+)*)(?![\p{L}\d])/u;

export class Options {
  /** The number so far, when its last digit came, and what was chosen before it began. */
  #typed = { digits: "", at: 0, before: /** @type {string[]} */ ([]) };

  /** @param {ShownQuestion} shown */
  constructor(shown) {
    const { question, previews } = shown;
    const [name, keys] = [newId(), keysOf(question.options)];
    this.all = question.options.map((choice, index) => ({
      choice,
      key: keys.values[index] ?? "",
      ...option(shown, choice, name, keys.areShown && keys.values[index], previews[index]),
    }));
    this.filter = this.all.length >= FILTER_FROM && this.#filter();
    this.element = h("div", { class: "options" }, ...this.all.map(({ element }) => element));
  }

  chosen() {
    return this.all.filter(({ input }) => input.checked).map(({ choice }) => choice.label);
  }

  /** @param {string[]} labels */
  choose(labels) {
    for (const { choice, input, element } of this.all) {
      input.checked = labels.includes(choice.label);
      // What would be sent is never out of sight.
      if (input.checked) element.hidden = false;
    }
  }

  /** Those that the filter lets through. */
  shown() {
    return this.all.filter(({ element }) => !element.hidden);
  }

  /**
   * Presses the option whose key has been typed. The 1 of 12 is taken back when the 2 comes, and a
   * number that is no option's key chooses nothing.
   * @param {string} digit
   */
  type(digit) {
    const last = this.#typed;
    const goesOn = Date.now() - last.at < SAME_NUMBER && this.all.some(({ key }) => key.length > 1);
    const digits = goesOn ? last.digits + digit : digit;
    this.#typed = { digits, at: Date.now(), before: goesOn ? last.before : this.chosen() };
    this.choose(this.#typed.before);
    const [match, rival] = this.shown().filter(({ key }) => spellings(key).includes(digits));
    if (match && !rival) {
      match.input.focus();
      match.input.click();
    }
    edited(this.element);
  }

  #filter() {
    const words = `Filter ${this.all.length} options`;
    const search = h("input", { type: "search", "aria-label": words, placeholder: words });
    const found = h("p", { class: "hint", role: "status" });
    search.addEventListener("input", () => {
      const wanted = search.value.trim().toLowerCase();
      let count = 0;
      for (const { choice, input, element } of this.all) {
        const matches = `${choice.label} ${choice.description ?? ""}`.toLowerCase().includes(wanted);
        element.hidden = !matches && !input.checked;
        count += Number(matches);
      }
      fill(found, wanted && `${counted(count, "option")} found`);
    });
    return h("div", { class: "field" }, search, found);
  }
}

/**
 * Options are numbered, unless a label starts with a number. Then the labels' own numbers are the keys.
 * @param {Choice[]} choices
 */
function keysOf(choices) {
  const own = choices.map(({ label }) => label.normalize("NFKC").match(LEADING_NUMBER)?.[1]);
  const areShown = own.every((number) => number === undefined);
  return { areShown, values: areShown ? choices.map((_, index) => String(index + 1)) : own };
}

/** @param {string} key `1,000` may be typed as 1000, and `1.5` with a keypad's comma. */
function spellings(key) {
  return [key, key.replace(/,(?=\d{3}\b)/g, ""), key.replaceAll(".", ",")];
}

/**
 * @param {ShownQuestion} shown
 * @param {Choice} choice
 * @param {string} name
 * @param {string | false | undefined} key
 * @param {string | null | undefined} preview
 */
function option({ requestId, question }, choice, name, key, preview) {
  const { options, recommended = -1, multiSelect } = question;
  const label = h(
    "span",
    { id: newId(), class: "label" },
    h("bdi", { class: "written" }, ...withCode(choice.label)),
    " ",
    options[recommended] === choice && badge("Recommended", "accent"),
  );
  const description =
    choice.description &&
    h("span", { id: newId(), class: "hint written", dir: "auto" }, ...withCode(choice.description));
  const input = h("input", {
    type: multiSelect ? "checkbox" : "radio",
    name,
    "aria-labelledby": label.id,
    "aria-describedby": description ? description.id : undefined,
  });
  // The files are outside the label, so that looking at one chooses nothing.
  const [files, isPictured] = [filesOf(requestId, choice), hasPicture(choice)];
  const element = h(
    "div",
    { class: isPictured ? "option pictured" : "option" },
    isPictured && files,
    h("label", {}, input, label, key && h("kbd", { "aria-hidden": "true" }, key), description),
    !isPictured && files,
    preview && previewOf(choice, preview),
  );
  return { input, element };
}
