// Hosts' stops on the page: away, the quiet period, ended turns and "always".

import assert from "node:assert/strict";
import { eventually, overflow, PHONE, read, scenario, sees, send } from "./harness.js";
import { PUSH, TURN } from "./samples.js";

scenario(
  "away is switched with a tap, and follows a switch made elsewhere",
  async (desk, page) => {
    await desk.ask(TURN);
    await desk.open();
    const away = (checked) => page.getByRole("switch", { name: "Away", checked });
    await away(false).tap();
    await sees(page, "You are away");
    assert.deepEqual(await desk.api("ada", "person", "GET", "/v1/away"), { away: true });
    const [tabs, control] = [await page.getByText("History").boundingBox(), await away(true).boundingBox()];
    assert.ok(tabs.x + tabs.width <= control.x);
    assert.equal(await overflow(page), 0);
    await desk.run("back");
    await away(false).waitFor();
  },
  { viewport: PHONE },
);

scenario(
  "a stop at the desk is listed at once, and told of only after its quiet period",
  async (desk, page) => {
    await desk.context.grantPermissions(["notifications"]);
    await page.addInitScript(() => {
      document.hasFocus = () => false;
      localStorage.setItem("handraise:notifications", "true");
      globalThis.raised = [];
      ServiceWorkerRegistration.prototype.showNotification = async (_, { tag }) => raised.push(tag);
    });
    // The page goes by the server's clock, which stands still here until the test moves it.
    let now = Date.now();
    await page.route("**/v1/summaries?*", async (route) => {
      const json = await (await route.fetch()).json();
      await route.fulfill({ json: { ...json, now: new Date(now).toISOString() } });
    });
    await page.clock.install();
    await desk.open();
    await sees(page, "Nobody is waiting");
    const stop = { ...PUSH, hostStop: "desk" };
    const [answered, open, turn] = [await desk.ask(stop), await desk.ask(stop), await desk.ask(TURN)];
    await eventually("all are listed", async () => (await page.locator("#rows li").count()) === 3);
    await eventually("the turn is raised", () => page.evaluate("raised.length"));
    await desk.run("answer", answered, "Allow");
    await eventually("two are left", async () => (await page.title()) === "(2) handraise");
    assert.deepEqual(await page.evaluate("raised"), [turn]);
    now = Date.now() + 20_000;
    await page.clock.fastForward(now - Date.now() + 10_000);
    await eventually("the stop is raised", () => page.evaluate("raised.length > 1"));
    assert.deepEqual(await page.evaluate("raised"), [turn, open]);
    await page.unrouteAll({ behavior: "ignoreErrors" });
  },
);

scenario("an ended turn takes a reply or rests, and is never remembered", async (desk, page) => {
  const [first, second] = [await desk.ask(TURN), await desk.ask(TURN)];
  await desk.open(first);
  await sees(page, "bot has ended its turn");
  await sees(page, "Turn ended · The cache is in");
  assert.equal(await page.getByText("Remember").count(), 0);
  await page.locator("form textarea").first().fill("Open a pull request");
  await send(page);
  assert.equal((await desk.result(first)).answers[0].text, "Open a pull request");
  await page.goto(`${desk.url}/#request=${second}`);
  await page.getByRole("button", { name: "Let it rest…" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Let it rest" }).click();
  assert.equal((await desk.result(second)).status, "declined");
});

scenario(
  "the button that always allows bears its scope",
  async (desk, page) => {
    const id = await desk.ask(PUSH);
    await desk.open(id);
    await read();
    await page.getByRole("button", { name: "Always allow Bash(git push *), in this project" }).tap();
    const { approved, answers } = await desk.result(id);
    assert.deepEqual([approved, answers[0].selected], [true, ["Always allow"]]);
  },
  { viewport: PHONE },
);
