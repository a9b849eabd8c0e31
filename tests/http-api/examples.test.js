// The examples that use no library of ours, as a reader would run them.

import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { BINARY, eventually, listen, run, serve } from "./server.js";

const example = (path) => fileURLToPath(new URL(`../../examples/${path}`, import.meta.url));
const JAVA = ["java", "-Dfile.encoding=UTF-8", "-Dstdout.encoding=UTF-8", example("java/Handraise.java")];

function start(t, [program, ...args], variables) {
  const output = run(program, args, { env: { PATH: process.env.PATH, ...variables } });
  t.after(() => output.child.kill("SIGKILL"));
  return output;
}

/** Runs an example until it waits, after both it and its server have crashed once. */
async function paused(t, command) {
  const server = await serve(t);
  const inbox = { HANDRAISE_INBOX: server.url, HANDRAISE_TOKEN: await server.token("agent") };
  let output = start(t, command, inbox);
  const waiting = async () => {
    assert.equal(output.child.exitCode, null);
    const records = JSON.parse(await server.handraise("list", "--all", "--json"));
    assert.ok(records.length <= 1, "it asked twice");
    return records.find((record) => record.waiting);
  };
  await eventually("it waits", waiting);
  output.child.kill("SIGKILL");
  await assert.rejects(output);
  await server.crashAndReturn();
  output = start(t, command, inbox);
  await eventually("it waits after its restart", waiting);
  await server.crashAndReturn();
  const record = await eventually("it waits again", waiting);
  return { output, record, settle: (verb, ...args) => server.handraise(verb, record.id, ...args) };
}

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
  await assert.rejects(start(t, JAVA, variables), /the token is wrong/);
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
