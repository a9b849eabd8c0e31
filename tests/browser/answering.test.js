// What a person can say, and that exactly this reaches the agent.

import assert from "node:assert/strict";
import { DESKTOP, eventually, overflow, PHONE, read, scenario, sees, send, watchSends } from "./harness.js";
import { AHEAD, APPROVAL, DATABASE, TRIP } from "./samples.js";

const values = ({ answers }) =>
  answers.map(({ selected, text, note, skipped }) => [selected, text, note, skipped]);

for (const viewport of [PHONE, DESKTOP]) {
  scenario(
    `single, multiple and text questions at ${viewport.width} px`,
    async (desk, page) => {
      await desk.open();
      await sees(page, "Nobody is waiting");
      const id = await desk.ask(TRIP);
      const result = desk.result(id);
      await page.getByRole("link", { name: "When?" }).click();
      await page.getByRole("radio", { name: "Fall" }).check();
      await page.getByRole("radio", { name: "Spring" }).check();
      await page.getByRole("checkbox", { name: "Nature" }).check();
      await page.getByRole("checkbox", { name: "Art, old and new" }).check();
      await page.getByLabel("Your answer").fill("About 900 €");
      await send(page);
      assert.deepEqual(values(await result), [
        [["Spring"], null, null, false],
        [["Art, old and new", "Nature"], null, null, false],
        [[], "About 900 €", null, false],
      ]);
      assert.deepEqual((await result).by, { kind: "person", name: "owner", via: "web" });
      await sees(page, "Collected by the agent");
    },
    { viewport },
  );
}

scenario(
  "an option, its note and a note on the whole arrive apart, and the rest is skipped",
  async (desk, page) => {
    const id = await desk.ask(TRIP);
    await desk.open(id);
    await page.getByRole("checkbox", { name: "Food" }).check();
    await page.getByRole("button", { name: "Clear choice" }).click();
    await page.getByRole("button", { name: "Fill in recommendations" }).click();
    await page.getByRole("button", { name: "Add a note", exact: true }).first().click();
    await page.keyboard.type("not October");
    await page.getByRole("button", { name: "Add a note on the whole" }).click();
    await page.keyboard.type("ask again on Monday");
    assert.deepEqual(await page.locator(".review dd").allTextContents(), ["Fall", "Skipped", "Skipped"]);
    await sees(page, "Send 1 of 3");
    await send(page);
    const result = await desk.result(id);
    assert.deepEqual(values(result), [
      [["Fall"], null, "not October", false],
      [[], null, null, true],
      [[], null, null, true],
    ]);
    assert.equal(result.note, "ask again on Monday");
  },
);

scenario("two questions with the same text keep their own answers", async (desk, page) => {
  const id = await desk.ask({ questions: [DATABASE, DATABASE] });
  await desk.open(id);
  await page.getByRole("radio", { name: "SQLite" }).first().check();
  await page.getByRole("radio", { name: "Postgres" }).last().check();
  await send(page);
  assert.deepEqual(
    (await desk.result(id)).answers.map(({ selected }) => selected),
    [["SQLite"], ["Postgres"]],
  );
});

scenario("own words that start with a number choose no option", async (desk, page) => {
  const id = await desk.ask(DATABASE);
  await desk.open(id);
  await page.getByLabel("In your own words").pressSequentially("2 replicas");
  await send(page);
  assert.deepEqual(values(await desk.result(id)), [[[], "2 replicas", null, false]]);
});

scenario("300 pasted lines with tabs and blank lines all arrive", async (desk, page) => {
  const text = Array.from({ length: 300 }, (_, line) => (line % 7 === 3 ? "" : `\tline\t${line} `)).join(
    "\n",
  );
  const id = await desk.ask({ question: "Paste the log" });
  await desk.context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await desk.open(id);
  await page.getByLabel("Your answer").focus();
  await page.evaluate((text) => navigator.clipboard.writeText(text), text);
  await page.keyboard.press("Control+v");
  await sees(page, "Draft kept");
  assert.equal((await desk.record(id)).status, "pending");
  await send(page);
  assert.equal((await desk.result(id)).answer, text);
});

