// Keeps a half-written answer: on this device at once, and on the server soon after.
//
// The server alone decides between devices. A save names the draft that its edits started from, and
// gets back those edits merged with whatever the person did elsewhere. A save that got no reply is
// repeated as it was, and the server knows by its id whether it had arrived.
//
// A form that is open on another device takes the draft within two seconds. Offline, the page keeps the
// draft and holds no deadline off. A choice that was made offline wins over one that was made elsewhere
// meanwhile, since it is saved last.

import { differences, EMPTY, isEmpty, written } from "./answer.js";
import { asProblem, call, requestPath, session } from "./api.js";
import { device } from "./storage.js";

/** @import { Answer, Attachment, DraftSave, UnsavedDraft } from "./types.d.ts" */
/** @import { Upload } from "./uploads.js" */

/** Steady typing saves this often, which is what holds a deadline off. */
const SAVE_EVERY = 700;
const RETRY_AFTER = 3000;
/** How long a form waits to open while what a closed page left is saved. */
const PATIENCE = 2000;

/** @type {Map<string, Draft>} The drafts with edits or files that the server does not have yet. */
const unsaved = new Map();

// The device keeps unsaved words, but a file that is not uploaded would be lost with the page.
addEventListener("beforeunload", (event) => {
  if ([...unsaved.values()].some(({ uploads }) => uploads.size > 0)) event.preventDefault();
});

export class Draft {
  /** @type {"saved" | "saving" | "merged" | "onDevice" | "unkept"} */
  state = "saved";
  /** Called after an edit, and when the state has changed. At `merged`, the answer came from elsewhere. */
  onchange = () => {};
  /** @type {Set<Upload>} The files that are on their way into it, or failed to arrive. */
  uploads = new Set();
  #person = session.person;
  #writer = crypto.getRandomValues(new Uint32Array(3)).join("-");
  #id;
  #key;
  /** What the unsaved edits started from. */
  #seen;
  /** @type {DraftSave | null} The last save, until the server has replied to it. */
  #unconfirmed;
  #isCalling = false;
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
   * The server's copy, with all that closed pages left on this device.
   * @param {string} id
   * @param {Answer | null} stored
   */
  static async open(id, stored) {
    const kept = device.get(keyOf(id)) ?? {};
    // Release 0.1.0 kept one answer alone.
    const left = kept.answers ? [{ seen: EMPTY, unconfirmed: null, answer: kept }] : Object.values(kept);
    device.set(keyOf(id), null);
    const drafts = left.map((copy) => new Draft(id, copy));
    for (const draft of drafts) draft.#noteEdit();
    const saveAll = async () => {
      for (const draft of drafts) await draft.save();
    };
    await Promise.race([saveAll(), new Promise((resolve) => setTimeout(resolve, PATIENCE))]);
    const answer = stored ?? EMPTY;
    return drafts.at(-1) ?? new Draft(id, { seen: answer, unconfirmed: null, answer });
  }

  /**
   * @param {string} id
   * @param {UnsavedDraft} start
   */
  constructor(id, { seen, unconfirmed, answer }) {
    this.#id = id;
    this.#key = keyOf(id);
    this.#seen = seen;
    this.#unconfirmed = unconfirmed;
    this.answer = answer;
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
    this.#noteEdit();
    // The first key saves at once, since a deadline may be a moment away.
    if (!this.#timer) this.save();
  }

  get files() {
    return this.answer.attachments ?? [];
  }

  /** @param {Attachment} file */
  attach(file) {
    const isNew = !this.files.some(({ id }) => id === file.id);
    this.set({ ...this.answer, attachments: isNew ? [...this.files, file] : this.files });
  }

  /** @param {string} id */
  detach(id) {
    this.set({ ...this.answer, attachments: this.files.filter((file) => file.id !== id) });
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

  /**
   * Saves now, unless a save is on its way.
   * @returns {Promise<void>}
   */
  async save() {
    this.#saveIn(null);
    if (this.#isCalling || this.#isSaved || session.person !== this.#person) return;
    const [isRepeat, edits] = [this.#unconfirmed !== null, this.#edits];
    this.#unconfirmed ??= {
      seen: this.#seen,
      draft: this.answer,
      save: { writer: this.#writer, number: edits },
    };
    const { draft } = this.#unconfirmed;
    this.#keepOnDevice();
    this.#isCalling = true;
    /** @type {{ draft: Answer | null } | Error} */
    const reply = await call("PATCH", requestPath(this.#id, "draft"), this.#unconfirmed).catch(asProblem);
    this.#isCalling = false;
    if (reply instanceof Error) return this.#fail(asProblem(reply).code);

    [this.#seen, this.#unconfirmed] = [draft, null];
    if (isRepeat) return this.save();
    this.#savedEdits = edits;
    this.#keepOnDevice();
    this.#saveIn(SAVE_EVERY);
    if (!this.#isSaved) return;
    if (unsaved.get(this.#key) === this && this.uploads.size === 0) unsaved.delete(this.#key);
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

  #noteEdit() {
    this.#edits += 1;
    unsaved.set(this.#key, this);
    this.#keepOnDevice();
    this.#become(this.state === "saved" || this.state === "merged" ? "saving" : this.state);
  }

  /** @param {string} code */
  #fail(code) {
    // The server has refused it for good, and a later edit may mend that.
    if (["too_large", "bad_answer", "invalid"].includes(code)) this.#unconfirmed = null;
    this.#become(this.#keepOnDevice() ? "onDevice" : "unkept");
    if (["offline", "unavailable"].includes(code)) this.#saveIn(RETRY_AFTER);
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

  /** Tabs share the device's store, so each form has its own entry there until it is saved. */
  #keepOnDevice() {
    const { [this.#writer]: _, ...all } = device.get(this.#key) ?? {};
    if (!this.#isSaved)
      all[this.#writer] = { seen: this.#seen, unconfirmed: this.#unconfirmed, answer: this.answer };
    return device.set(this.#key, Object.keys(all).length > 0 ? all : null);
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
