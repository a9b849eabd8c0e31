// Finding one request among 300 from 12 agents, and keeping one's place.

import assert from "node:assert/strict";
import { eventually, holds, PHONE, read, scenario, sees, send } from "./harness.js";
import { DATABASE } from "./samples.js";

const AGENTS = Array.from({ length: 12 }, (_, n) => `agent-${String(n + 1).padStart(2, "0")}`);

const row = (page, n) => page.locator("#rows").getByRole("link", { name: `Number ${n}?` });
const menu = (page, name) => page.getByLabel(name, { exact: true });
const isFocused = (target) => target.evaluate((element) => element === document.activeElement);
const top = async (target) => (await target.boundingBox()).y;

/** Rows have fractional heights, and a pane scrolls by whole pixels. */
async function assertStillAt(target, before) {
  const now = await top(target);
  assert.ok(Math.abs(now - before) < 2, `${target} moved from ${before} to ${now}`);
}

function lists(page, count) {
  return eventually(`${count} are listed`, async () => (await page.locator("#rows li").count()) === count);
}

/** Whether a tap in its middle would reach it. */
function isInSight(target) {
  return target.evaluate((element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
  });
}

/** Each agent asks 25 in turn, so that the first page of the list has only four of them. */
async function crowd(desk) {
  const ids = [];
  for (const agent of AGENTS) {
    for (let n = 0; n < 25; n += 1) {
      ids.push(
        await desk.ask(
          { question: `Number ${ids.length + 1}?`, options: ["Yes", "No"], wait: false },
          { agent },
        ),
      );
    }
  }
  return ids;
}

scenario(
  "the filter offers every agent with its count, and the address holds what is chosen",
  async (desk, page) => {
    await crowd(desk);
    await desk.open();
    await page.getByRole("button", { name: "Filter" }).click();
    const offered = () => menu(page, "agent").locator("option").allTextContents();
    await eventually("the menu is filled", async () => (await offered()).length > 1);
    assert.deepEqual(await offered(), ["All", ...AGENTS.map((agent) => `${agent} (25)`)]);

    await menu(page, "agent").selectOption("agent-12");
    await page.getByRole("searchbox").fill('"number 29"');
    await lists(page, 10);
    await row(page, 295).click();
    await page.getByRole("group", { name: "Number 295?" }).waitFor();
    for (const move of ["reload", "goBack"]) {
      await page[move]();
      await holds(page.getByRole("searchbox"), '"number 29"');
      await lists(page, 10);
      await sees(page, "Filter (1)");
    }
  },
);

scenario(
  "a phone comes back to the row that it left, after an answer and after a reload",
  async (desk, page) => {
    await crowd(desk);
    await desk.open();
    await page.getByRole("button", { name: "Show more" }).click();
    for (const n of [60, 160]) {
      await row(page, n).evaluate((element) => element.scrollIntoView({ block: "center" }));
      const before = await top(row(page, n - 1));
      await row(page, n).click();
      await page.getByRole("radio", { name: "Yes" }).check();
      await send(page);
      await sees(page, "Saved");
      if (n === 160) await page.reload();
      await page.goBack();
      await row(page, n + 1).waitFor();
      await row(page, n).waitFor({ state: "detached" });
      await assertStillAt(row(page, n - 1), before);
      await page.reload();
      await assertStillAt(row(page, n - 1), before);
      assert.ok(await isInSight(page.getByRole("searchbox")));
      await page.getByRole("link", { name: "History" }).click();
      await row(page, n).waitFor();
      await page.goBack();
      await assertStillAt(row(page, n - 1), before);
    }
  },
  { viewport: PHONE },
);

