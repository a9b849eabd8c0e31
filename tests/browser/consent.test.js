// Only a deliberate act sends anything.

import assert from "node:assert/strict";
import { eventually, read, scenario, sees, send, watchSends } from "./harness.js";
import { DATABASE } from "./samples.js";

scenario(
  "a recommendation is not chosen, and clicks and Enter on an option only select",
  async (desk, page) => {
    const id = await desk.ask(DATABASE);
    await desk.open(id);
    const sends = watchSends(page);
    assert.equal(await page.getByRole("radio", { checked: true }).count(), 0);
    await read();
    await page.getByRole("radio", { name: "SQLite Recommended" }).dblclick();
    await page.keyboard.press("Enter");
    await page.keyboard.press("Escape");
    await sees(page, "Draft kept");
    await page.close();
    assert.deepEqual([sends, (await desk.record(id)).status], [[], "pending"]);
  },
);

scenario("Enter never sends from a text box, nor Ctrl+Enter from an input method", async (desk, page) => {
  const id = await desk.ask({ question: "名前は？" });
  await desk.open(id);
  const [sends, box] = [watchSends(page), page.getByLabel("Your answer")];
  await read();
  await box.fill("にほん");
  await box.press("Enter");
  for (const state of [{ isComposing: true }, { keyCode: 229 }, { repeat: true }]) {
    await box.dispatchEvent("keydown", { key: "Enter", ctrlKey: true, ...state });
  }
  await sees(page, "Draft kept");
  assert.deepEqual(sends, []);
  await box.dispatchEvent("keydown", { key: "Enter", ctrlKey: true });
  assert.equal((await desk.result(id)).answer, "にほん\n");
});

scenario("a question that arrives while typing takes neither focus nor keys", async (desk, page) => {
  const first = await desk.ask({ question: "Name?" });
  await desk.open(first);
  await page.getByLabel("Your answer").pressSequentially("atl");
  const second = await desk.ask(DATABASE);
  await page.getByRole("link", { name: "Which database?" }).waitFor();
  await page.keyboard.type("as");
  await read();
  await page.keyboard.press("Control+Enter");
  assert.equal((await desk.result(first)).answer, "atlas");
  await sees(page, "Next request");
  for (const key of ["1", "Enter", "Control+Enter"]) await page.keyboard.press(key);
  await sees(page, "Collected by the agent");
  assert.equal((await desk.record(second)).status, "pending");
});

scenario("a form that has just appeared sends nothing, even with a draft in it", async (desk, page) => {
  const id = await desk.ask(DATABASE);
  await desk.api("owner", "person", "PUT", `/v1/requests/${id}/draft`, {
    answers: [{ id: "q1", selected: ["SQLite"] }],
  });
  await page.addInitScript(() => {
    // Held still, so that the click falls 299 ms after the form however slow the machine is.
    globalThis.elapsed = 0;
    performance.now = () => globalThis.elapsed;
  });
  const sends = watchSends(page);
  await desk.open(id);
  await page.evaluate("elapsed = 299");
  await send(page);
  assert.deepEqual([sends, (await desk.record(id)).status], [[], "pending"]);
  await page.evaluate("elapsed = 1000");
  await send(page);
  assert.equal((await desk.result(id)).status, "answered");
});

scenario("an answer that could not be sent is not sent later by itself", async (desk, page) => {
  const id = await desk.ask(DATABASE);
  await desk.open(id);
  await page.getByRole("radio", { name: "SQLite" }).check();
  await desk.stop("SIGKILL");
  await send(page);
  await sees(page, "Not confirmed");
  assert.equal(await page.getByText("Saved", { exact: true }).count(), 0);
  await desk.serve();
  await desk.ask({ question: "Another?" });
  await page.getByRole("link", { name: "Another?" }).waitFor();
  assert.equal((await desk.record(id)).status, "pending");
  await send(page);
  await sees(page, "Saved");
});

scenario(
  "a decline, a withdrawal, an expiry and a default each say who decided",
  async (desk, page) => {
    const [declined, withdrawn] = [await desk.ask(DATABASE), await desk.ask(DATABASE)];
    await desk.open(declined);
    await desk.run("decline", declined);
    await sees(page, "Declined by owner on the command line");
    await desk.run("withdraw", withdrawn);
    for (const [id, sentence] of [
      [withdrawn, "Withdrawn by bot"],
      [await desk.ask({ question: "Name?" }, { agent: "hasty" }), "Nobody answered before the deadline"],
      [
        await desk.ask(DATABASE, { agent: "hasty" }),
        "Nobody answered: the deadline took the recommended options",
      ],
    ]) {
      await page.goto(`${desk.url}/#request=${id}`);
      await sees(page, sentence);
      assert.equal(await page.getByText("Saved", { exact: true }).count(), 0);
    }
  },
  { config: '[deadline.agents.hasty]\nafter = "1ms"\nthen = "recommended"' },
);

scenario("declining all whose askers are gone leaves the others", async (desk, page) => {
  const ahead = await desk.run("ask", "--no-wait", "Not waited for?");
  const killed = desk.start("ask", "Killed?");
  const waiting = desk.start("ask", "Still here?");
  await desk.open();
  await eventually("both wait", async () => (await page.locator("#rows").getByText("Waiting").count()) === 2);
  killed.kill("SIGKILL");
  await page.getByRole("button", { name: "Decline all whose askers are gone" }).click();
  await sees(page, "Decline 1 request?");
  await page.getByRole("button", { name: "Decline", exact: true }).click();
  await page.getByRole("link", { name: "Killed?" }).waitFor({ state: "detached" });
  assert.equal(JSON.parse(await desk.run("list", "--json")).length, 2);
  assert.deepEqual([(await desk.record(ahead)).status, waiting.exitCode], ["pending", null]);
});
