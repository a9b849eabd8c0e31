// Keeps this browser's subscription to Web Push, by which notifications come while the page is closed.

import { call } from "./api.js";
import { trusted } from "./dom.js";

/** @typedef {{ key: string | null, endpoint: string | null, endsAt: string | null }} PushState */

/** The service worker, which is started on first use. */
export async function serviceWorker() {
  await navigator.serviceWorker.register(trusted.createScriptURL("worker.js"));
  return navigator.serviceWorker.ready;
}

/**
 * Subscribes, renews a subscription that either side has lost, or unsubscribes.
 * @param {boolean} isWanted
 * @returns {Promise<string | null>} Until when pushes come. It throws the cause if wanted ones will not.
 */
export function setPush(isWanted) {
  // Two tabs would otherwise end each other's new subscriptions.
  return navigator.locks.request("handraise:push", async () => {
    const { pushManager } = await serviceWorker();
    if (!pushManager) throw new Error("this browser has no Web Push");
    const { key, endpoint, endsAt } = await state();
    const own = await pushManager.getSubscription();
    if (isWanted && key && own?.endpoint === endpoint) return endsAt;
    // One that the server does not know may be dead, for another key, or the last person's.
    if (endpoint) await call("DELETE", "v1/push");
    await own?.unsubscribe();
    if (!isWanted) return null;
    if (!key) throw new Error("this server sends no Web Push");
    const subscription = await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: key });
    // Safari and Firefox end a subscription after some pushes that show nothing. Chromium does not.
    await call("PUT", "v1/push", { ...subscription.toJSON(), canRetract: "userAgentData" in navigator });
    return (await state()).endsAt;
  });
}

/** @returns {Promise<PushState>} */
function state() {
  return call("GET", "v1/push");
}
