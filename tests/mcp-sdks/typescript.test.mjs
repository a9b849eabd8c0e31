import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

import { Client as Client2, StreamableHTTPClientTransport as Http2 } from "@modelcontextprotocol/client";
import { StdioClientTransport as Stdio2 } from "@modelcontextprotocol/client/stdio";
import { Client as Client1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as Stdio1 } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as Http1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const command = process.env.HANDRAISE_BIN;
const question = {
  questions: [
    { id: "db", question: "Which database?", options: [{ label: "Postgres" }, { label: "SQLite" }] },
    { id: "checks", question: "Which checks?", multiSelect: true, options: [{ label: "Lint" }, { label: "Test" }] },
  ],
};

const sdks = [
  { name: "sdk 1", revision: "2025-11-25", first: true },
  { name: "client 2", revision: "2025-11-25" },
  { name: "client 2", revision: "2026-07-28", options: { versionNegotiation: { mode: "auto" } } },
];

async function connect(t, sdk, { args = [], dialog, http } = {}) {
  const home = mkdtempSync(join(tmpdir(), "handraise-"));
  const env = { HOME: home };
  const handraise = async (...words) => (await promisify(execFile)(command, words, { env })).stdout;
  const [Client, Stdio, Http] = sdk.first ? [Client1, Stdio1, Http1] : [Client2, Stdio2, Http2];
  const capabilities = dialog ? { elicitation: { form: {} } } : {};
  const client = new Client({ name: "typescript", version: "1" }, { capabilities, ...sdk.options });
  if (dialog) client.setRequestHandler(sdk.first ? ElicitRequestSchema : "elicitation/create", dialog);
  if (http) {
    const token = (await handraise("token", "create", "--role", "agent", "--name", "ci")).trim();
    const server = spawn(command, ["serve", "--listen", "127.0.0.1:0", "--no-link"], { env });
    t.after(() => server.kill("SIGKILL"));
    const [address] = String(await once(server.stdout, "data")).match(/http:\S+/);
    const requestInit = { headers: { authorization: `Bearer ${token}` } };
    await client.connect(new Http(new URL("/mcp?conversation=c1", address), { requestInit }));
  } else {
    await client.connect(new Stdio({ command, args: ["mcp", ...args], env, cwd: home }));
  }
  t.after(async () => {
    await client.close();
    rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  });
  if (!sdk.first) assert.equal(client.getNegotiatedProtocolVersion(), sdk.revision);

  const records = async () => JSON.parse(await handraise("list", "--all", "--json"));
  const raw = (name, args, options) => client.callTool({ name, arguments: args }, ...(sdk.first ? [undefined] : []), options);
  const call = async (...words) => (await raw(...words)).structuredContent;
  return { client, home, handraise, records, raw, call };
}

