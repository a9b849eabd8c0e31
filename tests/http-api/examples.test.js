// The examples, as a reader would run them. Each must pause, outlast a crash of the server, and go
// on with the person's answer.

import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { BINARY, eventually, listen, run, serve } from "./server.js";

const example = (path) => fileURLToPath(new URL(`../../examples/${path}`, import.meta.url));
const PYTHON = [process.env.PYTHON ?? "python3", example("python/ask.py")];
const JAVA = ["java", "-Dfile.encoding=UTF-8", "-Dstdout.encoding=UTF-8", example("java/Handraise.java")];

function start(t, [program, ...args], variables) {
  const output = run(program, args, { env: { PATH: process.env.PATH, ...variables } });
  t.after(() => output.child.kill("SIGKILL"));
  return output;
}

/** Runs an example until it waits, on a server that has crashed once. */
async function paused(t, command, variables) {
  const server = await serve(t);
  const inbox = { HANDRAISE_INBOX: server.url, HANDRAISE_TOKEN: await server.token("agent") };
  const output = start(t, command, { ...inbox, ...variables });
  const waiting = async () => {
    assert.equal(output.child.exitCode, null);
    const records = JSON.parse(await server.handraise("list", "--all", "--json"));
    assert.ok(records.length <= 1, "it asked twice");
    return records.find((record) => record.waiting);
  };
  await eventually("it waits", waiting);
  await server.crashAndReturn();
  const record = await eventually("it waits again", waiting);
  return { output, record, settle: (verb, ...args) => server.handraise(verb, record.id, ...args) };
}

test("Python", async (t) => {
  const { output, settle } = await paused(t, PYTHON);
  await settle("answer", "2");
  const result = JSON.parse((await output).stdout);
  assert.deepEqual([result.status, result.answers[0].selected], ["answered", ["SQLite"]]);
});

test("Java", async (t) => {
  const { output, record, settle } = await paused(t, JAVA);
  assert.equal(record.request.questions[0].options[0].description, "Markets and cafés");
  await settle("answer", "1,2", 'The "old"\ntown \\ 橋', "-");
  assert.equal(
    (await output).stdout,
    '{What would you like to do?=Food, Nature, Any "must see"?=The "old"\ntown \\ 橋, What is your budget?=}\n',
  );
});

test("Java does not pass a decline off as an answer", async (t) => {
  const { output, settle } = await paused(t, JAVA);
  await Promise.all([assert.rejects(output, /IllegalStateException.*declined/), settle("decline")]);
});

test("a wrong token is an error, and is not tried again", async (t) => {
  const variables = { HANDRAISE_INBOX: (await serve(t)).url, HANDRAISE_TOKEN: "wrong" };
  for (const command of [PYTHON, JAVA]) {
    await assert.rejects(start(t, command, variables), /the token is wrong/);
  }
});

test("the Vercel AI SDK", async (t) => {
  const model = await listen(t, process.env.SCRIPTED_MODEL_BIN);
  const call = { name: "askUser", arguments: { question: "Which cache?", options: ["Memory", "Redis"] } };
  model.child.stdin.end(`${JSON.stringify({ calls: [call] })}\n${JSON.stringify({ text: "Done." })}\n`);
  const agent = [process.execPath, example("vercel-ai/agent.js"), "Add a cache"];
  const { output, settle } = await paused(t, agent, { MODEL_URL: `${model.url}/v1`, MODEL: "scripted" });
  await settle("answer", "Whichever is smaller");
  assert.equal((await output).stdout, "Done.\n");
  await model.lines.next();
  assert.match((await model.lines.next()).value, /Whichever is smaller/);
});

test("in the Rust application, two users see and answer only their own questions", async (t) => {
  const { url } = await listen(t, join(dirname(BINARY), "examples/own_front_end"));
  const send = (authorization, path, body) =>
    fetch(url + path, {
      method: body ? "POST" : "GET",
      headers: { authorization, "content-type": "application/json" },
      body: JSON.stringify(body),
    });
  const questions = async (user) => (await send(user, "/questions")).json();
  const answer = (user, id, label) =>
    send(user, `/questions/${id}`, { answers: [{ id: "q1", selected: [label] }] });
  const [tasks, ids] = [{}, {}];
  for (const user of ["a", "b"]) {
    assert.deepEqual(await questions(user), []);
    tasks[user] = send(user, "/task", {});
    ids[user] = (await eventually("it asks", async () => (await questions(user))[0])).id;
  }
  assert.equal((await questions("a")).length, 1);
  assert.equal((await answer("a", ids.b, "Postgres")).status, 404);
  assert.equal((await answer("b", ids.b, "Oracle")).status, 400);
  for (const [user, label] of Object.entries({ b: "SQLite", a: "Postgres" })) {
    assert.equal((await answer(user, ids[user], label)).status, 200);
    assert.match(await (await tasks[user]).text(), new RegExp(label));
  }
});
