// Requests that schemathesis makes up from the spec, under each role.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { serve } from "./server.js";

const SETTINGS = fileURLToPath(new URL("schemathesis.toml", import.meta.url));

for (const [role, phases] of Object.entries({
  person: "examples,coverage,fuzzing,stateful",
  agent: "examples,fuzzing",
})) {
  test(`schemathesis, with the ${role} role`, async (t) => {
    const server = await serve(t, "[server]\nmax_wait = '1ms'\nmax_failed_sign_ins = 1000000");
    const env = { HOME: server.home, TOKEN: await server.token(role) };
    const args = ["--config-file", SETTINGS, "run", `${server.url}/openapi.json`, "--phases", phases];
    // From the spec's relative address it cannot tell what it has sent, and so blames parameters that it left out.
    args.push("--url", server.url);
    const child = spawn(process.env.SCHEMATHESIS, args, { cwd: server.home, env, stdio: "inherit" });
    assert.deepEqual(await once(child, "exit"), [0, null]);
  });
}
