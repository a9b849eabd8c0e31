// The fake inbox, and with it what the programs in ../agents leave untried.

import assert from "node:assert/strict";
import { test } from "node:test";
import { generateText, isStepCount, streamText, tool } from "ai";
import { MockLanguageModelV4, simulateReadableStream } from "ai/test";
import { Handraise, NotPaused, Paused } from "handraise";
import { approvals, askUser, run } from "handraise/ai";
import { canUseTool } from "handraise/claude-agent-sdk";
import { allow, decline, deny, FakeInbox } from "handraise/testing";
import { z } from "zod";
import { modelThatCalls } from "./model.js";

function fake(t, script) {
  const inbox = new FakeInbox(script);
  t.after(() => inbox.close());
  return inbox;
}

function row() {
  let text = null;
  return { load: async () => text, save: async (saved) => (text = saved) };
}

const refund = (execute) => ({
  model: modelThatCalls(["refund", {}]),
  tools: { refund: tool({ inputSchema: z.object({}), execute }) },
  stopWhen: isStepCount(3),
});
const durable = (execute) => (messages) =>
  generateText({ ...refund(execute), messages, toolApproval: { refund: "user-approval" } });

test("the fake inbox plays its script, and fails a test that it does not fit", async (t) => {
  const client = new Handraise({ inbox: "http://127.0.0.1:9", token: "unused" });
  const inbox = fake(t, [
    "2",
    allow({ note: "half", edits: { cents: 250 } }),
    deny("no"),
    decline("later"),
    "Oracle",
  ]);
  const approve = () => client.approve({ tool: "refund", input: { cents: 500 }, editable: true });
  assert.equal((await client.ask("Which?", { options: ["Postgres", "SQLite"] })).value, "SQLite");
  const decisions = [await approve(), await approve(), await approve()];
  assert.deepEqual(
    decisions.map(({ status, input, reason }) => [status, input, reason]),
    [
      ["answered", { cents: 250 }, "half"],
      ["answered", null, "no"],
      ["declined", null, "later"],
    ],
  );
  await assert.rejects(client.ask("Which?", { options: ["A", "B"], allowText: false }), /refused/);
  await assert.rejects(client.ask("And now?"), /no reply left.*And now/);
  assert.equal(inbox.requests[1].request.action.tool, "refund");
});

test("a setting inside a whole call is not obeyed, and that is said", async (t) => {
  const [inbox, warn] = [fake(t, ["A", "B"]), t.mock.method(console, "warn", () => {})];
  for (const answer of ["A", "B"]) {
    assert.equal((await new Handraise().ask({ question: "Which?", key: "db" })).value, answer);
  }
  assert.equal(inbox.requests.length, 2);
  assert.match(warn.mock.calls[0].arguments[0], /`key` has no effect.*second argument/);
});

for (const isDurable of [false, true]) {
  test(`${isDurable ? "a durable" : "an inline"} askUser gives the model an answer, a decline or its fault`, async (t) => {
    fake(t, ({ request }) => (request.questions[0].question === "Which?" ? "2" : decline("private")));
    const asks = [
      { question: "Which?", options: ["Memory", "Redis"] },
      { question: "Why?" },
      { question: "" },
    ];
    const model = modelThatCalls(...asks.map((input) => ["askUser", input]));
    const tools = { askUser: askUser({ durable: isDurable }) };
    const generate = (messages) => generateText({ model, tools, messages, stopWhen: isStepCount(3) });
    const prompt = [{ role: "user", content: "Add a cache" }];
    const { text } = await (isDurable ? run(prompt, generate, { state: row() }) : generate(prompt));
    assert.match(text, /"Redis".*declined.*private.*error-text.*`question` is blank/);
  });
}

test("a call that comes again under the same id gets no earlier yes", async (t) => {
  const inbox = fake(t, [allow(), deny(), deny()]);
  const execute = t.mock.fn(() => "refunded");
  const { model, ...settings } = refund(execute);
  const forgetful = new MockLanguageModelV4({ doGenerate: () => model.doGenerate({ prompt: [] }) });
  const toolApproval = approvals(settings.tools, ["refund"], { conversation: "order-1" });
  await generateText({ ...settings, model: forgetful, prompt: "Go", toolApproval });
  assert.equal(execute.mock.callCount(), 1);
  assert.deepEqual(
    inbox.requests.map(({ asker }) => asker.conversation),
    Array(3).fill("order-1"),
  );
});

