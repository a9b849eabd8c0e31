// The TypeScript client, on each kind of inbox.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";
import { BadCall, Handraise, KeyReused, NoAnswer, NotFound, Unauthorized, Unavailable } from "handraise";
import { openInbox, program, run } from "./inbox.js";

const options = ["Postgres", "SQLite"];
const ODD_TEXT = 'The "old"\ntown \\ 橋 \u2028 🙂';

for (const kind of ["local", "postgres", "server"]) {
  test(`${kind}: a question and an approval wait for their answers`, async (t) => {
    const { client, person, waiting } = await openInbox(t, kind);
    const asked = client.ask("Which database?", { options });
    await person("answer", ...(await waiting()), ODD_TEXT);
    const result = await asked;
    assert.deepEqual([result.status, result.value, result.approved], ["answered", ODD_TEXT, false]);

    const approval = client.approve("Go?", {
      tool: "refund",
      input: { cents: 500 },
      editable: true,
      timeout: null,
    });
    await person("answer", ...(await waiting()), "y", "--set", "cents=250");
    const { approved, input, edited, by } = await approval;
    assert.deepEqual([approved, input, edited, by.kind], [true, { cents: 250 }, true, "person"]);
  });

  test(`${kind}: a timeout leaves the request, and its key takes it up`, async (t) => {
    const { client, person } = await openInbox(t, kind);
    for (const key of ["db", "é 橋 🙂", " two\nlines"]) {
      const first = await client.ask("Which?", { options, key, timeout: 100 });
      assert.throws(() => first.value, NoAnswer);
      await person("answer", first.id, "1");
      assert.equal((await client.ask("Which?", { options, key })).value, "Postgres");
      await assert.rejects(
        client.ask("Another?", { key }),
        (error) => error instanceof KeyReused && error.id === first.id,
      );
    }
  });

  test(`${kind}: submit, wait and withdraw`, async (t) => {
    const { client, person } = await openInbox(t, kind);
    const [one, other] = [
      await client.submitApproval({ question: "Deploy?" }),
      await client.submit("Which?"),
    ];
    assert.equal((await client.wait(one, { timeout: 0 })).status, "pending");
    await assert.rejects(client.wait(one, { signal: AbortSignal.timeout(100) }), { name: "TimeoutError" });
    assert.equal((await client.withdraw(other)).status, "withdrawn");
    await person("answer", one.id, "too risky");
    const { approved, reason, input } = await client.withdraw(one.id);
    assert.deepEqual([approved, reason, input], [false, "too risky", null]);
    await assert.rejects(client.wait("../me"), NotFound);
  });

  test(`${kind}: an abort withdraws, even before the id is known`, async (t) => {
    const { client, records, waiting } = await openInbox(t, kind);
    await assert.rejects(client.ask("Never?", { signal: AbortSignal.abort() }), { name: "AbortError" });
    for (const moment of [() => {}, waiting]) {
      const controller = new AbortController();
      const asked = client.ask("Which?", { key: moment.name || "early", signal: controller.signal });
      await moment();
      controller.abort(new Error("enough"));
      await assert.rejects(asked, /enough/);
    }
    assert.deepEqual(
      (await records()).map(({ status }) => status),
      ["withdrawn", "withdrawn"],
    );
  });
}

test("a bad call names its cause and asks nobody", async (t) => {
  const { client, records } = await openInbox(t);
  const refund = (input) => client.approve({ tool: "refund", input });
  for (const [ask, cause] of [
    [() => client.ask(" "), /question/],
    [() => client.ask("Which?", { options: "Postgres" }), /array of labels/],
    [() => client.ask("Which?", { key: "" }), /key is blank/],
    [() => client.ask("Which?", { timeoutMs: 5 }), /no option `timeoutMs`/],
    [() => client.ask("Which?", options), /\{ options \}/],
    [() => client.approve({ question: "Deploy?", quorum: 2 }), /no option `quorum`/],
    [() => client.approve({ input: {} }), /need a `tool`/],
    [() => client.approve("Deploy?", { quorum: 2 }), /no option `quorum`/],
    [() => client.submitApproval({}), /what is to be approved/],
    [() => client.ask("Which?", { timeout: "5" }), /milliseconds/],
    [() => client.wait("k3f9x2ab", { timeoutMs: 5 }), /no option `timeoutMs`/],
    [() => refund({ cents: Number.NaN }), /`cents` is NaN/],
    [() => refund({ ids: new Set([1]) }), /`ids`/],
    [() => refund({ cents: 5n }), /BigInt/],
  ]) {
    await assert.rejects(ask, (error) => error instanceof BadCall && cause.test(error.message));
  }
  assert.deepEqual(await records(), []);
});

