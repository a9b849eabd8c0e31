// Tells the person of new requests: the count in the title, screen readers and notifications.

import { asProblem, coalesced, session, summaries } from "./api.js";
import { showArrivals } from "./arrivals.js";
import { announce, byId, fill, h, visible } from "./dom.js";
import { link } from "./place.js";
import { serviceWorker, setPush } from "./push.js";
import { device } from "./storage.js";
import { exactly } from "./words.js";

/** @import { Summary } from "./types.d.ts" */

/** A burst of more than this many is left to the count. */
const MOST = 5;
const isSupported = "Notification" in globalThis && "serviceWorker" in navigator;

/** @type {number | null} When the newest request that has been told of came due. */
let newest = null;
let timer = 0;
/** @type {string | Error | null} Until when the server pushes to this browser, or why it does not. */
let pushes = null;

export const refreshNotices = coalesced(async () => {
  // These are read first, so that none which is pushed meanwhile is taken for a settled one.
  const shown = isOn() ? await notifications() : [];
  const page = await summaries({ status: "pending", order: "newest" }, MOST).catch(asProblem);
  if (page instanceof Error) return;
  showCount(page.pending);
  const now = Date.parse(page.now);
  const due = (/** @type {Summary} */ request) => Date.parse(request.quietUntil ?? request.askedAt);
  const quiet = page.requests.filter((request) => request.quietUntil && due(request) > now);
  const ripe = page.requests.filter((request) => !quiet.includes(request));
  clearTimeout(timer);
  if (quiet.length > 0) timer = setTimeout(refreshNotices, Math.min(...quiet.map(due)) - now);
  const arrivals = ripe.filter((request) => newest !== null && due(request) > newest);
  newest = Math.max(newest ?? 0, ...ripe.map(due));
  showArrivals(arrivals, ripe);
  for (const request of arrivals.reverse()) {
    announce(`${heading(request)}: ${request.title}`);
    const isTheirs = request.rule?.people.some((name) => name === session.person) ?? true;
    if (isTheirs && isOn() && typeof pushes !== "string" && !document.hasFocus()) notify(request);
  }
  if (page.nextCursor !== null) return;
  for (const notification of shown) {
    if (!page.requests.some(({ id }) => id === notification.tag)) notification.close();
  }
}, 200);

/** @param {number} count */
export function showCount(count) {
  document.title = count > 0 ? `(${count}) handraise` : "handraise";
  fill(byId("count"), count > 999 ? "999+" : String(count));
  byId("count").hidden = count === 0;
}

/** Has the server push to this browser, if its person has turned notifications on. */
export async function renewPush() {
  if (isSupported && session.person && device.get("notifications")) await followSwitch();
}

/** Takes this browser's notifications away, for a person who signs out. */
export async function closeNotifications() {
  for (const notification of await notifications()) notification.close();
}

/** The control that turns notifications on and off. */
export function notificationSetting() {
  const input = h("input", { type: "checkbox", checked: isOn(), disabled: !isSupported });
  const hint = h("span", { class: "hint", role: "status" }, explanation());
  input.addEventListener("change", async () => {
    if (input.checked) await Notification.requestPermission();
    device.set("notifications", input.checked);
    input.checked = isOn();
    await followSwitch();
    fill(hint, explanation());
  });
  return h("label", { class: "check" }, input, h("span", {}, "Show notifications"), hint);
}

async function followSwitch() {
  pushes = await setPush(isOn()).catch((error) => error);
}

function explanation() {
  if (!isSecureContext) return "Notifications need HTTPS or localhost, and this address is neither.";
  if (!isSupported)
    return "This browser offers none here. On an iPhone or iPad, add the page to its Home Screen from the Share menu, and open it there.";
  if (Notification.permission === "denied") return "The browser blocks them for this site.";
  if (!isOn() || pushes === null) return "When a request arrives.";
  if (typeof pushes !== "string")
    return `Only while this page is open: ${pushes.message.replace(/\.$/, "")}.`;
  return `Also while this page is closed, until this sign-in ends on ${exactly(pushes)}.`;
}

/** @param {Summary} request */
function heading({ asker, kind }) {
  return `${asker.agent} ${kind === "turn" ? "has ended its turn" : "asks"}`;
}

function isOn() {
  return isSupported && Notification.permission === "granted" && device.get("notifications") === true;
}

/**
 * Shows a notification through a service worker, because phones allow no other way.
 * @param {Summary} request
 */
async function notify(request) {
  const { id, title } = request;
  const worker = await serviceWorker();
  const data = link({ tab: "inbox", request: id });
  // The tag makes one notification of what several tabs raise.
  await worker.showNotification(visible(heading(request)), { body: visible(title), tag: id, data });
}

async function notifications() {
  const worker = isSupported ? await navigator.serviceWorker.getRegistration() : undefined;
  return (await worker?.getNotifications()) ?? [];
}

// An installed page may stay loaded for weeks, in which a subscription can be lost.
document.addEventListener("visibilitychange", () => document.hidden || renewPush());

navigator.serviceWorker?.addEventListener("message", ({ data }) => {
  location.hash = data;
});
