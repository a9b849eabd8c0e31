// The main jobs of the page, each checked by what the asker gets.

import assert from "node:assert/strict";
import { By, Key } from "selenium-webdriver";
import { read } from "../desk.js";
import { LAYOUTS, onDisk, SHOT } from "../pictures.js";
import { APPROVAL, DATABASE, DEPLOY_KEY, MIGRATION, RELEASE, SESSIONS, TRIP } from "../samples.js";
import { inEachEngine, PHONE } from "./harness.js";

const REPORT = {
  ...DATABASE,
  context: `${SESSIONS.context}\n\n\`\`\`diff\n-store = memory\n+store = database\n ttl = 3600\n\`\`\``,
};

const values = ({ answers }) => answers.map(({ selected, text, note }) => [selected, text, note]);

/** Presses a button that settles the request, and waits until the page has the server's word for it. */
async function settle(person, button, verdict = "Saved") {
  await person.find("button", button);
  await read();
  await person.click("button", button);
  await person.sees(verdict);
}

const send = (person) => settle(person, /^Send/);

inEachEngine((flow) => {
  flow("a link signs in, and a request then arrives live", async (desk, person) => {
    await desk.visit();
    await person.find("heading", "Sign in");
    await desk.open();
    await person.sees("Nobody is waiting");
    assert.doesNotMatch(await person.driver.getCurrentUrl(), /sign-in/);

    const id = await desk.ask(DATABASE);
    await person.click("link", /Which database\?/);
    await person.click("radio", /^Postgres/);
    await send(person);
    const result = await desk.result(id);
    assert.deepEqual(values(result), [[["Postgres"], null, null]]);
    assert.deepEqual(result.by, { kind: "person", name: "owner", via: "web" });
    await person.sees("Collected by the agent");
  });

  flow("an option, own words and a note are sent by the keyboard", async (desk, person) => {
    const id = await desk.ask(DATABASE);
    await desk.open(id);
    await person.click("radio", /^Postgres/);
    await person.type(Key.ARROW_DOWN);
    await person.write(/^In your own words/, `2 replicas${Key.ENTER}in Zürich`);
    await person.click("button", "Add a note");
    await person.type("for now");
    await read();
    await person.chord(Key.CONTROL, Key.ENTER);
    await person.sees("Saved");
    assert.deepEqual(values(await desk.result(id)), [[["SQLite"], "2 replicas\nin Zürich", "for now"]]);
  });

  flow(
    "a picture is enlarged, and an option goes with a file",
    async (desk, person) => {
      const id = await desk.ask(LAYOUTS);
      await desk.open(id);
      await person.click("button", /side\.png/);
      await person.sees("2 of 2");
      await person.click("button", "Close");
      await person.click("radio", /^Sidebar/);
      const [path] = await onDisk(desk, SHOT);
      await person.driver.findElement(By.css("[type=file][multiple]")).sendKeys(path);
      await person.find("button", /^Enlarge\s+shot\.png/);
      assert.deepEqual(await person.overflowing(), []);
      await send(person);
      const { answers, attachments } = await desk.result(id);
      assert.deepEqual([answers[0].selected, attachments[0].size], [["Sidebar"], SHOT.buffer.length]);
    },
    { width: PHONE },
  );

  flow("a secret that is pasted keeps its lines, and a typed date is read", async (desk, person) => {
    const id = await desk.ask({ questions: [DEPLOY_KEY.questions[0], ...RELEASE.questions.slice(2)] });
    await desk.open(id);
    await person.write("Your answer", "3 March 2027");
    await person.driver.findElement(By.css(".question:last-of-type textarea")).click();
    await person.chord(Key.CONTROL, "a");
    await person.type(`two${Key.ENTER}lines`);
    await person.chord(Key.CONTROL, "a");
    await person.chord(Key.CONTROL, "x");
    await person.driver.findElement(By.css("article [type=password]")).click();
    await person.chord(Key.CONTROL, "v");
    await person.sees("2 lines");
    await send(person);
    const texts = (await desk.result(id)).answers.map(({ text }) => text);
    assert.deepEqual(texts, ["two\nlines", "2027-03-03", null]);
  });

  flow("several questions each get their own answer", async (desk, person) => {
    const id = await desk.ask(TRIP);
    await desk.open(id);
    await person.click("radio", /^Spring/);
    await person.click("checkbox", "Nature");
    await person.click("checkbox", "Art, old and new");
    await person.write(/^Your answer/, "About 900 €");
    await send(person);
    assert.deepEqual(values(await desk.result(id)), [
      [["Spring"], null, null],
      [["Art, old and new", "Nature"], null, null],
      [[], "About 900 €", null],
    ]);
  });

  flow("Allow approves the command that is shown", async (desk, person) => {
    const id = await desk.ask(APPROVAL);
    await desk.open(id);
    await person.sees(APPROVAL.action.input.command);
    await settle(person, "Allow", "Approved by owner");
    assert.equal((await desk.result(id)).approved, true);
  });

  flow("a reason turns Allow off, and goes with Deny", async (desk, person) => {
    const id = await desk.ask(APPROVAL);
    await desk.open(id);
    await person.write(/^Reason to deny/, "not today");
    assert.equal(await (await person.find("button", "Allow")).isEnabled(), false);
    await settle(person, "Deny", "Denied by owner");
    const result = await desk.result(id);
    assert.deepEqual([result.approved, values(result)], [false, [[["Deny"], "not today", null]]]);
  });

  flow("the dialog declines with a reason, which Esc does not discard", async (desk, person) => {
    const id = await desk.ask(DATABASE);
    await desk.open(id);
    await person.click("button", "Decline…");
    await person.find("dialog", "Decline this request?");
    await person.type("Ask the platform team", Key.ESCAPE);
    await person.seesNo("Decline this request?");
    assert.equal((await desk.record(id)).status, "pending");
    await person.click("button", "Decline…");
    await settle(person, "Decline", "Declined");
    const { status, note } = await desk.result(id);
    assert.deepEqual([status, note], ["declined", "Ask the platform team"]);
  });

  flow("a draft survives a reload", async (desk, person) => {
    const id = await desk.ask(DATABASE);
    await desk.open(id);
    await person.click("radio", /^Postgres/);
    await person.write(/^In your own words/, "version 17");
    await person.driver.navigate().refresh();
    await send(person);
    assert.deepEqual(values(await desk.result(id)), [[["Postgres"], "version 17", null]]);
  });

  flow("search finds a request in the inbox, and its answer in the history", async (desk, person) => {
    const [id, other] = [await desk.ask({ question: "Mascot?" }), await desk.ask({ question: "Colour?" })];
    await desk.open();
    await person.find("link", /Colour\?/);
    await person.click("searchbox", "Search");
    await person.type("masc");
    await person.seesNo("Colour?");
    await person.click("link", /Mascot\?/);
    await person.write(/^Your answer/, "walrus");
    await send(person);
    assert.equal((await desk.result(id)).answer, "walrus");

    await desk.run("answer", other, "teal");
    await person.click("link", "History");
    await person.click("searchbox", "Search");
    await person.chord(Key.CONTROL, "a");
    await person.type("teal");
    await person.click("link", /Colour\?/);
    await person.seesNo("Mascot?");
  });

  flow("a context shows its table, and its diff in colours", async (desk, person) => {
    const id = await desk.ask(REPORT);
    await desk.open(id);
    // The text of a page has a tab between two cells of a table.
    await person.sees("Store\tNew service\tReads\nPostgres\tno\tone query a request");
    await person.sees("-store = memory\n+store = database\n ttl = 3600");
    const colours = await Promise.all(["-store", "+store", "ttl ="].map((line) => person.colourOf(line)));
    assert.equal(new Set(colours).size, 3);
    await person.click("radio", /^SQLite/);
    await send(person);
    assert.deepEqual(values(await desk.result(id)), [[["SQLite"], null, null]]);
  });

  flow(
    "nothing overflows sideways in a window as narrow as a phone",
    async (desk, person) => {
      const fits = async () => assert.deepEqual(await person.overflowing(), []);
      const id = await desk.ask({ ...MIGRATION, context: `${REPORT.context}\n\n${"unbroken".repeat(30)}` });
      await desk.open();
      await person.find("link", /Which unit/);
      await fits();
      await person.click("link", /Which unit/);
      await person.click("radio", /^Dollars/);
      await fits();
      await person.click("button", "Decline…");
      await person.find("dialog", "Decline this request?");
      await fits();
      await person.click("button", "Cancel");
      await send(person);
      await fits();
      assert.deepEqual((await desk.result(id)).answers[0].selected, ["Dollars"]);
    },
    { width: PHONE },
  );

  flow("a question lies inside its card, and a dialog is no taller than it needs", async (desk, person) => {
    await desk.open(await desk.ask(DATABASE));
    const card = await person.find("group", "Which database?");
    const inset = await person.driver.executeScript((card) => {
      const title = document.createRange();
      title.selectNodeContents(card.querySelector("legend"));
      return title.getBoundingClientRect().top - card.getBoundingClientRect().top;
    }, card);
    assert.ok(inset >= 8, `the question is ${inset} px below the edge of its card`);

    await person.click("button", "Decline…");
    const { height } = await (await person.find("button", "Cancel")).getRect();
    assert.ok(height < 60, `the dialog stretches its buttons to ${height} px`);
  });
});
