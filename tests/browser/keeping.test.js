// Nothing is lost, and the page says only what is so.

import assert from "node:assert/strict";
import { eventually, PHONE, scenario, sees, send } from "./harness.js";
import { DATABASE, TRIP } from "./samples.js";

const WORDS = "0123456789".repeat(50);

scenario("a draft comes back after Esc and closing the page, on another device too", async (desk, page) => {
  const id = await desk.ask(DATABASE);
  await desk.open(id);
  await page.getByRole("radio", { name: "Postgres" }).check();
  await page.getByLabel("In your own words").fill(WORDS);
  await page.keyboard.press("Escape");
  await page.close();

  const reopened = await desk.context.newPage();
  await reopened.goto(`${desk.url}/#request=${id}`);
  assert.equal(await reopened.getByLabel("In your own words").inputValue(), WORDS);
  await sees(reopened, "Draft kept");

  const phone = await desk.device(PHONE, id);
  assert.equal(await phone.getByLabel("In your own words").inputValue(), WORDS);
  assert.ok(await phone.getByRole("radio", { name: "Postgres" }).isChecked());
});

scenario("words that a skip set aside stay in the draft, and are not sent", async (desk, page) => {
  const id = await desk.ask(TRIP);
  const draft = `/v1/requests/${id}/draft`;
  await desk.api("owner", "person", "PUT", draft, { answers: [{ id: "budget", skippedText: "Not much" }] });
  await desk.open(id);
  await page.getByRole("radio", { name: "Spring" }).check();
  await sees(page, "Draft kept");
  const [season, budget] = (await desk.api("owner", "person", "GET", draft)).draft.answers;
  assert.deepEqual([season.selected, budget.skippedText], [["Spring"], "Not much"]);
  await send(page);
  const result = await desk.result(id);
  assert.ok(result.answers[2].skipped && !JSON.stringify(result).includes("Not much"));
});

for (const signal of ["SIGKILL", "SIGTERM"]) {
  scenario(`the open page rides out a restart by ${signal}`, async (desk, page) => {
    const id = await desk.ask(DATABASE);
    await desk.open(id);
    await page.getByLabel("In your own words").pressSequentially("before");
    await desk.stop(signal);
    await sees(page, "Trying to reach the server");
    await page.keyboard.type(" and during");
    await sees(page, "Draft kept on this device");
    await desk.run("ask", "--no-wait", "Asked meanwhile?");
    await desk.serve();
    await page.getByRole("link", { name: "Asked meanwhile?" }).waitFor();
    await page.getByText("Trying to reach the server").waitFor({ state: "hidden" });
    await sees(page, /^Draft kept$/);
    await page.keyboard.type(" and after");
    await send(page);
    assert.equal((await desk.result(id)).answers[0].text, "before and during and after");
  });
}

scenario("saved is said only once the server has, and collected once the agent has", async (desk, page) => {
  const id = await desk.ask(DATABASE);
  await desk.open(id);
  const held = new Promise((resolve) => page.route("**/answer", resolve));
  await page.getByRole("radio", { name: "SQLite" }).check();
  await send(page);
  await sees(page, "Sending…");
  assert.equal(await page.getByText("Saved", { exact: true }).count(), 0);
  await (await held).continue();
  await sees(page, "Saved");
  await sees(page, "The agent has yet to fetch it");
  await desk.result(id);
  await sees(page, "Collected by the agent");
});

scenario("an answer whose response was lost shows as saved, with no stray draft", async (desk, page) => {
  await desk.open(await desk.ask(DATABASE));
  await page.route("**/answer", async (route) => {
    await route.fetch();
    await route.abort();
  });
  await page.getByLabel("In your own words").fill("DuckDB");
  await send(page);
  await sees(page, "Answered by owner in a browser");
  assert.equal(await page.getByText("Your draft was not sent").count(), 0);
});

