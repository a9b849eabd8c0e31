// Which requests have an answer or a decline on its way. A send outlives the form that began it.

import { call, requestPath } from "./api.js";

/** @import { Result } from "./types.d.ts" */

/** Fires `ended` when a send has succeeded or failed. */
export const sends = new EventTarget();

const underWay = new Set();

/** @param {string} id */
export function isSending(id) {
  return underWay.has(id);
}

/**
 * @param {string} id
 * @param {"answer" | "decline"} action
 * @param {unknown} body A promise of one is waited for, which counts as part of the send.
 * @returns {Promise<Result>}
 */
export async function settle(id, action, body) {
  underWay.add(id);
  try {
    return await call("POST", requestPath(id, action), await body);
  } finally {
    underWay.delete(id);
    sends.dispatchEvent(new Event("ended"));
  }
}
