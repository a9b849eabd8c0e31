// The MCP conformance suite. Its other scenarios need tools, prompts and resources of its own.
// 0.1.13 is its last version that runs on Node.js 20.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { run, serve } from "./server.js";

const CONFORMANCE = fileURLToPath(new URL("node_modules/.bin/conformance", import.meta.url));
const GENERIC = ["server-initialize", "ping", "tools-list", "dns-rebinding-protection"];

/** The suite cannot send a token, so this adds one. It passes `Host` and `Origin` on as they are. */
async function withToken(t, url, token) {
  const relay = createServer((incoming, outgoing) => {
    const headers = { ...incoming.headers, authorization: `Bearer ${token}` };
    const onward = request(`${url}/mcp`, { method: incoming.method, headers }, (response) => {
      response.pipe(outgoing.writeHead(response.statusCode, response.headers));
    });
    incoming.pipe(onward.on("error", () => outgoing.destroy()));
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  t.after(() => relay.close().closeAllConnections());
  return `http://127.0.0.1:${relay.address().port}/mcp`;
}

test("the generic scenarios of the MCP conformance suite", async (t) => {
  const server = await serve(t);
  const url = await withToken(t, server.url, await server.token("agent"));
  for (const scenario of GENERIC) {
    await t.test(scenario, async () => {
      const args = [CONFORMANCE, "server", "--url", url, "--scenario", scenario];
      const { stdout } = await run(process.execPath, args, { cwd: server.home, env: {} }).catch((error) =>
        assert.fail(error.stdout + error.stderr),
      );
      assert.match(stdout, /Passed: ([1-9]\d*)\/\1, 0 failed/);
    });
  }
});
