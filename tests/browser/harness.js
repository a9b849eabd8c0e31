// A desk with a Chromium that is signed in to it.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { after, test } from "node:test";
import axe from "axe-core";
import { chromium } from "playwright-core";
import { Desk, eventually, PATIENCE, read } from "./desk.js";

export { eventually, read } from "./desk.js";

export const PHONE = { width: 360, height: 740 };
export const DESKTOP = { width: 1280, height: 800 };

export const LAUNCH = {
  executablePath: process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
  // No name resolves, so the browser cannot reach its push service, or anything else.
  args: ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"],
};
const browser = await chromium.launch(LAUNCH);
after(() => browser.close());

/** A test with a desk of its own. It fails if the page throws, breaks its policy or loads from elsewhere. */
export function scenario(name, body, { config = "", viewport = DESKTOP } = {}) {
  test(name, async () => {
    const desk = new ChromiumDesk();
    try {
      await desk.setUp(config, viewport);
      await body(desk, desk.page);
      assert.deepEqual(desk.faults, []);
    } finally {
      await desk.tearDown();
    }
  });
}

class ChromiumDesk extends Desk {
  faults = [];

  async setUp(config, viewport) {
    await super.setUp(config);
    this.context = await this.newContext(viewport);
    this.page = await this.context.newPage();
  }

  async tearDown() {
    await Promise.all(browser.contexts().map((context) => context.close()));
    await super.tearDown();
  }

  /** Another device. */
  async newContext(viewport) {
    const deviceScaleFactor = Number(process.env.SCALE ?? 1);
    const context = await browser.newContext({ viewport, deviceScaleFactor, hasTouch: viewport === PHONE });
    context.setDefaultTimeout(PATIENCE);
    context.on("weberror", (error) => this.faults.push(error.error().stack));
    context.on("dialog", (dialog) => {
      this.faults.push(`a script opened a dialog: ${dialog.message()}`);
      dialog.dismiss();
    });
    context.on("console", (message) => {
      if (/Content Security Policy|Trusted/.test(message.text())) this.faults.push(message.text());
    });
    context.on("request", (request) => {
      if (new URL(request.url()).hostname !== "127.0.0.1") this.faults.push(`loaded ${request.url()}`);
    });
    return context;
  }

  /** The owner's page on another device, on a request. */
  async device(viewport, id) {
    const page = await (await this.newContext(viewport)).newPage();
    await page.goto(await this.run("open", "--print", id));
    await page.locator("article h2").waitFor();
    return page;
  }

  /** Asks from as many processes, and kills them. */
  async askAndGo(count) {
    const askers = Array.from({ length: count }, (_, n) =>
      this.start("ask", "--agent", "ghost", `Gone ${n}?`),
    );
    const asked = () => this.api("ghost", "agent", "GET", "/v1/requests");
    await eventually(
      "all wait",
      async () => (await asked()).requests.filter((it) => it.waiting).length === count,
    );
    for (const asker of askers) asker.kill("SIGKILL");
    await eventually("all are gone", async () =>
      (await asked()).requests.every((it) => it.presence === "gone"),
    );
  }

  /** Signs in with the server's link, on a request if one is named. */
  async open(id) {
    await this.page.goto(id ? `${this.link}&request=${id}` : this.link);
    await this.page.locator(id ? "article h2" : "#tabs").waitFor();
  }
}

/** Waits until the page shows this text. */
export function sees(page, text) {
  return page.getByText(text).filter({ visible: true }).first().waitFor();
}

export function holds(field, value) {
  return eventually(`${field} holds ${value}`, async () => (await field.inputValue()) === value);
}

/** A slow network: each matching call waits until the test takes it from the result and lets it go on. */
export async function holdCalls(page, pattern, method = "POST") {
  const held = [];
  await page.route(pattern, (route) =>
    route.request().method() === method ? held.push(route) : route.continue(),
  );
  return () => eventually(`a call to ${pattern} is made`, () => held.shift());
}

export async function send(page) {
  await read();
  await page.getByRole("button", { name: /^Send/ }).click();
}

/** Gives the list of all attempts to settle a request that the page makes from now on. */
export function watchSends(page) {
  const sends = [];
  page.on("request", (request) => /\/(answer|decline)$/.test(request.url()) && sends.push(request.url()));
  return sends;
}

export function overflow(page) {
  return page.evaluate(() => {
    const panes = [document.documentElement, ...document.querySelectorAll("#detail, #list-pane, dialog")];
    return Math.max(...panes.map((pane) => pane.scrollWidth - pane.clientWidth));
  });
}

/** Holds a state to axe-core and to the window, in both themes and widths. It is saved in $SCREENSHOTS. */
export async function inspect(page, state) {
  if (!(await page.evaluate(() => "axe" in globalThis))) await page.evaluate(axe.source);
  for (const viewport of [PHONE, DESKTOP]) {
    await page.setViewportSize(viewport);
    for (const colorScheme of ["light", "dark"]) {
      await page.emulateMedia({ colorScheme });
      const name = `${state}-${viewport.width}-${colorScheme}`;
      if (process.env.SCREENSHOTS) {
        await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}.png`, fullPage: true });
      }
      const { violations, passes } = await page.evaluate(() => axe.run());
      const found = violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
      assert.deepEqual(found, [], name);
      assert.ok(
        passes.some(({ id }) => id === "color-contrast"),
        name,
      );
      assert.equal(await overflow(page), 0, name);
    }
  }
}
