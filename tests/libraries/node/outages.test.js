// The TypeScript client behind a proxy that loses replies, or that stands for an old server.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFile, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { Handraise, NoSecret } from "handraise";
import { openInbox } from "./inbox.js";

const SECRET = "zq7Xw2Lk9Vb4Nm8Rt5Yp3Hd6";

/** A client whose every request gets the status and body that `reply(path, forward)` gives. */
async function behindProxy(t, { settings }, reply) {
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    const body = (await text(request)) || undefined;
    const [status, content] = await reply(url, async () => {
      const real = await fetch(settings.inbox + url, { method, headers, body });
      return [real.status, await real.text()];
    });
    response.writeHead(status).end(content);
  }).listen(0, "127.0.0.1");
  t.after(() => server.close());
  await once(server, "listening");
  return new Handraise({ ...settings, inbox: `http://127.0.0.1:${server.address().port}` });
}

async function giveSecret({ settings, person }, id) {
  const answer = join(settings.home, "answer.json");
  await writeFile(answer, JSON.stringify({ answers: [{ id: "q1", text: SECRET }] }));
  await person("answer", id, "--file", answer);
}

for (const way of ["ask", "ask again", "wait"]) {
  test(`${way}: a lost reply loses no secret`, async (t) => {
    const [inbox, warn] = [await openInbox(t, "server"), t.mock.method(console, "warn", () => {})];
    let replies = 0;
    const client = await behindProxy(t, inbox, async (_, forward) => {
      const [status, body] = await forward();
      if (status === 201) await giveSecret(inbox, JSON.parse(body).id);
      return body.includes(SECRET) && ++replies === 1 ? [502, "<html>"] : [status, body];
    });
    const call = ["The API key?", { secret: true, key: "api" }];
    const request = way !== "ask" && (await inbox.client.submit(...call));
    if (request) await giveSecret(inbox, request.id);
    const result = await (way === "wait" ? client.wait(request) : client.ask(...call));
    assert.deepEqual([result.value, replies, warn.mock.callCount()], [SECRET, 2, 0]);
    const again = await inbox.client.wait(result);
    assert.throws(() => again.value, NoSecret);
  });
}

test("a secret that cannot be collected is given all the same", async (t) => {
  const [inbox, warn] = [await openInbox(t, "server"), t.mock.method(console, "warn", () => {})];
  const client = await behindProxy(t, inbox, (path, forward) =>
    path.includes("/collect") ? [502] : forward(),
  );
  const { id } = await client.submit("The API key?", { secret: true });
  await giveSecret(inbox, id);
  assert.equal((await client.wait(id, { timeout: 0 })).value, SECRET);
  assert.match(warn.mock.calls[0].arguments[0], /not marked as collected/);
});

test("an ordinary question needs no collect, and works with the first release", async (t) => {
  const [inbox, paths] = [await openInbox(t, "server"), []];
  const client = await behindProxy(t, inbox, async (path, forward) => {
    paths.push(path);
    const detail = "bad parameter: collect: unknown field `collect`, expected `wait` or `dialect`";
    if (/result.*collect=/.test(path)) return [400, JSON.stringify({ code: "invalid", detail })];
    const [status, body] = await forward();
    if (status === 201) await inbox.person("answer", JSON.parse(body).id, "This");
    return [status, body];
  });
  const result = await client.ask("Which?");
  assert.ok(paths.length === 2 && !paths.join().includes("collect"), paths.join());
  assert.equal((await client.wait(result)).value, "This");
});

test("each mark of a secret needs a new server", async (t) => {
  const [inbox, needs] = [await openInbox(t, "server"), []];
  const client = await behindProxy(t, inbox, (path, forward) => {
    needs.push(path.includes("needs=richer"));
    return forward();
  });
  for (const call of JSON.parse(await readFile(new URL("../secret-marks.json", import.meta.url)))) {
    const { request } = JSON.parse(await inbox.person("show", "--json", (await client.submit(call)).id));
    assert.equal(needs.at(-1), request.questions[0].secret ?? false, JSON.stringify(call));
  }
  assert.equal(needs.filter((it) => !it).length, 3);
});
