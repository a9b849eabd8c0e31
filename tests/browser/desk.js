// A throwaway inbox with its server, and the agents that ask through it. It knows no browser.

import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

/** How long a wait may last. It is so long that only a fault ends it, and never a slow machine. */
export const PATIENCE = Number(process.env.PATIENCE ?? 60_000);
const BINARY = process.env.HANDRAISE_BIN ?? assert.fail("set HANDRAISE_BIN to the handraise binary");

export class Desk {
  #tokens = new Map();
  #askers = new AbortController();
  #server;

  async setUp(config = "") {
    this.home = await mkdtemp(join(tmpdir(), "handraise-"));
    this.env = { HOME: this.home, HANDRAISE_HOME: this.home };
    await writeFile(join(this.home, "config.toml"), config);
    await this.serve();
  }

  async tearDown() {
    this.#askers.abort();
    await this.stop("SIGKILL");
    await rm(this.home, { recursive: true, maxRetries: 10 });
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
}

export async function eventually(what, check) {
  for (const end = Date.now() + PATIENCE; Date.now() < end; await sleep(25)) {
    const found = await check();
    if (found) return found;
  }
  assert.fail(`gave up waiting until ${what}`);
}

/** A form sends nothing in its first moments, which a person spends reading. */
export function read() {
  return sleep(450);
}
