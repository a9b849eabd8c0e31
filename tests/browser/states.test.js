// Every state of the page, in both themes and both widths: axe-core finds nothing, and nothing
// overflows. With SCREENSHOTS set to a folder, each is also saved there.

import assert from "node:assert/strict";
import { holdCalls, inspect, PHONE, scenario, sees, send } from "./harness.js";
import { LAYOUTS, LOG, onDisk, pick, SHOT } from "./pictures.js";
import {
  AHEAD,
  APPROVAL,
  DATABASE,
  DEPLOY_KEY,
  MIGRATION,
  PUSH,
  RELEASE,
  SESSIONS,
  TURN,
} from "./samples.js";

async function busyInbox(desk) {
  const ask = (call, agent, folder, more) =>
    desk.ask(call, { agent, project: `example.com/${folder}`, folder: `/src/${folder}`, ...more });
  const ids = {
    sessions: await ask(SESSIONS, "claude-code", "shop", { branch: "fix-logins" }),
    migration: await ask(MIGRATION, "codex", "billing", { branch: "main", expireAfter: "45m" }),
    approval: await ask(APPROVAL, "deploy", "infra", { machine: "ci-3" }),
    ahead: await ask(AHEAD, "gemini", "cli", { branch: "flags" }),
  };
  for (const [id, agent] of [
    [ids.sessions, "claude-code"],
    [ids.migration, "codex"],
    [ids.approval, "deploy"],
  ]) {
    desk.result(id, agent).catch(() => {});
  }
  return ids;
}

async function visit(desk, id, text) {
  await desk.page.goto(`${desk.url}/#request=${id}`);
  await desk.page.locator("article").getByText(text).first().waitFor();
}

scenario("signing in, and the empty and failed states", async (desk, page) => {
  await page.goto(`${desk.url}/#sign-in=wrong`);
  await sees(page, "That link does not work");
  await inspect(page, "sign-in");
  await desk.open();
  await sees(page, "Nobody is waiting");
  await inspect(page, "empty");
  await page.getByRole("button", { name: "Settings" }).click();
  await inspect(page, "settings");
  await page.keyboard.press("Escape");
  await visit(desk, "nothing", "No such request");
  await inspect(page, "not-found");
});

scenario(
  "the inbox and its forms",
  async (desk, page) => {
    const ids = await busyInbox(desk);
    await desk.open();
    await sees(page, "Working ahead");
    await page.getByRole("button", { name: "Filter" }).click();
    await inspect(page, "inbox");
    await page.getByRole("button", { name: "Filter" }).click();
    await page.getByRole("radio", { name: "Postgres" }).check();
    await sees(page, "Draft kept");
    await inspect(page, "one-question");
    await page.getByRole("button", { name: "Decline…" }).click();
    await inspect(page, "decline");
    await visit(desk, ids.migration, "Which unit");
    await page.getByRole("button", { name: "Fill in recommendations" }).click();
    await page.getByRole("checkbox", { name: "A unit test" }).check();
    await page.getByRole("button", { name: "Add a note", exact: true }).first().click();
    await inspect(page, "several-questions");
    await visit(desk, ids.approval, "Run this command?");
    await inspect(page, "approval");
    await page.getByRole("button", { name: "Change the input" }).click();
    await page.getByLabel("Reason to deny").fill("Not on a Friday");
    await inspect(page, "approval-edited");
    await visit(desk, ids.ahead, "going on with");
    await send(page);
    await sees(page, "Nothing is answered yet");
    await inspect(page, "nothing-answered");
    await page.getByLabel("In your own words").fill("--plan");
    await desk.stop("SIGKILL");
    await sees(page, "Trying to reach the server");
    await send(page);
    await sees(page, "Not confirmed");
    await inspect(page, "offline");
  },
  { viewport: PHONE },
);

scenario("receipts and the history", async (desk, page) => {
  const ids = await busyInbox(desk);
  await desk.open(ids.sessions);
  await page.getByRole("radio", { name: "Postgres" }).check();
  await page.getByLabel("In your own words").fill("Expire them after 30 days.");
  await page.getByRole("checkbox", { name: "Remember" }).check();
  await send(page);
  await sees(page, "Collected by the agent");
  await inspect(page, "collected");
  await visit(desk, ids.ahead, "going on with");
  await page.getByLabel("In your own words").fill("--plan, as Terraform has it");
  await desk.run("answer", ids.ahead, "2");
  await sees(page, "Your draft was not sent");
  await inspect(page, "answered-elsewhere");
  await desk.run("decline", ids.approval, "--reason", "Not on a Friday");
  await desk.run("withdraw", ids.migration);
  await desk.ask(SESSIONS, { agent: "claude-code", project: "example.com/shop" });
  await desk.ask(DATABASE, { expireAfter: "1ms" });
  await page.getByRole("link", { name: "History" }).click();
  await sees(page, "Expired");
  await inspect(page, "history");
  await page.getByRole("link", { name: "Bash: terraform apply" }).click();
  await sees(page, "Declined by owner");
  await inspect(page, "declined");
});

