// The person sees what was written, and the agent gets what the person meant.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { eventually, overflow, PHONE, read, scenario, sees, send, watchSends } from "./harness.js";
import { APPROVAL, DATABASE } from "./samples.js";

const zones = (count) => Array.from({ length: count }, (_, n) => `zone-${n + 1}x`);
const chosen = (page) => page.locator(".option:has(input:checked) .label").allInnerTexts();

scenario(
  "a form says what its deadline will do, and any typing holds that off",
  async (desk, page) => {
    await desk.open();
    const id = await desk.ask({ question: "Region?", options: zones(12), recommended: 1 });
    await sees(page, "At the deadline the agent goes on with “zone-2x”");
    const deadline = async () => Date.parse((await desk.record(id)).expiresAt);
    const typingHolds = async (field) => {
      const before = await deadline();
      await field.pressSequentially("no");
      await eventually("the deadline moves", async () => (await deadline()) > before);
    };
    await page.getByRole("button", { name: "Decline…" }).click();
    await sees(page.getByRole("dialog"), "At the deadline the agent goes on with");
    await sees(page, /^(5\d s|1 min) left$/);
    await typingHolds(page.getByLabel("Reason"));
    await page.keyboard.press("Escape");
    await typingHolds(page.getByLabel("Filter 12 options"));

    await page.goto(`${desk.url}/#request=${await desk.ask(APPROVAL)}`);
    await sees(page, "At the deadline this expires, and is not approved");
  },
  { config: '[deadline]\nafter = "45s"\nthen = "recommended"' },
);

scenario(
  "rendering loses nothing of a command, a diff or a table, and the source is one tap away",
  async (desk, page) => {
    const command = "rm -rf src/__pycache__ *.tmp *.log";
    const context = `I will **run** ${command}\n\n| Filter | Keeps |\n|---|---|\n| \`a | b\` | the last cell |`;
    const options = [
      { label: "Unfenced", preview: "@@ -1 +1 @@\n- old\n+ new" },
      { label: "Patch", preview: "```patch\n-old\n+new\n```" },
    ];
    await desk.open(await desk.ask({ kind: "approval", context, question: "Go?", options }));
    await sees(page, `I will run ${command}`);
    assert.deepEqual(await page.getByRole("cell").allInnerTexts(), ["a | b", "the last cell"]);
    assert.deepEqual(
      (await page.locator(".preview :is(.removed, .added)").allTextContents()).map((line) => line.trim()),
      ["- old", "+ new", "-old", "+new"],
    );
    await page.getByRole("button", { name: "Source" }).first().click();
    assert.equal(await page.locator("pre:visible").first().textContent(), context);
  },
);

scenario("digits choose what the options show", async (desk, page) => {
  await desk.open();
  for (const [call, keys, wanted] of [
    [{ options: ["4", "8", "2", "1"] }, "2", ["2"]],
    [{ options: ["16 GB", "1 GB", "Unlimited"] }, "16", ["16 GB"]],
    [{ options: ["3.12", "3.1", "3.11"] }, "3.11", ["3.11"]],
    [{ options: zones(30) }, "12", ["zone-12x"]],
    [{ options: zones(30), multiSelect: true }, "12", ["zone-12x"]],
    [{ options: zones(30) }, "31", []],
    [{ options: zones(3) }, "13", ["zone-3x"]],
    [{ options: ["`4`", "`8`", "`2`"] }, "2", ["2"]],
    [{ options: ["1,000 rows", "10,000 rows"] }, "1000", ["1,000 rows"]],
    [{ options: ["1.5 GB", "5 GB", "15 GB"] }, "1,5", ["1.5 GB"]],
    [{ options: ["-1", "0", "1"] }, "-1", ["-1"]],
    [{ options: ["3.12", "3"] }, "3.13", []],
    [{ options: ["zone-1x", "1Password"] }, "1", ["zone-1x"]],
    [{ options: zones(3) }, "２", ["zone-2x"]],
  ]) {
    const question = `Which of these, ${randomUUID()}?`;
    await page.goto(`${desk.url}/#request=${await desk.ask({ question, ...call })}`);
    const first = page.getByRole("group", { name: question }).locator(".option input").first();
    await first.focus();
    await first.evaluate((input, keys) => {
      for (const key of keys) input.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    }, keys);
    assert.deepEqual(await chosen(page), wanted);
    const shownKeys = await page.locator(".option kbd:visible").allTextContents();
    assert.deepEqual(shownKeys, call.options[0] === "zone-1x" ? call.options.map((_, n) => `${n + 1}`) : []);
  }
});

scenario("a model's own Other leads to the text field, and is not sent bare", async (desk, page) => {
  const id = await desk.ask({ question: "Queue?", options: ["Redis", "Other", "NATS"] });
  await desk.open(id);
  const sends = watchSends(page);
  await page.getByRole("radio", { name: "Redis" }).check();
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("ArrowDown");
  assert.deepEqual(await chosen(page), ["NATS"]);
  await page.getByText("Other", { exact: true }).click();
  await page.locator("textarea:focus").waitFor();
  await send(page);
  await sees(page, "Say what you mean by “Other”");
  assert.deepEqual(sends, []);
  await page.keyboard.type("Kafka");
  await send(page);
  assert.equal((await desk.result(id)).answers[0].text, "Kafka");
});

