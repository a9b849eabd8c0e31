// News of what is not on the screen. A message floats, so that nothing moves under a finger, and
// stays until it is dismissed or out of date.

import { byId, h, iconButton } from "./dom.js";

/** @import { Child } from "./types.d.ts" */

/** @type {Map<string, HTMLElement>} */
const shown = new Map();

/**
 * @param {string} topic A message takes the place of the last one on its topic.
 * @param {string} tone
 * @param {...Child} content
 */
export function say(topic, tone, ...content) {
  const dismisser = iconButton("cross", "Dismiss", () => unsay(topic));
  const message = h("div", { class: `message notice ${tone}` }, h("p", {}, ...content), dismisser);
  for (const anchor of message.querySelectorAll("a")) anchor.addEventListener("click", () => unsay(topic));
  unsay(topic);
  shown.set(topic, message);
  byId("messages").append(message);
}

/** @param {string} topic */
export function unsay(topic) {
  shown.get(topic)?.remove();
  shown.delete(topic);
}

export function unsayAll() {
  for (const topic of shown.keys()) unsay(topic);
}
