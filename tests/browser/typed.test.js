// Numbers, dates, required questions and text to edit. The server reads them, and the page shows its verdict.

import assert from "node:assert/strict";
import { eventually, holds, PHONE, read, scenario, sees, send } from "./harness.js";
import { RELEASE } from "./samples.js";

const question = (page, name) => page.getByRole("group", { name });
const box = (page, name) => question(page, name).getByRole("textbox");
const texts = ({ answers }) => answers.map(({ text }) => text);
const storedDraft = async (desk, id) =>
  (await desk.api("owner", "person", "GET", `/v1/requests/${id}/draft`)).draft;
const INITIAL = RELEASE.questions[3].input.initial;

scenario("a number and a date reach the server as typed, and the asker in one form", async (desk, page) => {
  const id = await desk.ask(RELEASE);
  await desk.open(id);
  await sees(question(page, "How many replicas?"), "A whole number from 1 to 2000");
  await box(page, "How many replicas?").pressSequentially("1 500");
  await box(page, "Which offset?").pressSequentially("-1,500.5");
  await box(page, "Which day?").pressSequentially("3 March 2027");
  const [answer] = await Promise.all([page.waitForRequest("**/answer"), send(page)]);
  assert.deepEqual(texts(answer.postDataJSON()), ["1 500", "-1,500.5", "3 March 2027", INITIAL]);
  assert.deepEqual(texts(await desk.result(id)), ["1500", "-1500.5", "2027-03-03", INITIAL]);
  await sees(page, "Answered by");
  assert.equal(await page.getByText("Your draft was not sent").count(), 0);
});

scenario("a number that was sent from one device is not called unsent on the other", async (desk, page) => {
  const id = await desk.ask(RELEASE);
  await desk.open(id);
  await box(page, "How many replicas?").fill("1 500");
  const phone = await desk.device(PHONE, id);
  await holds(box(phone, "How many replicas?"), "1 500");
  await send(phone);
  await sees(page, "Answered by");
  assert.equal(await page.getByText("Your draft was not sent").count(), 0);
});

scenario("a refusal is shown at its question, and everything is kept", async (desk, page) => {
  const id = await desk.ask(RELEASE);
  await desk.open(id);
  const [replicas, day] = [box(page, "How many replicas?"), box(page, "Which day?")];
  await day.fill("2027-04-03");
  await send(page);
  await sees(question(page, "How many replicas?").getByRole("alert"), "Not sent");
  await replicas.and(page.locator(":focus[aria-required]")).waitFor();
  await replicas.fill("3");
  assert.equal(await question(page, "How many replicas?").getByRole("alert").count(), 0);

  await day.fill("");
  await day.pressSequentially("03/04/2027");
  await send(page);
  await sees(question(page, "Which day?").getByRole("alert"), /March.*April|April.*March|2027-0/);
  await day.and(page.locator(":focus[aria-invalid=true]")).waitFor();
  await holds(day, "03/04/2027");
  await holds(replicas, "3");
  assert.equal((await desk.record(id)).status, "pending");
});

scenario(
  "a phone gets its keypad, a minus sign where one may be needed, and its calendar",
  async (desk, page) => {
    const id = await desk.ask(RELEASE);
    await desk.open(id);
    const [replicas, offset] = [box(page, "How many replicas?"), box(page, "Which offset?")];
    assert.equal(await replicas.getAttribute("inputmode"), "numeric");
    assert.equal(await offset.getAttribute("inputmode"), "decimal");
    await replicas.fill("2");
    await offset.fill("1,500");
    await send(page);
    await question(page, "Which offset?").getByRole("alert").waitFor();
    assert.equal(await offset.getAttribute("inputmode"), "text");
    await offset.fill("1,5");
    // Only one of the two numbers may be negative, so there is one such button.
    await page.getByRole("button", { name: "Change the sign" }).tap();
    await holds(offset, "-1,5");

    const calendar = page.locator("[type=date]");
    assert.equal(await calendar.getAttribute("min"), "2027-03-01");
    await calendar.fill("2027-03-09");
    await holds(box(page, "Which day?"), "2027-03-09");
    await send(page);
    assert.deepEqual(texts(await desk.result(id)), ["2", "-1.5", "2027-03-09", INITIAL]);
  },
  { viewport: PHONE },
);

scenario("the calendar opens by keyboard, on the day that was typed", async (desk, page) => {
  await desk.open(await desk.ask(RELEASE));
  await box(page, "Which day?").fill("2027-03-09");
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await page.locator("[type=date]:open").waitFor();
  await holds(page.locator("[type=date]"), "2027-03-09");
});

scenario(
  "initial text is in no draft until it is edited, and a cleared box stays cleared",
  async (desk, page) => {
    const saves = [];
    page.on("request", (call) => call.method() === "PATCH" && saves.push(call.postData()));
    const id = await desk.ask(RELEASE);
    await desk.open(id);
    const title = box(page, "Which title?");
    await holds(title, INITIAL);
    await read();
    assert.deepEqual(saves, []);
    await box(page, "How many replicas?").fill("3");
    await sees(page, "Draft kept");
    assert.deepEqual(texts(await storedDraft(desk, id)), ["3"]);

    const phone = await desk.device(PHONE, id);
    await holds(box(phone, "Which title?"), INITIAL);
    await title.clear();
    await holds(box(phone, "Which title?"), "");
    await page.reload();
    await holds(box(page, "How many replicas?"), "3");
    await holds(title, "");
    await send(page);
    assert.deepEqual(texts(await desk.result(id)), ["3", null, null, null]);
  },
);

scenario("a lone cleared box stays cleared, and a lone untouched one is an answer", async (desk, page) => {
  const call = { questions: [RELEASE.questions[3]] };
  const [cleared, untouched] = [await desk.ask(call), await desk.ask(call, { agent: "other" })];
  await desk.open(cleared);
  await page.getByLabel("Your answer").clear();
  await eventually("that is stored", () => storedDraft(desk, cleared));
  await page.reload();
  await holds(page.getByLabel("Your answer"), "");
  await page.goto(`${desk.url}/#request=${untouched}`);
  await holds(page.getByLabel("Your answer"), INITIAL);
  await send(page);
  assert.deepEqual(texts(await desk.result(untouched, "other")), [INITIAL]);
});

scenario(
  "an option takes the place of untouched initial text, and not of edited text",
  async (desk, page) => {
    const id = await desk.ask({
      questions: [{ ...RELEASE.questions[3], options: ["No title", "Ask later"] }],
    });
    await desk.open(id);
    const words = page.getByLabel("In your own words");
    await page.getByRole("radio", { name: "No title" }).check();
    await holds(words, "");
    await page.getByRole("button", { name: "Clear choice" }).click();
    await holds(words, INITIAL);
    await words.fill("Mine");
    await page.getByRole("radio", { name: "Ask later" }).check();
    await send(page);
    assert.deepEqual(texts(await desk.result(id)), ["Mine"]);
  },
);
