// A throwaway inbox with its server, and a browser that is signed in to it.

import assert from "node:assert/strict";
import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { chromium } from "playwright-core";

export const PHONE = { width: 360, height: 740 };
export const DESKTOP = { width: 1280, height: 800 };

/** For a fault, not for a slow machine. */
const PATIENCE = Number(process.env.PATIENCE ?? 60_000);
const BINARY = process.env.HANDRAISE_BIN ?? assert.fail("set HANDRAISE_BIN to the handraise binary");

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
  args: ["--disable-quic"],
});
after(() => browser.close());

export async function eventually(what, check) {
  for (const end = Date.now() + PATIENCE; Date.now() < end; await sleep(25)) {
    const found = await check();
    if (found) return found;
  }
  assert.fail(`gave up waiting until ${what}`);
}

/** A test with a desk of its own. It fails if the page throws, breaks its policy or loads from elsewhere. */
export function scenario(name, body, { config = "", viewport = DESKTOP } = {}) {
  test(name, async () => {
    const desk = new Desk();
    try {
      await desk.setUp(config, viewport);
      await body(desk, desk.page);
      assert.deepEqual(desk.faults, []);
    } finally {
      await desk.tearDown();
    }
  });
}

class Desk {
  faults = [];
  #tokens = new Map();
  #askers = new AbortController();
  #server;

  async setUp(config, viewport) {
    this.home = await mkdtemp(join(tmpdir(), "handraise-"));
    this.env = { HOME: this.home, HANDRAISE_HOME: this.home };
    await writeFile(join(this.home, "config.toml"), config);
    await this.serve();
    this.context = await this.newContext(viewport);
    this.page = await this.context.newPage();
  }

  async tearDown() {
    this.#askers.abort();
    await Promise.all(browser.contexts().map((context) => context.close()));
    await this.stop("SIGKILL");
    await rm(this.home, { recursive: true, maxRetries: 10 });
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

  /** Starts the server, on the same port as before if it has run. */
  async serve() {
    const listen = `127.0.0.1:${this.url ? new URL(this.url).port : 0}`;
    const stdio = ["ignore", "pipe", "ignore"];
    this.#server = spawn(BINARY, ["serve", "--listen", listen], { env: this.env, stdio });
    for await (const line of createInterface(this.#server.stdout)) {
      if (line.startsWith("listening on ")) this.url = line.slice("listening on ".length);
      if (line.includes("#sign-in=")) {
        this.link = line;
        return;
      }
    }
    assert.fail("the server did not start");
  }

  async stop(signal) {
    if (this.#server?.kill(signal)) await once(this.#server, "exit");
  }

  async run(...args) {
    const { stdout } = await promisify(execFile)(BINARY, args, { env: this.env, maxBuffer: 1 << 26 });
    return stdout.trim();
  }

  /** A command that goes on until the test ends. */
  start(...args) {
    const child = spawn(BINARY, args, { env: this.env, stdio: "ignore" });
    this.#askers.signal.addEventListener("abort", () => child.kill("SIGKILL"));
    return child;
  }

  async record(id) {
    return JSON.parse(await this.run("show", id, "--json"));
  }

  /** Calls the API under a name, whose token is made on first use. */
  async api(name, role, method, path, body) {
    if (!this.#tokens.has(name))
      this.#tokens.set(name, this.run("token", "create", "--role", role, `--name=${name}`));
    const response = await fetch(this.url + path, {
      method,
      headers: { authorization: `Bearer ${await this.#tokens.get(name)}`, connection: "close" },
      body: body && JSON.stringify(body),
      signal: this.#askers.signal,
    });
    assert.ok(response.ok, await response.clone().text());
    return response.status === 204 ? null : response.json();
  }

  async ask(call, { agent = "bot", ...where } = {}) {
    return (await this.api(agent, "agent", "POST", `/v1/requests?${new URLSearchParams(where)}`, call)).id;
  }

  /** Waits as the asker does, and so collects. */
  result(id, agent = "bot") {
    return this.api(agent, "agent", "GET", `/v1/requests/${id}/result?wait=600`);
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

/** A form sends nothing in its first moments, which a person spends reading. */
export function read() {
  return sleep(450);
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
