// Throwaway inboxes of each kind, and the person at them.

import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { Handraise } from "handraise";

const BINARY = fileURLToPath(
  import.meta.resolve(`@handraise/${process.platform}-${process.arch}/bin/handraise`),
);
export const run = promisify(execFile);

export async function openInbox(t, kind = "local") {
  const home = await mkdtemp(join(tmpdir(), "handraise-"));
  await writeFile(join(home, "config.toml"), "[notify]\ndesktop = false\nopen_page = false\n");
  const env = { HANDRAISE_HOME: home };
  const settings = { home };
  let server;
  t.after(() => {
    server?.kill("SIGKILL");
    return rm(home, { recursive: true, maxRetries: 10 });
  });

  const person = async (...args) => (await run(BINARY, args, { env })).stdout.trim();
  const records = async () => JSON.parse(await person("list", "--all", "--json"));
  async function serve(port = new URL(settings.inbox).port) {
    server = spawn(BINARY, ["serve", "--no-link", "--listen", port], {
      env,
      stdio: ["ignore", "pipe", "inherit"],
    });
    return String(await once(server.stdout, "data")).match(/http\S+/)[0];
  }

  if (kind === "postgres") {
    const [url, name] = [process.env.TEST_POSTGRES_URL, `test_${crypto.randomUUID().slice(0, 8)}`];
    await run("psql", [`${url}/postgres`, "-c", `CREATE DATABASE ${name}`]);
    settings.inbox = env.HANDRAISE_INBOX = `${url}/${name}`;
  }
  if (kind === "server") {
    settings.inbox = await serve("0");
    settings.token = await person("token", "create", "--role", "agent", "--name", "ci");
  }
  return {
    settings,
    client: new Handraise(settings),
    person,
    records,
    comeBack: () => serve(),
    crash: () => server.kill("SIGKILL") && once(server, "exit"),
    /** The ids of the pending requests, once `count` are waited for. The limit is for a fault, not for a slow machine. */
    async waiting(count = 1) {
      for (const end = Date.now() + 120_000; Date.now() < end; await sleep(50)) {
        const found = (await records()).filter(({ status, waiting }) => status === "pending" && waiting);
        if (found.length >= count) return found.map(({ id }) => id);
      }
      assert.fail(`gave up waiting until ${count} wait`);
    },
  };
}

/** Runs a program that has `client`, with Node's own flags before it. */
export function program(t, settings, code, flags = []) {
  const start = `import { Handraise } from "handraise"; const client = new Handraise(${JSON.stringify(settings)});`;
  const output = run(process.execPath, [...flags, "--input-type=module", "-e", start + code]);
  t.after(() => output.child.kill("SIGKILL"));
  return output;
}
