// The lists, and how the page tells of new requests.

import assert from "node:assert/strict";
import { eventually, PHONE, scenario, sees, send } from "./harness.js";
import { DATABASE } from "./samples.js";

function lists(page, titles) {
  const shown = () => page.locator("#rows .title").allTextContents();
  return eventually(`the list is ${titles}`, async () => String(await shown()) === String(titles));
}

const titled = (page, title) =>
  eventually(`the title is ${title}`, async () => (await page.title()) === title);

scenario("requests of other processes come and go, with a count in the title", async (desk, page) => {
  await desk.open();
  await sees(page, "Nobody is waiting");
  const first = await desk.run("ask", "--no-wait", "--agent", "subagent", "One?");
  await page.getByRole("link", { name: /subagent.*One\?/ }).waitFor();
  await desk.run("ask", "--no-wait", "Two?");
  await titled(page, "(2) handraise");
  assert.equal(await page.locator("#announcer").textContent(), "cli asks: Two?");
  await desk.run("answer", first, "yes");
  await lists(page, ["Two?"]);
  await titled(page, "(1) handraise");
});

scenario(
  "both lists can be searched, and filtered by project, machine and agent",
  async (desk, page) => {
    const alpha = await desk.ask({ question: "Alpha?" }, { agent: "a", project: "shop", machine: "laptop" });
    const beta = await desk.ask({ question: "Beta?" }, { agent: "b", project: "shop", machine: "ci" });
    await desk.ask({ question: "Gamma?" }, { agent: "b", project: "docs", machine: "ci" });
    await desk.open();
    await page.getByRole("button", { name: "Filter" }).click();
    const menu = (name) => page.getByLabel(name, { exact: true });
    await menu("project").selectOption("shop");
    await lists(page, ["Alpha?", "Beta?"]);
    await menu("agent").selectOption("a");
    await lists(page, ["Alpha?"]);
    await menu("agent").selectOption("");
    await menu("machine").selectOption("ci");
    await lists(page, ["Beta?"]);
    const agents = async () => String(await menu("agent").locator("option").allTextContents());
    await eventually("only the agent that is left is offered", async () => (await agents()) === "All,b (1)");
    await page.getByRole("searchbox").fill("Alpha");
    await lists(page, []);
    await page.getByRole("button", { name: "Clear filters" }).click();
    await lists(page, ["Alpha?", "Beta?", "Gamma?"]);

    await desk.api("sam", "person", "POST", `/v1/requests/${beta}/answer`, {
      answers: [{ id: "q1", text: "walrus" }],
    });
    await desk.run("answer", alpha, "otter");
    await page.getByRole("link", { name: "History" }).click();
    await lists(page, ["Alpha?", "Beta?"]);
    await page.getByRole("searchbox").fill("walrus");
    await lists(page, ["Beta?"]);
    await page.getByRole("link", { name: /Not collected\s*by sam/ }).waitFor();
  },
  { viewport: PHONE },
);

scenario("a long inbox is shown a page at a time, and counted whole", async (desk, page) => {
  for (let n = 1; n <= 105; n += 1) await desk.ask({ question: `Number ${n}?` });
  await desk.open();
  await titled(page, "(105) handraise");
  await page.getByRole("button", { name: "Show more" }).click();
  await page.getByRole("link", { name: "Number 105?" }).waitFor();
  assert.equal(await page.locator("#rows a").count(), 105);
});

scenario("twenty agents that are answered in reverse each get their own answer", async (desk, page) => {
  const numbers = Array.from({ length: 20 }, (_, n) => n);
  const ids = await Promise.all(
    numbers.map((n) => desk.ask({ question: "Port?" }, { agent: `agent-${n}x` })),
  );
  const results = Promise.all(ids.map((id, n) => desk.result(id, `agent-${n}x`)));
  await desk.open();
  for (const n of numbers.toReversed()) {
    await page.getByRole("link", { name: `agent-${n}x` }).click();
    await page.getByRole("heading", { name: `agent-${n}x asks` }).waitFor();
    await page.getByLabel("Your answer").fill(`800${n}`);
    await send(page);
    await sees(page, "Saved");
  }
  assert.deepEqual(
    (await results).map(({ answer }) => answer),
    numbers.map((n) => `800${n}`),
  );
});

scenario("a page in the background raises one notification, and takes it back", async (desk, page) => {
  await desk.context.grantPermissions(["notifications"]);
  await page.addInitScript("document.hasFocus = () => false");
  await desk.ask({ question: "Asked before?" });
  await desk.open();
  await titled(page, "(1) handraise");
  await page.getByRole("button", { name: "Settings" }).click();
  await page.getByRole("checkbox", { name: "Show notifications" }).check();
  await page.getByRole("button", { name: "Close" }).click();
  // The browser's own list is racy to read while one is being shown, so the calls are recorded.
  await page.evaluate(() => {
    const { prototype } = ServiceWorkerRegistration;
    const show = prototype.showNotification;
    globalThis.raised = [];
    prototype.showNotification = async function (title, options) {
      await show.call(this, title, options);
      raised.push([title, options.body, options.data]);
    };
  });
  const id = await desk.ask(DATABASE);
  await eventually("it is raised", () => page.evaluate("raised.length"));
  await desk.run("answer", id, "1");
  await titled(page, "(1) handraise");
  const open = () =>
    page.evaluate(async () => (await (await navigator.serviceWorker.ready).getNotifications()).length);
  await eventually("it is closed", async () => (await open()) === 0);
  assert.deepEqual(await page.evaluate("raised"), [["bot asks", "Which database?", `#request=${id}`]]);
});

scenario("more tabs than a browser has connections all stay live", async (desk, page) => {
  await desk.open();
  const tabs = [page];
  while (tabs.length < 8) {
    await tabs.at(-1).evaluate(() => Object.defineProperty(document, "hidden", { value: true }));
    const tab = await desk.context.newPage();
    await tab.goto(desk.url);
    await sees(tab, "Nobody is waiting");
    tabs.push(tab);
  }
  await desk.ask(DATABASE);
  for (const tab of tabs) await titled(tab, "(1) handraise");
  await tabs.pop().goto("about:blank");
  await desk.ask(DATABASE);
  for (const tab of tabs) await titled(tab, "(2) handraise");
});
