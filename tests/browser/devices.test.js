// One person on two devices, and two people on one.

import assert from "node:assert/strict";
import { eventually, holdCalls, holds, PHONE, read, scenario, sees, send } from "./harness.js";
import { DATABASE, TRIP } from "./samples.js";

const words = (page) => page.getByLabel("In your own words");
const stored = async (desk, id) =>
  (await desk.api("owner", "person", "GET", `/v1/requests/${id}/draft`)).draft;

/** The page no longer hears of other devices, as if their saves came just before its own. */
function deafen(page) {
  return page.route("**/draft", (route) =>
    route.request().method() === "GET" ? route.abort() : route.continue(),
  );
}

async function signOut(page) {
  await page.getByRole("button", { name: "Settings" }).click();
  await page.getByRole("button", { name: "Sign out" }).click();
}

async function signInAs(desk, page, name) {
  await page
    .getByLabel("Or paste a link")
    .fill(await desk.run("token", "create", "--role=person", `--name=${name}`));
  await page.keyboard.press("Enter");
}

for (const other of ["phone", "tab"]) {
  scenario(`an open form takes what was filled in on another ${other}`, async (desk, desktop) => {
    const id = await desk.ask(TRIP);
    await desk.open(id);
    const second = other === "phone" ? await desk.device(PHONE, id) : await desk.context.newPage();
    if (other === "tab") await second.goto(desktop.url());
    await second.getByRole("checkbox", { name: "Food" }).check();
    await second.getByLabel("Your answer").fill("About 900 €");
    await holds(desktop.getByLabel("Your answer"), "About 900 €");
    await sees(desktop, "Draft updated from another device");
    await desktop.getByRole("radio", { name: "Fall" }).check();
    await send(desktop);
    const { answers } = await desk.result(id);
    assert.deepEqual(
      answers.map(({ selected, text }) => text ?? selected[0]),
      ["Fall", "Food", "About 900 €"],
    );
    await sees(second, "Answered by owner");
    assert.equal(await second.getByText("Your draft was not sent").count(), 0);
  });
}

scenario("no save overwrites a draft that it has not seen", async (desk, desktop) => {
  const id = await desk.ask(DATABASE);
  await deafen(desktop);
  await desk.open(id);
  const phone = await desk.device(PHONE, id);
  await words(phone).fill("from the phone");
  await sees(phone, "Draft kept");
  await desktop.getByRole("radio", { name: "Postgres" }).check();
  await holds(words(desktop), "from the phone");

  await words(phone).fill("Only if it is managed");
  await eventually("it is saved", async () => (await stored(desk, id)).answers[0].text.startsWith("Only"));
  await words(desktop).fill("Version 17");
  await holds(words(desktop), "Only if it is managed\nVersion 17");
  assert.deepEqual((await stored(desk, id)).answers[0].selected, ["Postgres"]);
});

for (const later of ["Only if it is managed, and backed up", "No, forget that"]) {
  scenario(`what a closed page left on the phone gives way to "${later}"`, async (desk, desktop) => {
    const id = await desk.ask(DATABASE);
    const phone = await desk.device(PHONE, id);
    const next = await holdCalls(phone, "**/draft", "PATCH");
    await words(phone).fill("Only if it is managed");
    // The save arrives, and the page is closed before it hears so.
    await (await next()).fetch();
    await phone.close();

    await desk.open(id);
    await holds(words(desktop), "Only if it is managed");
    await words(desktop).fill(later);
    await eventually("it is saved", async () => (await stored(desk, id)).answers[0].text === later);
    const reopened = await phone.context().newPage();
    await reopened.goto(desktop.url());
    await holds(words(reopened), later);
    assert.equal((await stored(desk, id)).answers[0].text, later);
  });
}

scenario(
  "what a closed page never got to the server joins the draft when it opens again",
  async (desk, desktop) => {
    const id = await desk.ask(DATABASE);
    const phone = await desk.device(PHONE, id);
    await phone.context().route("**/draft", (route) => route.abort());
    await words(phone).fill("typed in a tunnel");
    await sees(phone, "Draft kept on this device");
    await phone.close();
    await desk.open(id);
    await desktop.getByRole("radio", { name: "SQLite" }).check();
    await sees(desktop, "Draft kept");
    await phone.context().unrouteAll();
    await (await phone.context().newPage()).goto(desktop.url());
    await holds(words(desktop), "typed in a tunnel");
    assert.ok(await desktop.getByRole("radio", { name: "SQLite" }).isChecked());
  },
);

scenario("what was taken back stays so, though the reply to its save was lost", async (desk, page) => {
  const id = await desk.ask(DATABASE);
  await desk.open(id);
  const next = await holdCalls(page, "**/draft", "PATCH");
  await words(page).fill("Deploy to production");
  const save = await next();
  await save.fetch();
  await words(page).fill("Deploy");
  await save.abort();
  await sees(page, "Draft kept on this device");
  await page.unrouteAll();
  await sees(page, /^Draft kept$/);
  assert.deepEqual(
    [await words(page).inputValue(), (await stored(desk, id)).answers[0].text],
    ["Deploy", "Deploy"],
  );
});

