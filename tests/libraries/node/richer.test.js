// Secrets, typed input and files, in the TypeScript client and its adapters.

import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdtemp, readFile, rm, truncate, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { inspect } from "node:util";
import { generateText, isStepCount } from "ai";
import { file, Handraise, NoSecret } from "handraise";
import { askUser, run } from "handraise/ai";
import { canUseTool } from "handraise/claude-agent-sdk";
import { allow, attach, FakeInbox } from "handraise/testing";
import { openInbox } from "./inbox.js";
import { modelThatCalls } from "./model.js";

const PICTURE = Buffer.from("\x89PNG\r\n\x1a\n\0\0\0\rIHDR\xff\xfe", "latin1");
const SECRET = "zq7Xw2Lk9Vb4Nm8Rt5Yp3Hd6";
const MIB = 1 << 20;

async function saved(t, name, content) {
  const folder = await mkdtemp(join(tmpdir(), "handraise-"));
  t.after(() => rm(folder, { recursive: true }));
  await writeFile(join(folder, name), content);
  return join(folder, name);
}

/** Lets a model make these calls of `askUser`, and gives all that it was sent afterwards. */
async function sentToModel(asks, { client, durable } = {}) {
  const model = modelThatCalls(...asks.map((input) => ["askUser", input]));
  const tools = { askUser: askUser({ client, durable }) };
  const generate = (messages) => generateText({ model, tools, messages, stopWhen: isStepCount(3) });
  const prompt = [{ role: "user", content: "Go" }];
  const state = { load: async () => null, save: async () => {} };
  await (durable ? run(prompt, generate, { client, state }) : generate(prompt));
  return JSON.stringify(model.doGenerateCalls.at(-1).prompt);
}

for (const kind of ["local", "server"]) {
  test(`${kind}: a secret is the value once, and is in no log`, async (t) => {
    const { client, person } = await openInbox(t, kind);
    const answer = await saved(t, "answer.json", JSON.stringify({ answers: [{ id: "q1", text: SECRET }] }));
    for (const collect of ["wait", "withdraw"]) {
      const { id } = await client.submit("The API key?", { secret: true });
      await person("answer", id, "--file", answer);
      const result = await client[collect](id);
      assert.deepEqual([result.value, result.answers[0].text], [SECRET, SECRET]);
      const logged =
        inspect(result, { depth: null, showHidden: true }) + JSON.stringify([result, result.answers]);
      assert.ok(!logged.includes(SECRET), logged);
      const again = await client.wait(id);
      assert.throws(
        () => again.value,
        (error) => error instanceof NoSecret && /collected/.test(error.message),
      );
    }
  });

  test(`${kind}: files go both ways, up to the limit`, async (t) => {
    const { client, person, records } = await openInbox(t, kind);
    const data = Buffer.alloc(10 * MIB, PICTURE);
    const shot = await saved(t, "shot.png", data);
    const options = [{ label: "Dark", attachments: [file("dark.png", PICTURE)] }, "Light"];
    const { id } = await client.submit("Which?", { options, attachments: [shot] });
    await person("answer", id, "Dark", "--attach", shot);
    const { request } = JSON.parse(await person("show", id, "--json"));
    assert.equal(request.attachments[0].size, data.length);
    assert.equal(request.questions[0].options[0].attachments[0].mediaType, "image/png");

    const [picture] = (await client.wait(id)).attachments;
    assert.deepEqual([picture.name, picture.mediaType, picture.size], ["shot.png", "image/png", data.length]);
    assert.ok(data.equals(await client.read(picture)));
    assert.ok(kind === "server" ? !picture.path : data.equals(await readFile(picture.path)));

    await truncate(shot, 2 ** 40);
    for (const [attachments, message] of [
      [["gone.png"], /gone.png: ENOENT/],
      [[tmpdir()], /not a regular file/],
      [[shot], /10 MiB/],
      [["a", "b", "c"].map((name) => file(name, data)), /25 MiB/],
      [[new Blob(["x"])], /file\(name, bytes\)/],
    ]) {
      await assert.rejects(client.submitApproval("Go?", { attachments }), { name: "BadCall", message });
    }
    assert.equal((await records()).length, 1);
  });
}

