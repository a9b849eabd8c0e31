// Keeps a half-written answer: on this device at once, and on the server soon after.
//
// The server alone decides between devices. A save names the draft that its edits started from, and
// gets back those edits merged with whatever the person did elsewhere.

import { differences, EMPTY, isEmpty, written } from "./answer.js";
import { asProblem, call, requestPath, session } from "./api.js";
import { device } from "./storage.js";

/** @import { Answer } from "./types.d.ts" */

/** Steady typing saves this often, which is what holds a deadline off. */
const SAVE_EVERY = 700;
const RETRY_AFTER = 3000;

/** @type {Map<string, Draft>} The drafts with edits that the server does not have yet. */
const unsaved = new Map();

export class Draft {
  /** @type {"saved" | "saving" | "merged" | "onDevice" | "unkept"} */
  state = "saved";
  /** Called when the state has changed. At `merged`, so has the answer. */
  onchange = () => {};
  #person = session.person;
  #id;
  #key;
  /** What the unsaved edits started from. */
  #seen;
  /** @type {Answer | null} What a save that is on its way holds. */
  #sent = null;
  #edits = 0;
  #savedEdits = 0;
  #timer = 0;

  /**
   * The draft that this page is still saving, which is newer than the server's copy.
   * @param {string} id
   */
  static unsaved(id) {
    return unsaved.get(keyOf(id));
  }

  /**
   * @param {string} id
   * @param {Answer | null} stored The server's copy.
   */
  constructor(id, stored) {
    this.#id = id;
    this.#key = keyOf(id);
    this.answer = stored ?? EMPTY;
    this.#seen = this.answer;
    const left = device.get(this.#key);
    // Release 0.1.0 kept the answer alone.
    if (left) this.#resume(left.answers ? { seen: EMPTY, sent: null, answer: left } : left);
  }

  /** A half-written reason for declining, which only this device keeps. */
  get reason() {
    return /** @type {string | null} */ (device.get(`reason:${this.#key}`));
  }

  set reason(text) {
    device.set(`reason:${this.#key}`, written(text));
  }

  /** @param {Answer} answer */
  set(answer) {
    this.answer = answer;
    this.#edits += 1;
    unsaved.set(this.#key, this);
    this.#keepOnDevice();
    if (this.state === "saved" || this.state === "merged") this.#become("saving");
    // The first key saves at once, since a deadline may be a moment away.
    if (!this.#timer) this.save();
  }

  /** Holds the deadline off, for typing that is no part of the answer. */
  touch() {
    this.set(this.answer);
  }

  /** Empties the draft, once it was sent or the person wants it gone. */
  discard() {
    this.set(EMPTY);
    this.save();
  }

  /** Saves now, unless a save is on its way: an older one must not land last. */
  async save() {
    this.#saveIn(null);
    if (this.#sent || this.#isSaved || session.person !== this.#person) return;
    const [edits, draft] = [this.#edits, this.answer];
    this.#sent = draft;
    this.#keepOnDevice();
    /** @type {{ draft: Answer | null } | Error} */
    const reply = await call("PATCH", requestPath(this.#id, "draft"), { seen: this.#seen, draft }).catch(
      asProblem,
    );
    this.#sent = null;
    if (reply instanceof Error) {
      this.#become(this.#keepOnDevice() ? "onDevice" : "unkept");
      if (["offline", "unavailable"].includes(asProblem(reply).code)) this.#saveIn(RETRY_AFTER);
      return;
    }
    [this.#seen, this.#savedEdits] = [draft, edits];
    this.#saveIn(SAVE_EVERY);
    if (!this.#isSaved) {
      this.#keepOnDevice();
      return;
    }
    unsaved.delete(this.#key);
    // Another tab may have put its own copy there.
    if (differences(device.get(this.#key)?.answer ?? draft, draft).length === 0) device.set(this.#key, null);
    this.#become(this.#take(reply.draft) ? "merged" : "saved");
  }

  /** Takes what the person has done on another device, unless they are typing on this one. */
  async look() {
    if (!this.#isSaved) return;
    const before = this.answer;
    try {
      /** @type {{ draft: Answer | null }} */
      const { draft } = await call("GET", requestPath(this.#id, "draft"));
      // An answer from elsewhere deletes the draft, and words that it left out must stay on the screen.
      if (!draft && !isEmpty(before) && !(await isPending(this.#id))) return;
      if (this.#isSaved && this.answer === before && this.#take(draft)) this.#become("merged");
    } catch (error) {
      // The next look comes soon.
      asProblem(error);
    }
  }

  get #isSaved() {
    return this.#edits === this.#savedEdits;
  }

  /**
   * Goes on from what a closed page left on this device.
   * @param {{ seen: Answer, sent: Answer | null, answer: Answer }} left
   */
  #resume({ seen, sent, answer }) {
    // A page that closes never hears how its last save went. It arrived if all its fields have changed.
    const changed = differences(seen, this.answer);
    const hasArrived = sent && differences(seen, sent).every((field) => changed.includes(field));
    const start = hasArrived ? sent : seen;
    if (differences(start, answer).length === 0) {
      device.set(this.#key, null);
    } else {
      this.#seen = start;
      this.set(answer);
    }
  }

  /**
   * @param {Answer | null} stored
   * @returns {boolean} Whether it says anything new.
   */
  #take(stored) {
    const before = this.answer;
    this.answer = stored ?? EMPTY;
    this.#seen = this.answer;
    return differences(before, this.answer).length > 0;
  }

  /** @param {number | null} delay Null leaves it to the next edit. */
  #saveIn(delay) {
    clearTimeout(this.#timer);
    this.#timer = delay === null ? 0 : setTimeout(() => this.save(), delay);
  }

  #keepOnDevice() {
    return device.set(this.#key, { seen: this.#seen, sent: this.#sent, answer: this.answer });
  }

  /** @param {Draft["state"]} state */
  #become(state) {
    this.state = state;
    this.onchange();
  }
}

/**
 * A device may be shared, so what it keeps goes by the person's name.
 * @param {string} id
 */
function keyOf(id) {
  return `draft:${session.person}:${id}`;
}

/** @param {string} id */
async function isPending(id) {
  /** @type {{ status: string }} */
  const { status } = await call("GET", `v1/requests/${encodeURIComponent(id)}`);
  return status === "pending";
}
