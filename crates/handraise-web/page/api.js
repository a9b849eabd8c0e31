// Calls the server.

/** @import { SummaryPage } from "./types.d.ts" */

const TIME_LIMIT = 30_000;
/** Browsers finish a request after the page has closed only if it is small. */
const KEEPALIVE_CHARS = 15_000;

/** Fires `ended` when the server no longer knows this browser as `person`. */
export const session = Object.assign(new EventTarget(), {
  /** @type {string | null} The name that the page shows. Null while signed out. */
  person: null,
});

export class Problem extends Error {
  /**
   * @param {string} code The server's, or `offline`.
   * @param {string} detail
   */
  constructor(code, detail) {
    super(detail);
    this.code = code;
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
    if (response?.status === 413) throw new Problem("too_large", "it is too large for the server");
    throw new Problem("offline", "the server cannot be reached");
  }
  if (response.ok) return json;
  throw new Problem(json?.code ?? "offline", json?.detail ?? `the server answered ${response.status}`);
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