test("a serverless run pauses and is woken, with the bytes of its messages", async (t) => {
  const inbox = fake(t, [null]);
  const options = { state: row(), name: "order-1", pauseAfter: 0 };
  const prompt = [
    { role: "user", content: [{ type: "file", mediaType: "image/png", data: Buffer.from("png") }] },
  ];
  const seen = [];
  const generate = (messages) =>
    seen.push(messages[0].content[0].data) && durable(() => "refunded")(messages);
  await assert.rejects(run(prompt, generate, options), Paused);
  await assert.rejects(run("Refund more", generate, options), /another input/);
  inbox.answer(inbox.requests[0].id, allow());
  assert.match((await run(null, generate, options)).text, /refunded/);
  await assert.rejects(run(null, generate, options), NotPaused);
  assert.deepEqual([seen[1], inbox.requests[0].asker.conversation], [btoa("png"), "order-1"]);
});

test("one yes is not spent twice", async (t) => {
  const inbox = fake(t, [allow(), deny("done already")]);
  const [options, execute] = [{ state: row() }, t.mock.fn(() => "refunded")];
  async function cutOff(messages) {
    const result = await durable(execute)(messages);
    if (execute.mock.callCount() > 0) throw new Error("cut off");
    return result;
  }
  await assert.rejects(run("Refund", cutOff, options), /cut off/);
  assert.match((await run("Refund", durable(execute), options)).text, /done already/);
  assert.equal(execute.mock.callCount(), 1);
  assert.match(inbox.requests[1].request.context, /may have been done/);
});

test("an answer and a denial outlast a model that throws, or a stream that fails", async (t) => {
  const inbox = fake(t, ["Redis", deny("too much")]);
  const model = modelThatCalls(["askUser", { question: "Which?" }], ["refund", {}]);
  const tools = { ...refund(assert.fail).tools, askUser: askUser({ durable: true }) };
  const settings = { model, tools, toolApproval: { refund: "user-approval" } };
  const options = { state: row() };
  const chunks = [{ type: "error", error: "429" }];
  const broken = new MockLanguageModelV4({
    doStream: async () => ({ stream: simulateReadableStream({ chunks }) }),
  });
  const throwing = (messages) =>
    messages.length > 1 ? assert.fail("429") : generateText({ ...settings, messages });
  await assert.rejects(run("Go", throwing, options), /429/);
  await run("Go", (messages) => streamText({ ...settings, model: broken, messages, onError() {} }), options);
  assert.match(
    (await run("Go", (messages) => generateText({ ...settings, messages }), options)).text,
    /Redis.*too much/,
  );
  assert.equal(inbox.requests.length, 2);
});

test("a slip that would turn a gate or a pause off is refused", async () => {
  const { tools } = refund();
  for (const names of [undefined, "refund", tools])
    assert.throws(() => approvals(tools, names), /name the tools/);
  assert.throws(
    () => approvals({ issue_refund: tools.refund }, ["refund"]),
    /no tool `refund`.*issue_refund/,
  );
  await assert.rejects(run("Go", assert.fail, { state: row(), pause_after: 0 }), /no option `pause_after`/);
});

test("a run that this release saved is taken up", async (t) => {
  fake(t, ["Redis"]);
  const stops = [{ toolCallId: "1", toolName: "askUser", input: { question: "Which?" } }];
  const state = row();
  await state.save(
    JSON.stringify({ version: 1, input: "0", pause: "0", spent: [], state: { messages: [], stops } }),
  );
  const { messages } = await run(null, (messages) => ({ messages, content: [] }), { state });
  assert.equal(messages[0].content[0].output.value, "Redis");
});

test("Claude's plan is shown as Markdown, and its interrupt withdraws", async (t) => {
  const inbox = fake(t, [allow(), null]);
  const [decide, controller] = [canUseTool(), new AbortController()];
  const details = { signal: controller.signal, toolUseID: "1" };
  const verdict = await decide("ExitPlanMode", { plan: "# Plan" }, details);
  assert.deepEqual(verdict, { behavior: "allow", updatedInput: { plan: "# Plan" } });
  assert.equal(inbox.requests[0].request.context, "# Plan");
  const asked = decide("Bash", { command: "ls" }, details);
  while (inbox.requests.length < 2) await new Promise(setImmediate);
  controller.abort();
  await assert.rejects(asked, { name: "AbortError" });
  assert.equal(
    (await new Handraise({ agent: "claude-agent-sdk" }).wait(inbox.requests[1].id)).status,
    "withdrawn",
  );
});
