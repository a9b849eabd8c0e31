// Keeps a half-written answer: on this device at once, and on the server soon after.

import { asProblem, call, device, requestPath } from "./api.js";

/** @import { Answer, QuestionAnswer } from "./types.d.ts" */

/** Steady typing still saves this often, which is what holds a deadline off. */
const SAVE_AFTER = 700;
const RETRY_AFTER = 3000;
const BUSY_FOR = 5000;

/** @type {Answer} */
const EMPTY = { answers: [], note: null, remember: false };

/** @type {Map<string, Draft>} The drafts with changes that a fresh read of the server may not have yet. */
const busy = new Map();

export class Draft {
  /** @type {(state: string, isTrouble?: boolean) => void} */
  onstate = () => {};
  #key;
  #path;
  #unsaved = false;
  #timer = 0;
  #saving = Promise.resolve();

  /**
   * @param {string} person
   * @param {string} id
   * @param {Answer | null} stored The server's copy.
   */
  static open(person, id, stored) {
    const key = `draft:${person}:${id}`;
    const draft = busy.get(key) ?? new Draft(key, requestPath(id, "draft"), stored ?? EMPTY);
    // The device keeps a copy only until the server has it, so one that is here is the newer.
    const local = device.get(key);
    if (local) draft.set(local);
    return draft;
  }

  /**
   * @param {string} key
   * @param {string} path
   * @param {Answer} answer
   */
  constructor(key, path, answer) {
    this.#key = key;
    this.#path = path;
    this.answer = answer;
  }

  /** @param {Answer} answer */
  set(answer) {
    [this.answer, this.#unsaved] = [answer, true];
    busy.set(this.#key, this);
    device.set(this.#key, answer);
    this.onstate("");
    this.#saveIn(SAVE_AFTER);
  }

  /** Saves now. Saves go one after another, so that an older one cannot land last. */
  flush() {
    clearTimeout(this.#timer);
    this.#timer = 0;
    this.#saving = this.#saving.then(() => this.#save());
    return this.#saving;
  }

  /** Empties the draft, once it was sent or the person wants it gone. */
  discard() {
    this.set(EMPTY);
    return this.flush();
  }

  /** @param {number} delay */
  #saveIn(delay) {
    this.#timer ||= setTimeout(() => this.flush(), delay);
  }

  async #save() {
    const answer = this.answer;
    if (!this.#unsaved) return;
    try {
      await call("PUT", this.#path, answer);
    } catch (error) {
      const { code } = asProblem(error);
      const local = device.get(this.#key);
      this.onstate(local ? "Draft kept on this device" : "Draft not kept: leave this page open", true);
      if (["offline", "unavailable"].includes(code)) this.#saveIn(RETRY_AFTER);
      return;
    }
    if (this.answer !== answer) return;
    this.#unsaved = false;
    setTimeout(() => this.answer === answer && !this.#unsaved && busy.delete(this.#key), BUSY_FOR);
    if (JSON.stringify(device.get(this.#key)) === JSON.stringify(answer)) device.set(this.#key, null);
    this.onstate(isEmpty(answer) ? "" : "Draft kept");
  }
}

/**
 * A half-written reason for declining, which only this device keeps.
 * @param {string} id
 */
export function draftReason(id) {
  const key = `reason:${id}`;
  return {
    /** @returns {string | null} */
    get: () => device.get(key),
    set: (/** @type {string | null} */ text) => device.set(key, written(text)),
  };
}

/**
 * Text is kept to the byte, unless a person would see nothing in it.
 * @param {string | null} text
 */
export function written(text) {
  return /[^\s\u200b-\u200d\u2060]/.test(text ?? "") ? text : null;
}

/** @param {QuestionAnswer} entry */
export function isAnswered(entry) {
  return entry.selected.length > 0 || written(entry.text) !== null;
}

/** @param {Answer} answer */
export function isEmpty(answer) {
  return says(answer) === says(EMPTY);
}

/**
 * All that an answer says, in a form that can be compared.
 * @param {Answer} answer
 */
export function says({ answers, note, edits = {} }) {
  const entries = answers.filter((entry) => isAnswered(entry) || written(entry.note));
  const parts = entries.map((entry) => [entry.id, entry.selected, written(entry.text), written(entry.note)]);
  return JSON.stringify([parts, written(note), edits]);
}
