// Whatever a model or a person writes, in any field, is shown as text.

import assert from "node:assert/strict";
import { scenario, sees, send } from "./harness.js";

const markup = (field) =>
  `"'><img src=x onerror=alert(1)><script>alert(1)</script><b id=panes>${field}</b>&amp;`;

async function assertText(page, scope, fields) {
  const text = await page.locator(scope).textContent();
  for (const field of fields) {
    assert.ok(text.includes(markup(field)), `${field} is not shown as it was written in ${scope}: ${text}`);
  }
  assert.equal(
    await page.locator("main, dialog").locator("img, script, b, iframe, style, [onerror]").count(),
    0,
  );
}

scenario("markup in every field", async (desk, page) => {
  const where = Object.fromEntries(
    ["agent", "project", "folder", "branch", "machine"].map((key) => [key, markup(key)]),
  );
  const call = {
    wait: false,
    context: `\`${markup("context")}\``,
    questions: [
      {
        id: markup("id"),
        header: markup("header"),
        question: markup("question"),
        options: [
          {
            label: markup("label"),
            description: markup("description"),
            preview: `~~~\n${markup("preview")}\n~~~`,
          },
          "B",
        ],
      },
      { id: "__proto__", question: "More?", placeholder: markup("placeholder"), assume: markup("assume") },
    ],
  };
  const asked = [
    ...Object.keys(where),
    "context",
    "header",
    "question",
    "label",
    "description",
    "preview",
    "assume",
  ];
  const id = await desk.ask(call, where);
  await desk.open(id);
  await assertText(page, "article", [...asked, "placeholder"]);
  await page.getByText("The call as it was sent").click();
  await sees(page, "__proto__");

  await page.getByRole("radio").first().check();
  await page.getByLabel("Your answer").fill(markup("text"));
  await page.getByRole("button", { name: "Add a note", exact: true }).first().click();
  await page.keyboard.insertText(markup("note"));
  await page.getByRole("button", { name: "Add a note on the whole" }).click();
  await page.keyboard.insertText(markup("whole"));
  await assertText(page, ".review", ["header", "label", "text"]);
  await send(page);
  await sees(page, "Saved");
  await assertText(page, "article", [...asked, "text", "note", "whole"]);
  const { answers, note } = await desk.result(id, where.agent);
  assert.deepEqual(
    [answers[0].id, answers[0].selected[0], answers[0].note, answers[1].text, note],
    ["id", "label", "note", "text", "whole"].map(markup),
  );

  const declined = await desk.ask(call, where);
  await page.getByRole("link", { name: "Next request" }).click();
  await page.getByLabel("Your answer").fill(markup("draft"));
  await desk.api(markup("person"), "person", "POST", `/v1/requests/${declined}/decline`, {
    reason: markup("reason"),
  });
  await sees(page, "Declined by");
  await assertText(page, "article", ["person", "reason", "draft"]);
  await page.getByRole("link", { name: "History" }).click();
  await sees(page.locator("#rows"), "Declined");
  await assertText(page, "#rows", ["agent", "branch", "machine", "question", "label", "reason", "person"]);
  await page.locator("#filters option", { hasText: "machine" }).waitFor({ state: "attached" });
  await assertText(page, "#filters", ["agent", "project", "machine"]);
});

scenario("Markdown runs nothing, loads nothing and hides nothing", async (desk, page) => {
  const text = [
    "![chart](http://localhost:1/?key=1) [run](javascript:alert(1)) [here](v1/me) <a href=x onclick=alert(1)>raw</a>",
    "<iframe src=x></iframe><style>body{display:none}</style><!-- unseen -->",
    "[docs](https://example.com/docs) and **bold**",
  ].join("\n\n");
  await desk.open(
    await desk.ask({ context: text, question: "Go?", options: [{ label: "A", preview: text }, "B"] }),
  );
  assert.equal(await page.locator(".markdown").count(), 2);
  for (const rendered of await page.locator(".markdown").all()) {
    const tags = await rendered
      .locator("*")
      .evaluateAll((all) => [...new Set(all.map(({ localName }) => localName))]);
    assert.deepEqual(tags, ["p", "pre", "code", "a", "strong"]);
    assert.equal(await rendered.getByRole("link").getAttribute("href"), "https://example.com/docs");
    assert.match(await rendered.textContent(), /localhost:1.*javascript:alert.*onclick.*<iframe.*unseen/s);
  }
});

scenario(
  "control characters and direction overrides are spelled out, and sent back unchanged",
  async (desk, page) => {
    const label = "safe\u202egpj.exe\x1b[2J\rx";
    const id = await desk.ask({ context: "a\u202eb", question: "Open\u2066?", options: [label, "no"] });
    await desk.open(id);
    await page.getByRole("radio", { name: String.raw`safe\u{202e}gpj.exe\u{1b}[2J\u{d}x` }).check();
    assert.doesNotMatch(await page.locator("body").textContent(), /[\u202e\u2066\r]/);
    await send(page);
    assert.deepEqual((await desk.result(id)).answers[0].selected, [label]);
  },
);