for (const [arrives, text, choices] of [
  [true, "Ask Bob too", []],
  [false, "Ask Bob too\nNot before Friday", ["SQLite"]],
]) {
  scenario(
    `a closed page's last save counts once, where it ${arrives ? "arrived" : "hung"}`,
    async (desk, desktop) => {
      const id = await desk.ask(DATABASE);
      const answers = [{ id: "q1", selected: ["SQLite"], text: "Not before Friday" }];
      const save = { seen: {}, draft: { answers }, save: { writer: "phone", number: 1 } };
      const path = `/v1/requests/${id}/draft`;
      if (arrives) await desk.api("owner", "person", "PATCH", path, save);
      await desk.api("owner", "person", "PUT", path, { answers: [{ id: "q1", text: "Ask Bob too" }] });
      const left = { phone: { seen: { answers: [] }, unconfirmed: save, answer: save.draft } };
      await desktop.addInitScript(
        ([key, left]) => localStorage.setItem(key, left),
        [`handraise:draft:owner:${id}`, JSON.stringify(left)],
      );
      await desk.open(id);
      await holds(words(desktop), text);
      assert.deepEqual((await stored(desk, id)).answers[0].selected, choices);
    },
  );
}

scenario("two tabs that are closed while offline both keep their work", async (desk, page) => {
  const id = await desk.ask(DATABASE);
  await desk.open(id);
  const [tab, address] = [await desk.context.newPage(), page.url()];
  await tab.goto(address);
  await desk.context.route("**/draft", (route) => route.abort());
  await words(page).fill("typed in one tab");
  await tab.getByRole("radio", { name: "SQLite" }).check();
  for (const closing of [page, tab]) {
    await sees(closing, "Draft kept on this device");
    await closing.close();
  }
  await desk.context.unrouteAll();
  const reopened = await desk.context.newPage();
  await reopened.goto(address);
  await holds(words(reopened), "typed in one tab");
  await reopened.getByRole("radio", { name: "SQLite", checked: true }).waitFor();
});

scenario("a draft that release 0.1.0 left on the device is taken up", async (desk, page) => {
  const id = await desk.ask(DATABASE);
  const left = {
    answers: [{ id: "q1", selected: [], text: "left here", note: null }],
    note: null,
    remember: false,
  };
  await page.addInitScript(
    ([key, draft]) => localStorage.setItem(key, draft),
    [`handraise:draft:owner:${id}`, JSON.stringify(left)],
  );
  await desk.open(id);
  await sees(page, "Draft kept");
  assert.equal((await stored(desk, id)).answers[0].text, "left here");
});

scenario("the next person on a device gets neither a draft nor a reason", async (desk, page) => {
  const id = await desk.ask(DATABASE);
  await desk.open(id);
  await page.route("**/draft", (route) => route.abort());
  await words(page).fill("my own words");
  await page.getByRole("button", { name: "Decline…" }).click();
  await page.keyboard.type("my own reason");
  await page.keyboard.press("Escape");
  await signOut(page);
  await page.getByLabel("Or paste a link").waitFor();
  await page.unrouteAll();
  await signInAs(desk, page, "sam");
  await page.getByRole("button", { name: "Decline…" }).click();
  assert.deepEqual([await words(page).inputValue(), await page.getByLabel("Reason").inputValue()], ["", ""]);
  await page.keyboard.press("Escape");

  await signOut(page);
  await page.getByLabel("Or paste a link").fill(await desk.run("open", "--print"));
  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: "Decline…" }).click();
  assert.equal(await page.getByLabel("Reason").inputValue(), "my own reason");
  await eventually(
    "it is saved as the owner's",
    async () => (await stored(desk, id))?.answers[0]?.text === "my own words",
  );
});

scenario(
  "a tab notices that another has signed in under another name, and sends nothing",
  async (desk, page) => {
    const id = await desk.ask(DATABASE);
    await desk.open(id);
    await page.getByRole("radio", { name: "SQLite" }).check();
    await read();
    const next = await holdCalls(page, "**/answer");
    await send(page);
    const answer = await next();
    const { secret } = await desk.api("ada", "person", "POST", "/v1/sign-in-links");
    const tab = await desk.context.newPage();
    await tab.goto(`${desk.url}/#sign-in=${secret}`);
    await tab.locator("#tabs").waitFor();
    // A held call has the cookie of the moment at which it was made, so it is given the new one.
    const [{ name, value }] = await desk.context.cookies();
    const headers = { ...answer.request().headers(), cookie: `${name}=${value}` };
    await answer.fulfill({ response: await answer.fetch({ headers }) });
    await sees(page, "This browser is now signed in as ada, and no longer as owner");
    await sees(page, "Not sent");
    assert.equal((await desk.record(id)).status, "pending");
    assert.equal(await page.getByRole("radio", { checked: true }).count(), 0);
  },
);

scenario("a used link says so in a browser that is signed in", async (desk, page) => {
  await desk.open();
  await page.goto(desk.link);
  await sees(page, /That link does not work.*You are still signed in as owner/);
});

scenario("a revoked token and a typo are each told what is wrong", async (desk, page) => {
  const token = await desk.run("token", "create", "--role=person", "--name=bob");
  await desk.run("token", "revoke", "bob");
  await page.goto(desk.url);
  for (const [secret, cause] of [
    [token, "it was revoked"],
    [token.slice(0, -1), "this inbox does not know it"],
  ]) {
    await page.getByLabel("Or paste a link").fill(secret);
    await page.keyboard.press("Enter");
    await sees(page, `That token does not work, because ${cause}`);
  }
});
