// A slow network, and proxies on the way.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { eventually, holdCalls, read, scenario, sees, send } from "./harness.js";
import { APPROVAL, DATABASE } from "./samples.js";

const button = (page, name) => page.getByRole("button", { name, exact: true });
const pending = async (desk) => (await desk.api("sam", "person", "GET", "/v1/count?status=pending")).count;

/** Runs `body` with the sign-in link as it is through a proxy, which passes all headers on as nginx does. */
async function behindProxy(desk, { password, buffers }, body) {
  const proxy = createServer((asked, reply) => {
    if (password && asked.headers.authorization !== `Basic ${btoa(password)}`) {
      return reply.writeHead(401, { "www-authenticate": 'Basic realm="inbox"' }).end();
    }
    const { method, headers } = asked;
    const onward = request(desk.url + asked.url, { method, headers }, async (response) => {
      const whole = buffers && (await response.toArray().catch(() => []));
      reply.writeHead(response.statusCode, response.headers);
      if (whole) reply.end(Buffer.concat(whole));
      else response.pipe(reply);
    });
    reply.on("close", () => onward.destroy());
    asked.pipe(onward.on("error", () => reply.destroy()));
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  try {
    await body(desk.link.replace(desk.url, `http://127.0.0.1:${proxy.address().port}`));
  } finally {
    proxy.close().closeAllConnections();
  }
}

scenario("a form is locked while it is sent, also for one who leaves and comes back", async (desk, page) => {
  const [id] = [await desk.ask(DATABASE), await desk.ask({ question: "Name?" })];
  await desk.open(id);
  const [next, words] = [await holdCalls(page, "**/answer"), page.getByLabel("In your own words")];
  const isLocked = async () =>
    (await words.isDisabled()) &&
    (await page.getByRole("radio").first().isDisabled()) &&
    (await button(page, "Decline…").isDisabled());
  await words.fill("DuckDB");
  await read();
  await words.press("Control+Enter");
  await sees(page, "Sending…");
  assert.ok(await isLocked());
  await (await next()).abort();
  await sees(page, "Not confirmed");
  await page.keyboard.type(", or not");
  assert.equal(await words.inputValue(), "DuckDB, or not");

  await send(page);
  await page.getByRole("link", { name: "Name?" }).click();
  await page.getByLabel("Your answer").fill("not locked");
  await page.getByRole("link", { name: "Which database?" }).click();
  await sees(page, "Sending…");
  assert.ok(await isLocked());
  await (await next()).continue();
  await sees(page, "Answered by owner");
  assert.equal((await desk.result(id)).answers[0].text, "DuckDB, or not");
});

scenario("an approval says that it is being sent", async (desk, page) => {
  await desk.open(await desk.ask(APPROVAL));
  await holdCalls(page, "**/answer");
  await read();
  await button(page, "Allow").click();
  await sees(page, "Sending…");
  assert.ok(await button(page, "Deny").isDisabled());
});

scenario("a decline that is on its way offers no Cancel that would not hold", async (desk, page) => {
  const id = await desk.ask(DATABASE);
  await desk.open(id);
  const next = await holdCalls(page, "**/decline");
  await button(page, "Decline…").click();
  await button(page, "Decline").click();
  const decline = await next();
  for (const _ of [1, 2]) await page.keyboard.press("Escape");
  assert.ok(await button(page, "Cancel").isDisabled());
  assert.ok(await page.getByLabel("Reason").isDisabled());
  await decline.abort();
  await sees(page, "That did not work");
  await button(page, "Cancel").click();
  await page.getByRole("dialog").waitFor({ state: "detached" });
  assert.equal((await desk.record(id)).status, "pending");
});

scenario(
  "Cancel stops what is left of a decline of 40, which shows its progress and its result",
  async (desk, page) => {
    await desk.askAndGo(40);
    await desk.open();
    const next = await holdCalls(page, "**/decline");
    const declineAll = async () => {
      await page.getByRole("button", { name: "Decline all whose askers are gone" }).click();
      await button(page, "Decline").click();
    };
    await declineAll();
    for (const _ of [1, 2]) await (await next()).continue();
    const third = await next();
    await sees(page, "Declined 2 of 40 requests.");
    await button(page, "Cancel").click();
    await page.getByRole("dialog").waitFor({ state: "detached" });
    await third.continue();
    await sees(page, "Declined 3 of 40 requests. You stopped the rest.");
    assert.equal(await pending(desk), 37);

    await page.unrouteAll();
    await declineAll();
    await sees(page.locator("#messages"), "Declined 37 of");
    assert.equal(await pending(desk), 0);
  },
);

scenario("a send that fails after the person has left is reported, with the way back", async (desk, page) => {
  const [id] = [await desk.ask(DATABASE), await desk.ask({ question: "Name?" })];
  await desk.open(id);
  const next = await holdCalls(page, "**/answer");
  await page.getByLabel("In your own words").fill("DuckDB");
  await send(page);
  await page.getByRole("link", { name: "Name?" }).click();
  await page.getByLabel("Your answer").waitFor();
  await (await next()).abort();
  await sees(page, "Not confirmed: the server cannot be reached");
  await page.getByRole("link", { name: "Your answer to bot" }).click();
  assert.equal(await page.getByLabel("In your own words").inputValue(), "DuckDB");
});

scenario("behind a proxy that buffers the event stream, requests still come and go", (desk, page) =>
  behindProxy(desk, { buffers: true }, async (link) => {
    await page.goto(link);
    await sees(page, "Nobody is waiting");
    const id = await desk.ask(DATABASE);
    await page.getByRole("link", { name: "Which database?" }).waitFor();
    await eventually("it is counted", async () => (await page.title()) === "(1) handraise");
    await desk.run("answer", id, "1");
    await sees(page, "Answered by owner on the command line");
    assert.ok(await page.getByText("Trying to reach the server").isHidden());
  }),
);

scenario("behind a proxy that asks for a password, a person signs in and answers", (desk, page) =>
  behindProxy(desk, { password: "ada:open" }, async (link) => {
    const id = await desk.ask(DATABASE);
    await desk.context.setExtraHTTPHeaders({ authorization: `Basic ${btoa("ada:open")}` });
    await page.goto(link);
    await page.getByRole("radio", { name: "SQLite" }).check();
    await send(page);
    assert.equal((await desk.result(id)).answers[0].selected[0], "SQLite");
  }),
);
