// Trades a link's secret, or a person token, for the cookie.

import { asProblem, call } from "./api.js";
import { byId, fill } from "./dom.js";

/**
 * @param {string} secret
 * @returns {Promise<string | null>} Why it failed, if it did.
 */
export async function signIn(secret) {
  try {
    await call("POST", "sign-in", { secret });
    return null;
  } catch (error) {
    const { code, message } = asProblem(error);
    return code === "unauthorized"
      ? "That link or token does not work. A link works once, for ten minutes."
      : `Could not sign in: ${message}.`;
  }
}

/** @param {string | null} problem */
export function showSignIn(problem) {
  byId("sign-in").hidden = false;
  byId("sign-in-problem").hidden = !problem;
  fill(byId("sign-in-problem"), problem);
}

/** @param {(secret: string) => void} given */
export function onSecret(given) {
  const input = /** @type {HTMLInputElement} */ (byId("secret"));
  byId("sign-in-form").addEventListener("submit", (event) => {
    event.preventDefault();
    const text = input.value.trim();
    input.value = "";
    given(new URLSearchParams(text.split("#")[1]).get("sign-in") ?? text);
  });
}
