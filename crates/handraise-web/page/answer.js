// What an answer says, whichever way its JSON spells that.

/** @import { Answer, QuestionAnswer } from "./types.d.ts" */

/** What stands in for a secret. */
export const MASK = "••••••••";

/** @type {Answer} */
export const EMPTY = { answers: [], note: null, remember: false };

/**
 * Text is kept to the byte, unless a person would see nothing in it.
 * @param {string | null | undefined} text
 */
export function written(text) {
  return text && /[^\s\u200b-\u200d\u2060]/.test(text) ? text : null;
}

/** @param {QuestionAnswer} entry */
export function isAnswered(entry) {
  return entry.selected.length > 0 || written(entry.text) !== null || entry.secret === true;
}

/** @param {Answer} answer */
export function isEmpty(answer) {
  return isPartOf(answer, EMPTY);
}

/**
 * Whether an answer has all the choices, words and files of a draft, and perhaps more.
 * @param {Answer} draft
 * @param {Answer} answer
 */
export function isPartOf(draft, answer) {
  const whole = fields(answer);
  const said = [...fields(draft)].filter(([name]) => name !== "remember" && !name.startsWith("skip "));
  return said.every(([name, text]) => typeof text !== "string" || goesOnFrom(text, whole.get(name)));
}

/**
 * "No" is the start of "No, never", and not of "Nothing against it".
 * @param {string} start
 * @param {string | null | undefined} text
 */
function goesOnFrom(start, text) {
  if (!text?.startsWith(start)) return false;
  return !/^[\p{L}\d]{2}/u.test(text.slice(start.length - 1));
}

/**
 * The names of the fields in which two answers differ.
 * @param {Answer} one
 * @param {Answer} other
 */
export function differences(one, other) {
  const [left, right] = [fields(one), fields(other)];
  const names = new Set([...left.keys(), ...right.keys()]);
  return [...names].filter((name) => (left.get(name) ?? null) !== (right.get(name) ?? null));
}

/** @param {Answer} answer */
function fields({ answers, note, remember, edits = {}, attachments = [] }) {
  /** @type {Map<string, string | null | undefined>} */
  const all = new Map([
    ["note", written(note)],
    ["remember", remember ? "yes" : null],
  ]);
  for (const { id, selected, text, note, skippedText } of answers) {
    all.set(`choice ${id}`, selected.length > 0 ? JSON.stringify(selected) : null);
    all.set(`words ${id}`, written(text));
    all.set(`note ${id}`, written(note));
    all.set(`skip ${id}`, skippedText);
  }
  for (const [key, text] of Object.entries(edits)) all.set(`edit ${key}`, text);
  for (const { id, name } of attachments) all.set(`file ${id}`, name);
  return all;
}
