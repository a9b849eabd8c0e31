// Trades a link's secret, or a person token, for the cookie.

import { asProblem, call } from "./api.js";
import { byId, fill } from "./dom.js";
import { withCode } from "./markdown.js";

/** @typedef {{ secret: string, isLink: boolean }} Attempt */

/**
 * @param {Attempt} attempt
 * @returns {Promise<string | null>} Why it failed, if it did.
 */
export async function signIn({ secret, isLink }) {
  try {
    await call("POST", "sign-in", { secret });
    return null;
  } catch (error) {
    const { code, message } = asProblem(error);
    if (code !== "unauthorized") return `Could not sign in: ${message}.`;
    return isLink
      ? "That link does not work. A link works once, for ten minutes."
      : `That token does not work, because ${message}.`;
  }
}

/** @param {string | null} problem */
export function showSignIn(problem) {
  byId("sign-in").hidden = false;
  byId("sign-in-problem").hidden = !problem;
  fill(byId("sign-in-problem"), ...withCode(problem ?? ""));
}

/** @param {(attempt: Attempt) => void} given */
export function onSecret(given) {
  const input = /** @type {HTMLInputElement} */ (byId("secret"));
  byId("sign-in-form").addEventListener("submit", (event) => {
    event.preventDefault();
    const text = input.value.trim();
    const ofLink = new URLSearchParams(text.split("#")[1]).get("sign-in");
    input.value = "";
    given({ secret: ofLink ?? text, isLink: ofLink !== null });
  });
}