test("a call says that it needs a new server only if it does", async (t) => {
  const needs = [];
  const server = createServer((request, response) => {
    needs.push(new URL(request.url, "http://localhost").searchParams.get("needs"));
    response.end(JSON.stringify({ id: "k3f9x2ab", status: "pending", answers: [], next: "Wait." }));
  }).listen(0, "127.0.0.1");
  t.after(() => server.close());
  await once(server, "listening");
  const client = new Handraise({ inbox: `http://127.0.0.1:${server.address().port}`, token: "unused" });
  const attachments = [file("a.png", PICTURE)];
  await client.submit('Is "secret":true right?', { secret: false });
  await client.submitApproval({ tool: "refund", input: { cents: 500 } });
  await client.submitApproval("Go?", { attachments });
  await client.submit({ questions: [{ question: "Key?", isSecret: true }] });
  for (const details of [{ secret: true }, { type: "date" }, { required: true }, { attachments }]) {
    await client.submit("What?", details);
  }
  assert.deepEqual(needs, [null, "approvals", ...Array(6).fill("richer")]);
});

test("the fake inbox checks typed input, and takes secrets and files", async (t) => {
  const shot = await saved(t, "shot.png", PICTURE);
  const [client, inbox] = [new Handraise(), new FakeInbox(["1 500", "0", SECRET, attach(shot)])];
  t.after(() => inbox.close());
  const input = { type: "integer", min: 1, initial: 100 };
  assert.equal((await client.ask("Budget?", { ...input, required: true })).value, "1500");
  await assert.rejects(client.ask("Budget?", input), /too small/);
  assert.equal((await client.ask("The API key?", { secret: true })).value, SECRET);
  assert.ok(PICTURE.equals(await client.read((await client.ask("What broke?")).attachments[0])));
  assert.deepEqual(inbox.requests[0].request.questions[0].input, { ...input, initial: "100" });
});

for (const durable of [false, true]) {
  test(`${durable ? "a durable" : "an inline"} askUser shows the model a picture, but no secret and no other folder`, async (t) => {
    const files = [await saved(t, "shot.png", PICTURE), await saved(t, "log.txt", "It broke")];
    const inbox = new FakeInbox(({ request }) =>
      request.questions[0].secret ? SECRET : attach(files, "This"),
    );
    t.after(() => inbox.close());
    const asks = [
      { question: "What broke?" },
      { question: "The API key?", secret: true },
      { question: "Like this?", attachments: [{ path: process.execPath }] },
    ];
    const sent = await sentToModel(asks, { durable });
    assert.ok(sent.includes(PICTURE.toString("base64")) && !sent.includes(SECRET), sent);
    assert.match(sent, /log.txt \(text\/plain, 8 bytes\) at .*is in the file .*within reach/);
  });
}

test("over HTTP a model is refused a secret before anybody is asked", async (t) => {
  const { client, records } = await openInbox(t, "server");
  assert.match(
    await sentToModel([{ question: "The API key?", secret: true }], { client }),
    /error-text.*no safe way/,
  );
  assert.deepEqual(await records(), []);
});

test("Claude hears of a file on an answer, and one on a grant brings a warning", async (t) => {
  const [shot, warn] = [await saved(t, "shot.png", PICTURE), t.mock.method(console, "warn", () => {})];
  const inbox = new FakeInbox([attach(shot, "A"), attach(shot, allow())]);
  t.after(() => inbox.close());
  const questions = [{ question: "Which?", header: "Pick", options: [{ label: "A" }, { label: "B" }] }];
  assert.match(
    JSON.stringify(await canUseTool()("AskUserQuestion", { questions }, {})),
    /attached shot.png.* at /,
  );
  assert.equal((await canUseTool()("Bash", { command: "ls" }, {})).behavior, "allow");
  assert.match(warn.mock.calls[0].arguments[0], /no place for the files.*shot.png/);
});