scenario("Other on an approval leads to the note, since own words would deny", async (desk, page) => {
  const id = await desk.ask({ kind: "approval", question: "Deploy?", options: ["Allow", "Deny", "Other"] });
  await desk.open(id);
  await read();
  await page.getByRole("button", { name: "Other" }).click();
  await page.keyboard.type("only staging");
  await page.getByRole("button", { name: "Other" }).click();
  const [{ selected, note }] = (await desk.result(id)).answers;
  assert.deepEqual([selected, note], [["Other"], "only staging"]);
});

scenario("all options are chosen at once, but for Other and None", async (desk, page) => {
  const id = await desk.ask({
    question: "Queues?",
    options: ["Redis", "NATS", "None of these", "Other"],
    multiSelect: true,
  });
  await desk.open(id);
  await page.getByRole("button", { name: "Choose all" }).click();
  await send(page);
  assert.deepEqual((await desk.result(id)).answers[0].selected, ["Redis", "NATS"]);
});

scenario("a recommendation that is filled in is not hidden by a filter", async (desk, page) => {
  await desk.open(
    await desk.ask({ questions: [{ question: "Region?", options: zones(12), recommended: 3 }, DATABASE] }),
  );
  await page.getByLabel("Filter 12 options").fill("zone-9");
  await page.getByRole("button", { name: "Fill in recommendations" }).click();
  await page.getByRole("radio", { name: "zone-4x", checked: true }).waitFor();
});

scenario(
  "going back closes the dialog of the request that was left",
  async (desk, page) => {
    await desk.ask(DATABASE);
    await desk.open();
    await page.getByRole("link", { name: "Which database?" }).click();
    await page.getByRole("button", { name: "Decline…" }).click();
    await page.goBack();
    await page.getByRole("dialog").waitFor({ state: "detached" });
  },
  { viewport: PHONE },
);

scenario(
  "code in a question or a label is set as code, and a command keeps its backticks",
  async (desk, page) => {
    const id = await desk.ask({
      question: "Rename `fooBar`?",
      options: ["To `foo_bar`", "No ` tick", "rm -rf `pwd`", "cd `pwd`/build"],
    });
    await desk.ask({ action: { tool: "Bash", input: { command: "echo `whoami`" } } });
    await desk.open(id);
    assert.deepEqual(await page.locator("form code").allTextContents(), ["fooBar", "foo_bar"]);
    for (const kept of ["No ` tick", "rm -rf `pwd`", "cd `pwd`/build"]) await sees(page, kept);
    await sees(page.locator("#rows"), "Rename fooBar?");
    await sees(page.locator("#rows"), "echo `whoami`");
    await page.getByRole("radio", { name: "To foo_bar" }).check();
    await send(page);
    assert.equal((await desk.result(id)).answers[0].selected[0], "To `foo_bar`");
  },
);

scenario(
  "at 320 px, a table's prose and the draft's state have room to be read",
  async (desk, page) => {
    const prose = "It keeps all rows but needs a second service to run";
    const context = `|Store|Why|Why not|Cost|Owner|\n|-|-|-|-|-|\n|Redis|${prose}|${prose}|low|platform|`;
    await desk.open(await desk.ask({ context, questions: [DATABASE, DATABASE] }));
    for (const option of await page.getByRole("radio", { name: "SQLite" }).all()) await option.check();
    await sees(page, "Draft kept");
    const lines = (target) =>
      target.evaluate((element) => {
        const range = new Range();
        range.selectNodeContents(element);
        return range.getClientRects().length;
      });
    assert.ok((await lines(page.getByRole("cell", { name: prose }).first())) <= 3);
    assert.equal(await lines(page.getByText("Draft kept")), 1);
    assert.equal(await overflow(page), 0);
  },
  { viewport: { width: 320, height: 640 } },
);

scenario("a receipt gives the times of asking and of answering apart, and in full", async (desk, page) => {
  const id = await desk.ask(DATABASE);
  await desk.run("answer", id, "1");
  await desk.open(id);
  const { askedAt, settledAt } = await desk.record(id);
  assert.equal(await page.locator("article .badges time").getAttribute("datetime"), settledAt);
  for (const [name, time] of [
    ["Asked", askedAt],
    ["Answered", settledAt],
  ]) {
    const clock = await page.evaluate((time) => new Date(time).toLocaleTimeString(), time);
    assert.ok((await page.locator(`dt:text-is("${name}") + dd`).textContent()).includes(clock));
  }
});

scenario("a reused answer leads to its original, and can be forgotten", async (desk, page) => {
  const original = await desk.ask(DATABASE, { project: "shop" });
  await desk.run("answer", original, "1", "--remember");
  await desk.open(await desk.ask(DATABASE, { project: "shop" }));
  await page.getByRole("button", { name: "Forget…" }).click();
  await page.getByRole("button", { name: "Forget", exact: true }).click();
  await sees(page, "is no longer reused");
  assert.equal((await desk.record(await desk.ask(DATABASE, { project: "shop" }))).status, "pending");
  await page.getByRole("link", { name: "The original answer" }).click();
  await sees(page, "Answered by owner on the command line");
  assert.ok(page.url().includes(original));
});

scenario("a browser with no notifications on a secure page is not told to use HTTPS", async (desk, page) => {
  await page.addInitScript("delete globalThis.Notification");
  await desk.open();
  await page.getByRole("button", { name: "Settings" }).click();
  await sees(page, "add the page to its Home Screen");
  assert.equal(await page.getByText("HTTPS").count(), 0);
});