test("a program's labels stand, a model's call is repaired, and a deadline gives no value", async (t) => {
  const { client, person, waiting } = await openInbox(t);
  const asked = client.ask("Which?", { options: ["1. Plan", "2. Build"], multiSelect: true });
  await person("answer", ...(await waiting()), "a,b");
  assert.deepEqual((await asked).values, ["1. Plan", "2. Build"]);
  const result = await client.ask({ question: "Which?", choices: options }, { expireAfter: 200 });
  assert.equal(result.toJSON().repairs.length, 1);
  assert.throws(() => result.value, /expired/);
});

test("a tilde stands for the home folder", async (t) => {
  const { settings, records } = await openInbox(t);
  await program(
    t,
    {},
    `process.env.HOME = "${settings.home}"; await new Handraise({ home: "~/" }).submit("Which?")`,
  );
  assert.equal((await records()).length, 1);
});

test("a program waits with nothing else to do, outlives its helper, and then ends", async (t) => {
  const { settings, person, waiting } = await openInbox(t);
  const output = program(t, settings, 'console.log((await client.ask("Which?")).value)');
  const [id] = await waiting();
  process.kill(Number((await run("pgrep", ["-P", output.child.pid])).stdout), "SIGKILL");
  await person("answer", id, "This");
  assert.deepEqual(await output, { stdout: "This\n", stderr: "" });
});

test("many asks share one helper, and get their own answers", async (t) => {
  const { settings, person, records, waiting } = await openInbox(t);
  const code = `const { signal } = new AbortController();
    const ask = async (_, n) => (await new Handraise(${JSON.stringify(settings)}).ask("n" + n, { signal })).value;
    console.log((await Promise.all(Array.from({ length: 40 }, ask))).join())`;
  const output = program(t, settings, code);
  await waiting(40);
  assert.match((await run("pgrep", ["-P", output.child.pid])).stdout, /^\d+\n$/);
  for (const { id, request } of await records()) await person("answer", id, request.questions[0].question);
  assert.deepEqual(await output, {
    stdout: `${Array.from({ length: 40 }, (_, n) => `n${n}`)}\n`,
    stderr: "",
  });
});

test("it rides out a server's restart, before and while it waits", async (t) => {
  const { settings, person, records, waiting, crash, comeBack } = await openInbox(t, "server");
  await crash();
  await assert.rejects(new Handraise(settings).ask("Which?", { timeout: 100 }), Unavailable);
  const output = program(t, settings, 'console.log((await client.ask("Which?")).value)');
  assert.match(String(await once(output.child.stderr, "data")), /trying again/);
  await comeBack();
  const [id] = await waiting();
  await crash();
  await person("answer", id, "This");
  await comeBack();
  assert.equal((await output).stdout, "This\n");
  assert.equal((await records()).length, 1);
});

test("a wrong token, another server and bad settings fail with no second try", async (t) => {
  const { settings } = await openInbox(t, "server");
  const warn = t.mock.method(console, "warn");
  const other = createServer((_, response) => response.end("<html>")).listen(0, "127.0.0.1");
  t.after(() => other.close());
  await once(other, "listening");
  const ask = (changes) => new Handraise({ ...settings, ...changes }).ask("Which?");
  await assert.rejects(ask({ token: "wrong" }), Unauthorized);
  await assert.rejects(ask({ inbox: `http://127.0.0.1:${other.address().port}` }), /check the address/);
  await assert.rejects(ask({ inbox: "http://127.0.0.1:port" }), { code: "bad_settings" });
  await assert.rejects(ask({ token: undefined }), /HANDRAISE_TOKEN/);
  assert.equal(warn.mock.callCount(), 0);
});

test("a runtime that has only fetch reaches a server", async (t) => {
  const { settings, person, waiting } = await openInbox(t, "server");
  const hooks = `export function resolve(name, context, next) {
    if (name.startsWith("node:")) throw new Error(name + " was imported");
    return next(name, { ...context, conditions: ["worker", "import"] });
  }`;
  const asModule = (code) => `data:text/javascript,${encodeURIComponent(code)}`;
  const flags = [
    "--import",
    asModule(`import { register } from "node:module"; register("${asModule(hooks)}");`),
  ];
  const output = program(t, settings, 'console.log((await client.ask("Which?")).value)', flags);
  await person("answer", ...(await waiting()), "This");
  assert.equal((await output).stdout, "This\n");
  await assert.rejects(program(t, {}, "", flags), /can reach only a server/);
});