scenario("an agent that has stopped, and an answer that came second", async (desk, page) => {
  const id = await desk.ask(DATABASE);
  await desk.api("bot", "agent", "POST", `/v1/requests/${id}/stopped`);
  await desk.open(id);
  await sees(page, `I have replied to request ${id}`);
  await inspect(page, "stopped");
  await desk.run("answer", id, "SQLite");
  const answers = [{ id: "q1", selected: ["Postgres"] }];
  await desk.api("ada", "person", "POST", `/v1/requests/${id}/supersede?via=host`, { answers });
  await sees(page, /The agent did not get the answer below.*first:Postgres/);
  assert.equal(await page.getByText("Collected by the agent").count(), 0);
  await inspect(page, "superseded");
});

scenario("hosts' stops, while away", async (desk, page) => {
  await desk.run("away");
  const [push, turn] = [await desk.ask(PUSH), await desk.ask(TURN)];
  await desk.open(push);
  await sees(page, "You are away");
  await inspect(page, "always-allow");
  await visit(desk, turn, "has ended its turn");
  await inspect(page, "ended-turn");
});

scenario("a crowded inbox, and what is said of it", async (desk, page) => {
  await desk.askAndGo(3);
  await desk.open();
  await page.getByRole("searchbox").fill("walrus");
  await sees(page, "Nothing matches");
  await desk.ask(DATABASE);
  await sees(page, "New from bot");
  await page.goto(`${desk.url}/#search=walrus`);
  await inspect(page, "nothing-matches");
  await page.getByRole("button", { name: "Clear filters" }).click();
  const next = await holdCalls(page, "**/decline");
  await page.getByRole("button", { name: "Decline all" }).click();
  await page.getByRole("button", { name: "Decline", exact: true }).click();
  await (await next()).continue();
  const second = await next();
  await inspect(page, "declining");
  await page.keyboard.press("Escape");
  await second.continue();
  await sees(page, "You stopped the rest");
  await inspect(page, "stopped-declining");
});

scenario("the source, a form on its way, one that failed, and a reused answer", async (desk, page) => {
  const id = await desk.ask(SESSIONS, { project: "shop", expireAfter: "45m" });
  await desk.open(id);
  await page.getByRole("button", { name: "Source" }).click();
  await page.getByRole("radio", { name: "Redis" }).check();
  await inspect(page, "source");
  const next = await holdCalls(page, "**/answer");
  await send(page);
  const answer = await next();
  await inspect(page, "sending");
  await visit(
    desk,
    await desk.ask({ question: "Rename `fooBar`?", options: ["To `foo_bar`", "Other"] }),
    "Rename",
  );
  await answer.abort();
  await sees(page, "Not confirmed");
  await inspect(page, "failed-elsewhere");
  await page.getByRole("button", { name: "Dismiss" }).click();
  await desk.run("answer", id, "1", "--remember");
  await visit(desk, await desk.ask(SESSIONS, { project: "shop" }), "The original answer");
  await inspect(page, "reused");
});

scenario(
  "pictures, and files that are attached, on their way, failed and refused",
  async (desk, page) => {
    await desk.open(await desk.ask(LAYOUTS));
    await page.getByRole("radio", { name: "Sidebar" }).check();
    await inspect(page, "pictures");
    await page.getByRole("button", { name: "side.png" }).click();
    await inspect(page, "viewer");
    await page.keyboard.press("Escape");
    await pick(page, SHOT, LOG);
    await page.getByRole("link", { name: "build.log" }).waitFor();
    await page.getByRole("button", { name: "Enlarge shot.png" }).waitFor();
    const next = await holdCalls(page, "**/attachments?*");
    await pick(page, { ...LOG, name: "failed.log" });
    await (await next()).abort();
    await pick(page, { ...LOG, name: "slow.log" });
    await pick(page, ...(await onDisk(desk, { name: "film.mov", buffer: Buffer.alloc(11 << 20) })));
    const slow = await next();
    await inspect(page, "attaching");
    await slow.continue();
    await page.getByRole("button", { name: "Remove failed.log" }).click();
    await send(page);
    await sees(page, "Attached to the answer");
    await inspect(page, "attached");
  },
  { viewport: PHONE },
);

scenario("a secret, and typed fields with a refusal", async (desk, page) => {
  await desk.open(await desk.ask(DEPLOY_KEY));
  await page.getByLabel("Your secret").focus();
  await page.keyboard.insertText("two\nlines");
  await inspect(page, "secret");
  await send(page);
  await sees(page, "It was given");
  await inspect(page, "secret-given");
  await visit(desk, await desk.ask(RELEASE), "How many");
  await page.getByLabel("Your answer").first().fill("lots");
  await send(page);
  await sees(page, "Not sent");
  await inspect(page, "typed");
});
