// A throwaway inbox with its server.

import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

export const BINARY = process.env.HANDRAISE_BIN ?? assert.fail("set HANDRAISE_BIN to the handraise binary");
export const run = promisify(execFile);

/** The limit is for a fault, not for a slow machine. */
export async function eventually(what, check) {
  for (const end = Date.now() + 120_000; Date.now() < end; await sleep(50)) {
    const found = await check();
    if (found) return found;
  }
  assert.fail(`gave up waiting until ${what}`);
}

/** Starts a program that says where it listens, for as long as the test runs. */
export async function listen(t, program, args = [], env = {}) {
  const child = spawn(program, args, { env, stdio: ["pipe", "pipe", "inherit"] });
  t.after(() => child.kill("SIGKILL"));
  await once(child, "spawn");
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const { value } = await lines.next();
  return { child, lines, url: value.replace("listening on ", "") };
}

export async function serve(t, config = "") {
  const home = await mkdtemp(join(tmpdir(), "handraise-"));
  await writeFile(join(home, "config.toml"), config);
  const env = { HOME: home, HANDRAISE_HOME: home };
  const start = (port) => listen(t, BINARY, ["serve", "--no-link", "--listen", port], env);
  let { child, url } = await start("0");
  t.after(() => rm(home, { recursive: true, maxRetries: 10 }));
  const handraise = async (...args) => (await run(BINARY, args, { env })).stdout.trim();
  return {
    url,
    home,
    handraise,
    token: (role) => handraise("token", "create", "--role", role, "--name", role),
    async crashAndReturn() {
      child.kill("SIGKILL");
      await once(child, "exit");
      ({ child } = await start(new URL(url).port));
    },
  };
}