scenario("an empty answer, or a note alone, is refused", async (desk, page) => {
  const id = await desk.ask(DATABASE);
  await desk.open(id);
  const sends = watchSends(page);
  await page.getByLabel("In your own words").fill("  \n");
  await page.getByRole("button", { name: "Add a note" }).click();
  await page.keyboard.type("hm");
  await send(page);
  await sees(page, "Nothing is answered yet");
  assert.deepEqual([sends, (await desk.record(id)).status], [[], "pending"]);
});

scenario(
  "the server's refusal is shown, and the text stays",
  async (desk, page) => {
    await desk.open(await desk.ask({ question: "Name?" }));
    await page.getByLabel("Your answer").fill("x".repeat(600));
    await send(page);
    await sees(page, /Not sent: .*limit of 500 bytes/);
    assert.equal((await page.getByLabel("Your answer").inputValue()).length, 600);
  },
  { config: "[server]\nmax_body_bytes = 500" },
);

scenario(
  "a question that is limited to its options has no text box, and an approval no memory",
  async (desk, page) => {
    await desk.open(
      await desk.ask({ ...APPROVAL, questions: [{ ...APPROVAL.questions[0], allowText: false }] }),
    );
    await sees(page, "asks for approval");
    assert.equal(await page.getByRole("button", { name: /^(Allow|Deny)$/ }).count(), 2);
    assert.equal(await page.getByRole("textbox").count(), 0);
    assert.equal(await page.getByRole("checkbox").count(), 0);
  },
);

scenario("a long list can be filtered, and what is chosen stays in view", async (desk, page) => {
  const id = await desk.ask({
    question: "Region?",
    options: Array.from({ length: 200 }, (_, n) => `zone-${n}x`),
  });
  await desk.open(id);
  await page.getByRole("radio", { name: "zone-5x" }).check();
  await page.getByLabel("Filter 200 options").fill("ZONE-199");
  await page.keyboard.press("Enter");
  assert.equal(await page.getByRole("radio").count(), 2);
  await page.getByRole("radio", { name: "zone-199x" }).check();
  await send(page);
  assert.deepEqual((await desk.result(id)).answers[0].selected, ["zone-199x"]);
});

scenario("declining takes a reason, which Esc does not discard", async (desk, page) => {
  const id = await desk.ask(DATABASE);
  await desk.open(id);
  await page.getByRole("button", { name: "Decline…" }).click();
  await page.keyboard.type("Ask the platform team");
  await page.keyboard.press("Escape");
  assert.equal((await desk.record(id)).status, "pending");
  await page.getByRole("button", { name: "Decline…" }).click();
  await page.getByRole("button", { name: "Decline", exact: true }).click();
  const { status, note } = await desk.result(id);
  assert.deepEqual([status, note], ["declined", "Ask the platform team"]);
});

scenario("a remembered answer is reused until it is forgotten", async (desk, page) => {
  const id = await desk.ask(DATABASE, { project: "shop" });
  await desk.open(id);
  await page.getByRole("radio", { name: "Postgres" }).check();
  await page.getByRole("checkbox", { name: "Remember for this project" }).check();
  await send(page);
  await sees(page, "Saved");
  assert.equal((await desk.record(await desk.ask(DATABASE, { project: "shop" }))).status, "remembered");
  await page.getByRole("link", { name: "History" }).click();
  await page.getByRole("link", { name: /Reused\s*from owner/ }).waitFor();
  await page.getByRole("link", { name: "Remembered" }).click();
  await page.getByRole("button", { name: "Forget…" }).click();
  await page.getByRole("button", { name: "Forget", exact: true }).click();
  await page.getByRole("button", { name: "Forget…" }).waitFor({ state: "detached" });
  assert.equal((await desk.record(await desk.ask(DATABASE, { project: "shop" }))).status, "pending");
});

