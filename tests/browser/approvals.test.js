// An approval on the page: what it shows, and what each button sends.

import assert from "node:assert/strict";
import { once } from "node:events";
import { eventually, overflow, PHONE, read, scenario, sees, watchSends } from "./harness.js";

const REFUND = { action: { tool: "refund", input: { order: "A1", cents: 990_000 }, editable: true } };

const option = (page, name) => page.getByRole("button", { name, exact: true });

async function press(page, name) {
  await read();
  await option(page, name).click();
}

for (const [name, reason, code, verdict, tone] of [
  ["Allow", "", 0, "Approved", "granted"],
  ["Deny", "", 7, "Denied", "withheld"],
  ["Deny", "not today", 7, "Denied", "withheld"],
]) {
  scenario(
    `one press of ${name} with the reason "${reason}" ends \`approve\` with ${code}`,
    async (desk, page) => {
      const ended = once(desk.start("approve", "Deploy?"), "exit");
      const { id } = await eventually("it asks", async () => JSON.parse(await desk.run("list", "--json"))[0]);
      await desk.open(id);
      await page.getByLabel("Reason to deny").fill(reason);
      await press(page, name);
      assert.equal((await ended)[0], code);
      await page.locator(`.verdict.${tone}`).getByText(`${verdict} by owner`).waitFor();
      assert.equal((await desk.record(id)).reason, reason || null);
      await page.getByRole("link", { name: "History" }).click();
      await page.locator("#list-pane .badge", { hasText: verdict }).waitFor();
    },
  );
}

scenario("words turn Allow off, and no key but on its button allows", async (desk, page) => {
  const id = await desk.ask(REFUND);
  await desk.open(id);
  const [sends, reason] = [watchSends(page), page.getByLabel("Reason to deny")];
  await read();
  await reason.press("Control+Enter");
  await reason.fill("no, wait");
  assert.ok(await option(page, "Allow").isDisabled());
  assert.deepEqual(sends, []);
  await reason.press("Control+Enter");
  const { approved, answers } = await desk.result(id);
  assert.deepEqual([approved, answers[0].selected, answers[0].text], [false, ["Deny"], "no, wait"]);
});

scenario("an edit starts from the proposal, outlives a reload, and must fit", async (desk, page) => {
  const input = '{"order": "A1", "cents": 990000, "account": 9007199254740993}';
  const asking = desk.run("approve", "--tool", "refund", "--input", input, "--editable");
  const { id } = await eventually("it asks", async () => JSON.parse(await desk.run("list", "--json"))[0]);
  await desk.open(id);
  await sees(page, '"account": 9007199254740993');
  await page.getByRole("button", { name: "Change the input" }).click();
  const cents = page.getByLabel("cents");
  assert.equal(await cents.inputValue(), "990000");
  await cents.fill("5 dollars");
  await press(page, "Allow with changes");
  await sees(page, "input.cents must be a number");
  await sees(page, "Draft kept");
  await page.reload();
  assert.equal(await cents.inputValue(), "5 dollars");
  await cents.fill("500");
  await press(page, "Allow with changes");
  assert.equal(await asking, '{"order":"A1","cents":500,"account":9007199254740993}');
  await page.getByRole("region", { name: "Approved with changes" }).getByText('"cents": 500').waitFor();
  assert.equal(await page.getByText("Your draft was not sent").count(), 0);
});

scenario(
  "an action is shown as it stands and in full, a change in colours",
  async (desk, page) => {
    const command = `rm -rf src/__pycache__ *.tmp *.log <b>x</b> \u202e${" ".repeat(200)}; ${"x".repeat(300)}`;
    await desk.open(await desk.ask({ action: { tool: "Bash", input: { command } } }));
    const shown = await page.locator(".action pre").textContent();
    assert.equal(shown, `$ ${command.replace("\u202e", "\\u{202e}")}\n`);
    await sees(page, "hidden characters");
    assert.equal(await overflow(page), 0);

    const input = { file_path: "a.md", old_string: "# One\nsame", new_string: "# Two\nsame" };
    const id = await desk.ask({ action: { tool: "Edit", input } });
    await page.goto(`${desk.url}/#request=${id}`);
    await sees(page, "Edit a.md");
    const lines = await page
      .locator(".action pre span")
      .evaluateAll((all) => all.map((line) => [line.textContent, getComputedStyle(line).color]));
    assert.deepEqual(
      lines.map(([text]) => text),
      ["-# One\n", "+# Two\n", " same\n"],
    );
    assert.equal(new Set(lines.map(([, colour]) => colour)).size, 3);
  },
  { viewport: PHONE },
);
