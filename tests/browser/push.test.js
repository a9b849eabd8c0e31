// Installing the page, and Web Push while it is closed. A server on loopback stands in for the push service.

import assert from "node:assert/strict";
import { createDecipheriv, createECDH, hkdfSync, randomBytes, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { after } from "node:test";
import { chromium } from "playwright-core";
import { eventually, LAUNCH, PHONE, scenario, sees } from "./harness.js";
import { DATABASE } from "./samples.js";

const [receiver, auth] = [createECDH("prime256v1"), randomBytes(16)];
const keys = { p256dh: receiver.generateKeys("base64url"), auth: auth.toString("base64url") };

/** What the service does with the pushes to an endpoint, by its path. */
const routes = new Map();
const service = createServer(async (request, response) => {
  const [message, deliver] = [decrypt(await buffer(request)), routes.get(request.url.split("?")[0])];
  await deliver?.(message);
  response.writeHead(deliver ? 201 : 410).end();
});
await once(service.listen(0, "127.0.0.1"), "listening");
after(() => service.close());
const HOST = `127.0.0.1:${service.address().port}`;
const SETTINGS = { config: `[notify.push]\nhosts = ["${HOST}"]`, viewport: PHONE };

function decrypt(body) {
  const [salt, sender] = [body.subarray(0, 16), body.subarray(21, 86)];
  const info = Buffer.concat([Buffer.from("WebPush: info\0"), receiver.getPublicKey(), sender]);
  const secret = hkdfSync("sha256", receiver.computeSecret(sender), auth, info, 32);
  const derive = (name, size) => hkdfSync("sha256", secret, salt, `Content-Encoding: ${name}\0`, size);
  const cipher = createDecipheriv("aes-128-gcm", derive("aes128gcm", 16), derive("nonce", 12));
  return cipher.update(body.subarray(86, -17)).toString();
}

/** Runs in a page or the worker, and takes the place of the browser's own push service. */
function fakePushManager({ url, keys }) {
  const store = globalThis.localStorage ?? {};
  const wrap = (endpoint) => ({
    endpoint,
    toJSON: () => ({ endpoint, expirationTime: null, keys }),
    unsubscribe: async () => delete store.endpoint,
  });
  PushManager.prototype.getSubscription = async () => (store.endpoint ? wrap(store.endpoint) : null);
  PushManager.prototype.subscribe = async ({ userVisibleOnly, applicationServerKey }) => {
    if (!userVisibleOnly || !/^B[\w-]{86}$/.test(applicationServerKey)) throw new Error("bad options");
    store.endpoint ??= `${url}?${crypto.randomUUID()}`;
    return wrap(store.endpoint);
  };
}

/** Turns notifications on. Pushes then reach the worker as they would from a real service. */
async function turnOn(desk, page, hint = "Also while this page is closed, until") {
  const path = `/${randomUUID()}`;
  const fake = { url: `http://${HOST}${path}`, keys };
  await desk.context.grantPermissions(["notifications"]);
  await page.addInitScript(fakePushManager, fake);
  await desk.open();
  await page.getByRole("button", { name: "Settings" }).click();
  await page.getByRole("checkbox", { name: "Show notifications" }).check();
  await sees(page, hint);

  const tools = await desk.context.newCDPSession(await desk.context.newPage());
  const registered = once(tools, "ServiceWorker.workerRegistrationUpdated");
  await tools.send("ServiceWorker.enable");
  const [{ registrationId }] = (await registered)[0].registrations;
  const deliver = (data) =>
    tools.send("ServiceWorker.deliverPushMessage", { origin: desk.url, registrationId, data });
  routes.set(path, deliver);

  const worker = await eventually("the worker runs", () => desk.context.serviceWorkers()[0]);
  await worker.evaluate(fakePushManager, fake);
  // The browser's own list is racy to read while one is being shown, so it is read between pushes.
  await worker.evaluate(() => {
    const { waitUntil } = ExtendableEvent.prototype;
    globalThis.handled = [];
    ExtendableEvent.prototype.waitUntil = function (work) {
      if (this.isTrusted) waitUntil.call(this, work);
      work.then(() => handled.push(this.type));
    };
  });
  const shownAfter = async (events) => {
    await eventually(`${events} events are handled`, () => worker.evaluate(`handled.length >= ${events}`));
    const shown = "registration.getNotifications().then((all) => all.map((it) => [it.title, it.body]))";
    return worker.evaluate(shown);
  };
  return { path, deliver, worker, shownAfter };
}

const tap = (worker) =>
  worker.evaluate(async () => {
    // The browser lets only a real tap open or focus a window.
    clients.openWindow = async (url) => (globalThis.opened = url);
    WindowClient.prototype.focus = async () => {};
    const [notification] = await registration.getNotifications();
    dispatchEvent(new NotificationEvent("notificationclick", { notification }));
  });

const endpoint = (page) => page.evaluate(async () => (await (await fetch("v1/push")).json()).endpoint);

scenario(
  "a closed page is told of requests, takes a settled one's notice away, and opens on a tap",
  async (desk, page) => {
    const { worker, shownAfter } = await turnOn(desk, page);
    await page.close();
    const first = await desk.ask({ question: "First <b>?" });
    assert.deepEqual(await shownAfter(1), [["bot has a question", "First <b>?"]]);
    const second = await desk.ask({ question: "Second?" });
    assert.equal((await shownAfter(2)).length, 2);
    await desk.run("answer", first, "Yes");
    assert.deepEqual(await shownAfter(3), [["bot has a question", "Second?"]]);

    await tap(worker);
    assert.deepEqual(await shownAfter(4), []);
    assert.equal(await worker.evaluate("opened"), `${desk.url}/#request=${second}`);
  },
  SETTINGS,
);

scenario(
  "an open page raises no second notice, and a tap brings the request up in it",
  async (desk, page) => {
    const { worker, shownAfter } = await turnOn(desk, page);
    await page.evaluate(() => {
      document.hasFocus = () => false;
      globalThis.raised = 0;
      ServiceWorkerRegistration.prototype.showNotification = async () => raised++;
      ServiceWorkerRegistration.prototype.getNotifications = async () => [];
    });
    const id = await desk.ask(DATABASE);
    assert.equal((await shownAfter(1)).length, 1);
    await eventually("it is listed", async () => (await page.title()) === "(1) handraise");
    await tap(worker);
    await page.waitForURL(`**/#request=${id}`);
    await page.getByRole("radio", { name: "Postgres" }).waitFor();
    assert.equal(await page.evaluate("raised"), 0);
  },
  SETTINGS,
);

scenario(
  "a push that cannot be read still shows something, and signing out takes it away",
  async (desk, page) => {
    const { deliver, shownAfter } = await turnOn(desk, page);
    await deliver("no JSON");
    assert.deepEqual(await shownAfter(1), [["handraise", "Something may be waiting for you."]]);
    await page.getByRole("button", { name: "Sign out" }).click();
    await eventually("it is gone", async () => (await shownAfter(1)).length === 0);
    await assert.rejects(desk.run("notify", "test", "push"), ({ stdout }) => /no browser/.test(stdout));
  },
  SETTINGS,
);

scenario(
  "a subscription is renewed when the service, the browser or the worker has lost it, until it is turned off",
  async (desk, page) => {
    const { path, worker } = await turnOn(desk, page);
    let former = await endpoint(page);
    const isRenewed = async () => {
      former = await eventually("it is renewed", async () => {
        const now = await endpoint(page);
        return now !== former && now;
      });
    };
    routes.delete(path);
    await assert.rejects(desk.run("notify", "test", "push"));
    assert.equal(await endpoint(page), null);
    await page.reload();
    await isRenewed();

    await page.evaluate(
      "delete localStorage.endpoint; document.dispatchEvent(new Event('visibilitychange'))",
    );
    await isRenewed();
    await worker.evaluate("dispatchEvent(new ExtendableEvent('pushsubscriptionchange'))");
    await isRenewed();

    await page.getByRole("button", { name: "Settings" }).click();
    await page.getByRole("checkbox", { name: "Show notifications" }).uncheck();
    await sees(page, "When a request arrives.");
    assert.deepEqual([await endpoint(page), await page.evaluate("localStorage.endpoint")], [null, undefined]);
  },
  SETTINGS,
);

scenario("a browser whose push service is not allowed is told so", (desk, page) =>
  turnOn(desk, page, `Only while this page is open: ${HOST} is not a known push service`),
);

scenario("an address that is not secure is named as the cause", async (desk, page) => {
  await page.addInitScript("Object.defineProperty(globalThis, 'isSecureContext', { value: false })");
  await desk.open();
  await page.getByRole("button", { name: "Settings" }).click();
  await sees(page, "Notifications need HTTPS or localhost");
});

scenario("Chromium offers to install the page, and iOS has an icon for it", async (desk) => {
  // A private window, as the other tests have, installs nothing.
  const profile = await chromium.launchPersistentContext(join(desk.home, "profile"), LAUNCH);
  try {
    const page = await profile.newPage();
    await page.goto(desk.url);
    const tools = await profile.newCDPSession(page);
    assert.deepEqual((await tools.send("Page.getAppManifest")).errors, []);
    assert.deepEqual(await tools.send("Page.getInstallabilityErrors"), { installabilityErrors: [] });
    const icon = await fetch(await page.locator("link[rel=apple-touch-icon]").evaluate((it) => it.href));
    assert.equal(icon.headers.get("content-type"), "image/png");
  } finally {
    await profile.close();
  }
});
