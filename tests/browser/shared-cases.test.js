// The page is held to the same cases of answering as every other surface.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { scenario, sees, send, watchSends } from "./harness.js";

const TABLE = new URL("../../crates/handraise/tests/cases/answering.json", import.meta.url);
const { calls, cases } = JSON.parse(readFileSync(TABLE, "utf8"));

const question = (page, index) => page.locator("fieldset.question").nth(index);
const words = (page, index) => question(page, index).getByLabel(/In your own words|Your answer/);

const ACTS = {
  resume: () => {},
  async choose(page, [index, ...labels]) {
    for (const label of labels) await question(page, index).getByLabel(label).check();
  },
  write: (page, [index, text]) => words(page, index).fill(text),
  async note(page, [index, text]) {
    await question(page, index).getByRole("button", { name: "Add a note" }).click();
    await page.keyboard.type(text);
  },
  async noteOnWhole(page, text) {
    await page.getByRole("button", { name: "Add a note on the whole" }).click();
    await page.keyboard.type(text);
  },
  async skip(page, index) {
    const clear = question(page, index).getByRole("button", { name: "Clear choice" });
    if (await clear.isVisible()) await clear.click();
    await words(page, index).clear();
  },
  recommend: (page) => page.getByRole("button", { name: "Fill in recommendations" }).click(),
  remember: (page) => page.getByRole("checkbox", { name: "Remember" }).check(),
};

/** What an answer says, whether or not it spells out what is empty. */
function said({ answers, note = null, remember = false }) {
  const parts = answers.map(({ id, selected = [], text = null, note = null }) => ({
    id,
    selected,
    text,
    note,
  }));
  return {
    answers: parts.filter((part) => part.selected.length > 0 || part.text || part.note),
    note,
    remember,
  };
}

// With one question an approval has buttons that send, which approvals.test.js covers. With two it has the form.
calls.approval.questions.push({ question: "Tell the team?" });

for (const { name, call, acts, sends } of cases) {
  scenario(name, async (desk, page) => {
    const id = await desk.ask(calls[call]);
    const stored = acts[0]?.resume;
    if (stored) await desk.api("owner", "person", "PUT", `/v1/requests/${id}/draft`, stored);
    await desk.open(id);
    for (const act of acts) {
      const [verb, details] = typeof act === "string" ? [act] : Object.entries(act)[0];
      await ACTS[verb](page, details);
    }
    const attempts = watchSends(page);
    await send(page);
    if (sends === null) {
      await sees(page, "Nothing is answered yet");
      assert.deepEqual(attempts, []);
    } else {
      await sees(page, /(Answered|Denied) by/);
      assert.deepEqual(said(await desk.record(id)), said(sends));
    }
  });
}
