// The service worker. It only brings up the request of a notification, and caches nothing.

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));

worker.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(show(event.notification.data));
});

/** @param {string} place The part of the page's address from the `#` on. */
async function show(place) {
  const { scope } = worker.registration;
  const windows = await worker.clients.matchAll({ type: "window", includeUncontrolled: true });
  const page = windows.find(({ url }) => url.startsWith(scope));
  if (!page) return worker.clients.openWindow(scope + place);
  page.postMessage(place);
  return page.focus();
}