scenario("the loser of a race is told who won, and keeps its text", async (desk, page) => {
  const id = await desk.ask(DATABASE);
  await desk.open(id);
  await page.route("**/answer", async (route) => {
    await desk.api("sam", "person", "POST", `/v1/requests/${id}/answer`, {
      answers: [{ id: "q1", selected: ["SQLite"] }],
    });
    await route.continue();
  });
  await page.getByLabel("In your own words").fill("DuckDB, for the reports");
  await send(page);
  await sees(page, "Answered by sam through the API");
  await page.reload();
  await sees(page, /Your draft was not sent.*DuckDB, for the reports/);
  await page.getByRole("button", { name: "Discard the draft" }).click();
  await page.reload();
  await sees(page, "Answered by sam");
  assert.equal(await page.getByText("DuckDB").count(), 0);
});

scenario("a reason for declining is kept if it came too late, and only then", async (desk, page) => {
  const [late, sent] = [await desk.ask(DATABASE), await desk.ask({ question: "Name?" })];
  const writeReason = async () => {
    await page.getByRole("button", { name: "Decline…" }).click();
    await page.getByLabel("Reason (optional)").fill("Ask the data team");
  };
  await desk.open(late);
  await writeReason();
  await desk.run("withdraw", late);
  await sees(page, /Your draft was not sent.*Reason for declining: Ask the data team/);
  await page.getByRole("button", { name: "Discard the draft" }).click();
  assert.equal(await page.getByText("Ask the data team").count(), 0);

  await page.goto(`${desk.url}/#request=${sent}`);
  await writeReason();
  await page.getByRole("button", { name: "Decline", exact: true }).click();
  await sees(page, "Declined by owner");
  assert.equal(await page.getByText("Your draft was not sent").count(), 0);
});

scenario("a link works once, and becomes a cookie that scripts cannot read", async (desk, page) => {
  await desk.ask({ question: "A secret plan?" });
  await desk.open();
  assert.ok(!page.url().includes("sign-in"));
  const [{ httpOnly, sameSite }] = await desk.context.cookies();
  assert.deepEqual([httpOnly, sameSite], [true, "Strict"]);

  const stranger = await (await desk.newContext(PHONE)).newPage();
  await stranger.goto(desk.link);
  await sees(stranger, "That link does not work. A link works once");
  assert.ok(!(await stranger.content()).includes("secret plan"));
});

scenario(
  "revoking signs the open page out at once, and its draft waits for the next sign-in",
  async (desk, page) => {
    const id = await desk.ask({ question: "A secret plan?" });
    await desk.open(id);
    await page.getByLabel("Your answer").fill("half a thought");
    await desk.run("token", "revoke", "owner");
    await sees(page, "This browser was signed out");
    assert.ok(!(await page.content()).includes("secret plan"));
    await page.getByLabel("Or paste a link").fill(await desk.run("open", "--print"));
    await page.keyboard.press("Enter");
    assert.equal(await page.getByLabel("Your answer").inputValue(), "half a thought");
  },
);

scenario(
  "a person token signs in under its name, an agent token does not, and signing out ends it",
  async (desk, page) => {
    const id = await desk.ask({ question: "Name?" });
    await page.goto(`${desk.url}/#request=${id}`);
    const signIn = async (role) => {
      await page
        .getByLabel("Or paste a link")
        .fill(await desk.run("token", "create", "--role", role, "--name", `a ${role}`));
      await page.getByRole("button", { name: "Sign in" }).click();
    };
    await signIn("agent");
    await sees(page, "That token does not work, because it is an agent's token");
    await signIn("person");
    await page.getByLabel("Your answer").fill("atlas");
    await send(page);
    assert.equal((await desk.result(id)).by.name, "a person");
    await page.getByRole("button", { name: "Settings" }).click();
    await page.getByRole("button", { name: "Sign out" }).click();
    await page.getByRole("heading", { name: "Sign in" }).waitFor();
    await eventually(
      "no browser is signed in",
      async () => !(await desk.run("token", "list")).includes("browser"),
    );
  },
);
