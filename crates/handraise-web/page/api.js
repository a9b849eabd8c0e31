// Calls the server.

/** @import { Attachment, SummaryPage } from "./types.d.ts" */

const TIME_LIMIT = 30_000;
/** An upload may take any time, but is given up when it has not moved for this long. */
const STALL_LIMIT = 60_000;
/** Browsers finish a request after the page has closed only if it is small. */
const KEEPALIVE_CHARS = 15_000;

/** Fires `ended` when the server no longer knows this browser as `person`. */
export const session = Object.assign(new EventTarget(), {
  /** @type {string | null} The name that the page shows. Null while signed out. */
  person: null,
  /** Whether a token has proved that name, without which it has no vote under a rule. */
  isVouched: false,
});

export class Problem extends Error {
  /**
   * @param {string} code The server's, or `offline`.
   * @param {string} detail
   * @param {string} [question] The id of the question whose answer was refused.
   */
  constructor(code, detail, question) {
    super(detail);
    this.code = code;
    this.question = question;
  }
}

/**
 * Fetches under the name that the page shows. The server refuses if the cookie is now another's.
 * @param {string} path
 * @param {RequestInit} init
 */
export async function fetchAsPerson(path, init) {
  const person = path.startsWith("v1/") && path !== "v1/me" ? session.person : null;
  const headers = new Headers(init.headers);
  if (person !== null) headers.set("handraise-person", encodeURIComponent(person));
  const response = await fetch(path, { ...init, headers });
  const hasEnded = response.status === 401 && person !== null && person === session.person;
  if (hasEnded) session.dispatchEvent(new Event("ended"));
  return response;
}

/**
 * @template T
 * @param {string} method
 * @param {string} path
 * @param {unknown} [body]
 * @returns {Promise<T>}
 */
export async function call(method, path, body) {
  const text = body === undefined ? null : JSON.stringify(body);
  let response;
  let json;
  try {
    response = await fetchAsPerson(path, {
      method,
      body: text,
      headers: text ? { "content-type": "application/json" } : {},
      keepalive: text !== null && text.length < KEEPALIVE_CHARS,
      signal: AbortSignal.timeout(TIME_LIMIT),
    });
    json = response.status === 204 ? null : await response.json();
  } catch {
    // A proxy's own error page ends here too.
    throw problemOf(response?.status, null);
  }
  if (response.ok) return json;
  throw problemOf(response.status, json ?? {});
}

/**
 * Uploads a file. `fetch` would tell nothing of its progress.
 * @param {string} path
 * @param {Blob} content
 * @param {(share: number) => void} progress
 * @param {AbortSignal} stop
 * @returns {Promise<Attachment>}
 */
export function postFile(path, content, progress, stop) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    const giveUp = () => request.abort();
    let timer = setTimeout(giveUp, STALL_LIMIT);
    request.upload.addEventListener("progress", ({ loaded, total }) => {
      clearTimeout(timer);
      timer = setTimeout(giveUp, STALL_LIMIT);
      progress(total ? loaded / total : 1);
    });
    request.addEventListener("loadend", () => {
      clearTimeout(timer);
      if (request.status === 201 && request.response) resolve(request.response);
      else reject(problemOf(request.status, request.response));
    });
    request.open("POST", path);
    request.responseType = "json";
    request.setRequestHeader("handraise-person", encodeURIComponent(session.person ?? ""));
    request.send(content);
    if (stop.aborted) giveUp();
    else stop.addEventListener("abort", giveUp);
  });
}

/**
 * @param {number | undefined} status
 * @param {{ code?: string, detail?: string, question?: string } | null} json Null if no JSON came.
 */
function problemOf(status, json) {
  if (json)
    return new Problem(json.code ?? "offline", json.detail ?? `the server answered ${status}`, json.question);
  if (status === 413) return new Problem("too_large", "it is too large for the server");
  return new Problem("offline", "the server cannot be reached");
}

/** @param {unknown} error */
export function asProblem(error) {
  if (error instanceof Problem) return error;
  throw error;
}

/**
 * @param {string} id
 * @param {string} action
 */
export function requestPath(id, action) {
  return `v1/requests/${encodeURIComponent(id)}/${action}`;
}

/**
 * The first `most` summaries, from as many pages as that takes.
 * @param {Record<string, string>} filter
 * @param {number} most
 * @returns {Promise<SummaryPage>}
 */
export async function summaries(filter, most) {
  const query = new URLSearchParams({ ...filter, limit: String(Math.min(most, 1000)) });
  /** @type {SummaryPage} */
  const page = await call("GET", `v1/summaries?${query}`);
  if (!page.nextCursor || page.requests.length >= most) return page;
  const rest = await summaries({ ...filter, cursor: page.nextCursor }, most - page.requests.length);
  return { ...rest, requests: [...page.requests, ...rest.requests] };
}

/**
 * Wraps `work` so that it never overlaps itself, and always runs once more after the last call.
 * A call's promise is kept when that last run is over.
 * @param {() => Promise<void>} work
 * @param {number} pause Milliseconds between two runs.
 */
export function coalesced(work, pause) {
  /** @type {Promise<void> | null} */
  let running = null;
  let wanted = false;
  const run = async () => {
    try {
      while (wanted) {
        wanted = false;
        await work();
        if (wanted) await new Promise((resolve) => setTimeout(resolve, pause));
      }
    } finally {
      running = null;
    }
  };
  return () => {
    wanted = true;
    running ??= run();
    return running;
  };
}
