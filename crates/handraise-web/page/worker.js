// The service worker. It shows pushes and brings up the request of a notification. It caches nothing.

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));

/** @typedef {{ tag: string, title?: string, body?: string, request?: string, retract?: boolean }} Message */

/** Safari ends a subscription whose pushes show nothing, so this stands in for one that cannot be read. */
const UNREADABLE = { tag: "unreadable", body: "Something may be waiting for you." };

// A new version takes over at once, since it keeps nothing that an open page depends on.
worker.addEventListener("install", () => worker.skipWaiting());

worker.addEventListener("push", (event) => event.waitUntil(receive(read(event.data))));

worker.addEventListener("pushsubscriptionchange", (event) => event.waitUntil(renew()));

worker.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(show(event.notification.data));
});

/**
 * @param {PushMessageData | null} data
 * @returns {Message}
 */
function read(data) {
  try {
    return data?.json() ?? UNREADABLE;
  } catch {
    return UNREADABLE;
  }
}

/** @param {Message} message */
async function receive({ tag, title = "handraise", body, request, retract }) {
  if (retract) {
    for (const shown of await worker.registration.getNotifications({ tag })) shown.close();
  } else {
    const data = `#${new URLSearchParams(request ? { request } : {})}`;
    await worker.registration.showNotification(title, { body, tag, data, icon: "icon-192.png" });
  }
}

/** Replaces a subscription that the browser has ended. If this fails, the page does it when it is next opened. */
async function renew() {
  const { key } = await (await fetch("v1/push")).json();
  if (!key) return;
  const options = { userVisibleOnly: true, applicationServerKey: key };
  const subscription = await worker.registration.pushManager.subscribe(options);
  // push.js says why only Chromium, which alone has `userAgentData`, can retract.
  const body = JSON.stringify({ ...subscription.toJSON(), canRetract: "userAgentData" in navigator });
  await fetch("v1/push", { method: "PUT", body });
}

/** @param {string} place The part of the page's address from the `#` on. */
async function show(place) {
  const { scope } = worker.registration;
  const windows = await worker.clients.matchAll({ type: "window", includeUncontrolled: true });
  const page = windows.find(({ url }) => url.startsWith(scope));
  if (!page) return worker.clients.openWindow(scope + place);
  page.postMessage(place);
  return page.focus();
}
