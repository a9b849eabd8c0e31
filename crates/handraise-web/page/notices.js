// Tells the person of new requests: the count in the title, screen readers and notifications.

import { asProblem, coalesced, summaries } from "./api.js";
import { showArrivals } from "./arrivals.js";
import { announce, byId, fill, h, trusted, visible } from "./dom.js";
import { link } from "./place.js";
import { device } from "./storage.js";

/** @import { Summary } from "./types.d.ts" */

/** A burst of more than this many is left to the count. */
const MOST = 5;
const isSupported = "Notification" in globalThis && "serviceWorker" in navigator;

/** @type {number | null} When the newest request that has been told of came due. */
let newest = null;
let timer = 0;

export const refreshNotices = coalesced(async () => {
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
    if (isOn() && !document.hasFocus()) notify(request);
  }
  if (isOn() && page.nextCursor === null) closeSettled(page.requests);
}, 200);

/** @param {number} count */
export function showCount(count) {
  document.title = count > 0 ? `(${count}) handraise` : "handraise";
  fill(byId("count"), count > 999 ? "999+" : String(count));
  byId("count").hidden = count === 0;
}

/** The control that turns notifications on and off. */
export function notificationSetting() {
  const input = h("input", { type: "checkbox", checked: isOn(), disabled: !isSupported });
  const hint = h("span", { class: "hint", role: "status" });
  const explain = () => {
    if (!isSecureContext) fill(hint, "This browser offers none here. They need HTTPS or localhost.");
    else if (!isSupported)
      fill(
        hint,
        "This browser offers none. An iPhone or iPad may, once you add the page to its Home Screen.",
      );
    else if (Notification.permission === "denied") fill(hint, "The browser blocks them for this site.");
    else fill(hint, "When a question arrives while this page is open in the background.");
  };
  input.addEventListener("change", async () => {
    if (input.checked) await Notification.requestPermission();
    device.set("notifications", input.checked);
    input.checked = isOn();
    explain();
  });
  explain();
  return h("label", { class: "check" }, input, h("span", {}, "Show notifications"), hint);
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
  await navigator.serviceWorker.register(trusted.createScriptURL("worker.js"));
  const worker = await navigator.serviceWorker.ready;
  const data = link({ tab: "inbox", request: id });
  // The tag makes one notification of what several tabs raise.
  await worker.showNotification(visible(heading(request)), { body: visible(title), tag: id, data });
}

/** @param {Summary[]} pending Every pending request, since the others' notifications are closed. */
async function closeSettled(pending) {
  const worker = await navigator.serviceWorker.getRegistration();
  for (const shown of (await worker?.getNotifications()) ?? []) {
    if (!pending.some(({ id }) => id === shown.tag)) shown.close();
  }
}

navigator.serviceWorker?.addEventListener("message", ({ data }) => {
  location.hash = data;
});
