// Trades a link's secret, or a person token, for the cookie.

import { asProblem, call, session } from "./api.js";
import { showDialog } from "./dialog.js";
import { byId, fill, h } from "./dom.js";
import { field } from "./fields.js";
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

/** Offers a browser that is signed in already to sign in anew, and then stays on its request. */
export function askForToken() {
  const token = field("Your person token", undefined, h("input", { type: "password", autocomplete: "off" }));
  const how = "The inbox's owner makes one with `handraise token create --role person --name NAME`.";
  const run = async () => {
    await call("POST", "sign-in", { secret: token.input.value });
    session.dispatchEvent(new Event("ended"));
  };
  const content = [h("p", {}, ...withCode(how)), token.element];
  showDialog("Sign in with a token", content, { label: "Sign in", tone: "primary", run, input: token.input });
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