for (const sdk of sdks) {
  describe(`${sdk.name} on ${sdk.revision}`, { timeout: 240_000 }, () => {
    test("lists the tools, reports a refusal and withdraws", async (t) => {
      const { client, raw, call } = await connect(t, sdk);
      assert.match(client.getInstructions(), /^# Handling Ambiguity/);
      assert.deepEqual((await client.listTools()).tools.map((tool) => tool.name), ["ask", "wait", "withdraw"]);
      assert.equal((await raw("ask", { questions: [] })).isError, true);
      const { id } = await call("ask", { ...question, wait: false });
      assert.equal((await call("withdraw", { id })).status, "withdrawn");
    });

    test("progress names the command that answers", async (t) => {
      const { call, handraise } = await connect(t, sdk);
      let asking;
      const { message } = await new Promise((onprogress) => (asking = call("ask", question, { onprogress })));
      await handraise("answer", message.match(/handraise answer (\w+)/)[1], "SQLite", "1,2");
      assert.deepEqual((await asking).answers.map((entry) => entry.selected), [["SQLite"], ["Lint", "Test"]]);
    });

    test("a person answers in the dialog", async (t) => {
      const dialog = async ({ params }) => {
        assert.deepEqual(params.requestedSchema.properties.q2.items.enum, ["Lint", "Test"]);
        await sleep(1200);
        return { action: "accept", content: { q1_text: "DuckDB", q2: ["Test", "Lint"] } };
      };
      const result = await (await connect(t, sdk, { dialog })).call("ask", question);
      assert.equal(result.by.via, "host");
      assert.equal(result.answers[0].text, "DuckDB");
      assert.deepEqual(result.answers[1].selected, ["Lint", "Test"]);
    });

    test("a number that does not fit is asked for again", async (t) => {
      const messages = [];
      const dialog = async ({ params }) => {
        assert.equal(params.requestedSchema.properties.q1_text.maximum, 10);
        await sleep(1200);
        return { action: "accept", content: { q1_text: messages.push(params.message) === 1 ? 40 : 4 } };
      };
      const questions = [{ question: "How many?", required: true, input: { type: "integer", max: 10 } }];
      const result = await (await connect(t, sdk, { dialog })).call("ask", { questions });
      assert.equal(result.answers[0].text, "4");
      assert.match(messages[1], /too large/);
    });

    test("over HTTP, files go as base64 and come back as images and resources", async (t) => {
      const { client, home, raw, call, handraise } = await connect(t, sdk, { http: true });
      const attachments = [{ name: "big.bin", data: Buffer.alloc(9 << 20).toString("base64") }];
      const { id } = await call("ask", { question: "Like this?", attachments, wait: false });
      const gif = Buffer.from("GIF89a\x01\0\x01\0\x80\0\0", "latin1");
      writeFileSync(join(home, "dot.gif"), gif);
      await handraise("answer", id, "No", "--attach", join(home, "dot.gif"));
      const { content, structuredContent } = await raw("wait", { id });
      assert.deepEqual(content.at(-1), { type: "image", mimeType: "image/gif", data: gif.toString("base64") });
      const [uri] = structuredContent.next.match(/handraise:\S+/);
      assert.equal((await client.readResource({ uri })).contents[0].blob, gif.toString("base64"));
    });

    test("a call past every limit gets its refusal", async (t) => {
      const { raw } = await connect(t, sdk);
      const { content } = await raw("ask", { question: "Like this?", attachments: [{ data: "A".repeat(40 << 20) }] });
      assert.match(content[0].text, /too large/);
    });

    test("a cancelled dialog leaves the call waiting", async (t) => {
      let cancelled;
      const shown = new Promise((resolve) => (cancelled = resolve));
      const dialog = () => (cancelled(), { action: "cancel" });
      const { call, handraise, records } = await connect(t, sdk, { dialog });
      const asking = call("ask", question);
      await shown;
      await handraise("answer", (await records())[0].id, "SQLite", "-");
      assert.equal((await asking).by.via, "cli");
    });

    test("a call that is cancelled over HTTP does not spend the answer", { timeout: 40_000 }, async (t) => {
      const { call, handraise, records } = await connect(t, sdk, { http: true });
      const cancel = new AbortController();
      let asking;
      await new Promise((onprogress) => (asking = call("ask", question, { onprogress, signal: cancel.signal })));
      cancel.abort();
      await assert.rejects(asking);
      // The call would be held for 50 s, which is longer than this test may take.
      while ((await records())[0].waiting) await sleep(50);
      const [{ id }] = await records();
      await handraise("answer", id, "SQLite", "-");
      assert.equal((await call("ask", question)).id, id);
    });

    test("an answer outlasts three hard limits, and is asked for once", async (t) => {
      const { call, handraise, records } = await connect(t, sdk);
      for (let attempt = 0; attempt < 3 || (await records()).length === 0; attempt++) {
        await assert.rejects(call("ask", question, { timeout: 300 }), /timed out|timeout/i);
      }
      const [{ id }] = await records();
      await handraise("answer", id, "SQLite", "-");
      assert.equal((await call("ask", question)).id, id);
      assert.equal((await records()).length, 1);
    });
  });
}