scenario(
  "askers who are gone, and a new request, are within reach of the top of a long list",
  async (desk, page) => {
    await crowd(desk);
    await desk.askAndGo(40);
    await desk.open();
    const decliner = page.getByRole("button", { name: "Decline all whose askers are gone" });
    await decliner.waitFor();
    assert.ok(await isInSight(decliner));
    await page.getByRole("button", { name: "Filter" }).click();
    await menu(page, "state").selectOption({ label: "Asker gone (40)" });
    await lists(page, 40);
    await menu(page, "state").selectOption({ label: "All" });
    await lists(page, 100);

    const urgent = await desk.ask({ question: "Is production on fire?" }, { agent: "pager" });
    await sees(page, "New from pager");
    await page.locator("#messages").getByRole("link", { name: "Is production on fire?" }).click();
    await page.getByLabel("Your answer").fill("no");
    await menu(page, "order").selectOption("Newest first");
    await page.locator("#rows li:first-child", { hasText: "on fire" }).waitFor();
    await send(page);
    assert.equal((await desk.result(urgent, "pager")).answer, "no");

    await decliner.dblclick();
    await sees(page, "Decline 40 requests?");
    await read();
    assert.equal(await page.locator("dialog").count(), 1);
  },
);

scenario("a few keys lead from Search to the answer, and focus stays in place", async (desk, page) => {
  const ids = await crowd(desk);
  await desk.open(ids[0]);
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await lists(page, 100);
  await press("/", "Tab", "Tab");
  assert.ok(await isFocused(row(page, 1)));
  await press("Tab", "Tab", "Tab");
  assert.ok(await isFocused(page.getByRole("radio", { name: "Yes" })));

  await press("/", "ArrowDown");
  await eventually("the first row has the focus", () => isFocused(row(page, 1)));
  await press("ArrowDown", "ArrowDown");
  await desk.run("withdraw", ids[2]);
  await row(page, 3).waitFor({ state: "detached" });
  assert.ok(await isFocused(row(page, 4)));

  await press("/");
  await page.keyboard.type('"number 277"');
  await press("Enter");
  await page.locator("article:has-text('Number 277?') h2:focus").waitFor();
  await press("2", "Escape");
  assert.ok(await isFocused(row(page, 277)));
  await page.getByText("Id", { exact: true }).click();
  await read();
  await press("Control+Enter");
  assert.equal((await desk.result(ids[276], "agent-12")).answers[0].selected[0], "No");
});

scenario("new decisions do not move the history's rows", async (desk, page) => {
  const ids = [];
  for (let n = 1; n <= 20; n += 1) ids.push(await desk.ask({ question: `Number ${n}?` }));
  const decline = (id) => desk.api("sam", "person", "POST", `/v1/requests/${id}/decline`, {});
  for (const id of ids.slice(0, 18)) await decline(id);
  await desk.open();
  await page.getByRole("link", { name: "History" }).click();
  await lists(page, 18);
  const before = await top(row(page, 17));
  for (const id of ids.slice(18)) await decline(id);
  await lists(page, 20);
  await assertStillAt(row(page, 17), before);
  await page.getByRole("button", { name: "Show the new decisions above" }).click();
  assert.ok(await isInSight(row(page, 20)));
});

scenario("a search finds a word of the context or of an option, and a phrase", async (desk, page) => {
  await desk.ask({ context: "The walrus table is locked.", question: "Wait?" });
  await desk.ask({
    question: "Which?",
    options: [{ label: "Otter", description: "A table is walrus-free" }, "No"],
  });
  await desk.open();
  for (const [search, titles] of [
    ["locked", "Wait?"],
    ["otter", "Which?"],
    ["walrus table", "Wait?,Which?"],
    ['"walrus table"', "Wait?"],
  ]) {
    await page.getByRole("searchbox").fill(search);
    const shown = async () => String(await page.locator("#rows .title").allTextContents());
    await eventually(`${search} finds ${titles}`, async () => (await shown()) === titles);
  }
});

scenario("the start of an id in the address opens its request", async (desk, page) => {
  const id = await desk.ask(DATABASE);
  await desk.open(id.slice(0, 6));
  await page.getByRole("radio", { name: "SQLite" }).check();
  assert.ok(page.url().endsWith(id));
  await send(page);
  assert.equal((await desk.result(id)).answers[0].selected[0], "SQLite");
});

scenario("an arrival, and its settling, leave Settings open", async (desk, page) => {
  await desk.open();
  await page.getByRole("button", { name: "Settings" }).click();
  const id = await desk.ask(DATABASE);
  await page.locator("article form").waitFor();
  await desk.run("withdraw", id);
  await sees(page, "Withdrawn by bot");
  assert.ok(await page.getByRole("dialog", { name: "Settings" }).isVisible());
});
