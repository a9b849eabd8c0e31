// A file on its way into a draft. It outlives the form that began it.
//
// A send waits for the uploads of its draft. After one has failed or stalled, nothing is sent until the
// person tries it again or removes it.

import { asProblem, Problem, postFile, requestPath } from "./api.js";

/** @import { Draft } from "./draft.js" */
/** @import { Attachment } from "./types.d.ts" */

/**
 * Files go one at a time, since a browser has few connections and the rest of the page needs some.
 * @type {Promise<unknown>}
 */
let queue = Promise.resolve();

export class Upload {
  /** @type {Problem | null} Why the last attempt failed. */
  problem = null;
  /** @type {Promise<Attachment | null>} It gives null if the attempt fails or is removed. */
  done = Promise.resolve(null);
  /** How much of the file has gone, from 0 to 1. */
  share = 0;
  onprogress = () => {};
  #removed = new AbortController();
  #path;
  #draft;
  #ended;

  /**
   * @param {File} file
   * @param {string} requestId
   * @param {Draft} draft
   * @param {(upload: Upload) => void} ended Called after each attempt.
   */
  constructor(file, requestId, draft, ended) {
    this.file = file;
    this.#path = requestPath(requestId, `attachments?name=${encodeURIComponent(file.name)}`);
    this.#draft = draft;
    this.#ended = ended;
  }

  start() {
    [this.problem, this.share] = [null, 0];
    this.done = queue.then(() => this.#attempt());
    queue = this.done;
    this.#draft.uploads.add(this);
    this.#draft.touch();
  }

  remove() {
    this.#removed.abort();
    this.#draft.uploads.delete(this);
    this.#draft.touch();
  }

  async #attempt() {
    const progress = (/** @type {number} */ share) => {
      this.share = share;
      this.onprogress();
    };
    const { signal } = this.#removed;
    const reply = await read(this.file)
      .then((content) => postFile(this.#path, content, progress, signal))
      .catch(asProblem);
    if (signal.aborted) return null;
    if (reply instanceof Problem) {
      this.problem = reply;
      this.#draft.touch();
    } else {
      this.#draft.uploads.delete(this);
      this.#draft.attach(reply);
    }
    this.#ended(this);
    return reply instanceof Problem ? null : reply;
  }
}

/**
 * The files of a draft as they will be once its uploads have ended. It fails if one of them does.
 * @param {Draft} draft
 */
export async function allUploaded(draft) {
  const files = new Map(draft.files.map((file) => [file.id, file]));
  for (const upload of [...draft.uploads]) {
    const file = await upload.done;
    if (!file)
      throw new Problem("upload", `“${upload.file.name}” is not attached. Try it again, or remove it`);
    files.set(file.id, file);
  }
  return [...files.values()];
}

/**
 * A browser would report a dropped folder as a network error, so the file is read before it is sent.
 * @param {File} file
 */
async function read(file) {
  try {
    return new Blob([await file.arrayBuffer()], { type: file.type });
  } catch {
    throw new Problem("unreadable", "it is a folder, or cannot be read");
  }
}