scenario("what the agent assumed is shown, and is not chosen for the person", async (desk, page) => {
  await desk.open(await desk.ask(AHEAD));
  await sees(page, "The agent is going on with --dry-run");
  assert.equal(await page.getByRole("radio", { checked: true }).count(), 0);
  await page.getByRole("radio", { name: "--check" }).check();
  await send(page);
  await sees(page, "The answer overturns that");
});

scenario(
  "time left is shown by the server's clock, and typing holds the deadline off",
  async (desk, page) => {
    await page.clock.setSystemTime(new Date("2001-01-01"));
    await desk.open();
    const id = await desk.ask(DATABASE, { expireAfter: "59s" });
    const before = Date.parse((await desk.record(id)).expiresAt);
    await sees(page, /^\d+ s left$/);
    await page.getByLabel("In your own words").fill("thinking");
    await eventually(
      "the deadline moves",
      async () => Date.parse((await desk.record(id)).expiresAt) > before,
    );
  },
);

scenario("the whole way from the list to the answer works by keyboard", async (desk, page) => {
  await desk.ask({ question: "First?" });
  const id = await desk.ask(TRIP);
  await desk.open();
  await sees(page, "When?");
  const tabTo = async (target) => {
    for (let presses = 0; presses < 20; presses += 1) {
      await page.keyboard.press("Tab");
      if (await target.evaluate((element) => element === document.activeElement)) return;
    }
    assert.fail(`Tab does not reach ${target}`);
  };
  await tabTo(page.getByRole("link", { name: "First?" }));
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await page.locator("article h2:focus").waitFor();
  await tabTo(page.getByRole("group", { name: "Season When?" }).getByRole("radio", { name: "Spring" }));
  await page.keyboard.press("2");
  await tabTo(page.getByRole("checkbox", { name: "Nature" }));
  await page.keyboard.press("Space");
  await tabTo(page.getByLabel("Your answer"));
  await page.keyboard.type("little");
  await read();
  await page.keyboard.press("Control+Enter");
  assert.deepEqual(
    (await desk.result(id)).answers.map(({ selected, text }) => text ?? selected[0]),
    ["Fall", "Nature", "little"],
  );
  await page.locator(".verdict:focus").waitFor();
  await tabTo(page.getByRole("link", { name: "Next request" }));
  await page.keyboard.press("Enter");
  await page.getByRole("group", { name: "First?" }).waitFor();
});

scenario(
  "a phone shows the context, all of a command, and the last line of a long preview",
  async (desk, page) => {
    const lines = Array.from({ length: 200 }, (_, line) => `step ${line + 1}`).join("\n\n");
    const wide = `${"語".repeat(150)}🙂`;
    const id = await desk.ask(
      {
        context: `Plan A keeps it. Plan B drops it.\n\n\`\`\`\nmake${" ".repeat(200)}&& drop ${"x".repeat(300)}\n\`\`\``,
        questions: [
          {
            header: wide,
            question: "Which plan?",
            options: [{ label: "A", preview: lines }, { label: wide }],
          },
        ],
      },
      { agent: "w".repeat(200), folder: `/${"f".repeat(300)}` },
    );
    await desk.open(id);
    await sees(page, "Plan B drops it");
    assert.equal(await page.locator(".markdown pre").evaluate((pre) => pre.scrollWidth - pre.clientWidth), 0);
    await page.getByRole("radio", { name: "A", exact: true }).focus();
    await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
    await page.keyboard.press("End");
    const last = page.getByText("step 200");
    await eventually("the last line has been scrolled to", async () => (await last.boundingBox()).y < 600);
    assert.equal(await overflow(page), 0);
    await page.getByRole("link", { name: "All pending" }).click();
    await page.locator("#rows a:focus").waitFor();
    assert.equal(await overflow(page), 0);
  },
  { viewport: PHONE },
);
