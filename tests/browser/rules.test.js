// Requests under a rule: who gets a form, what a vote leads to, and what the others see of it.

import assert from "node:assert/strict";
import { once } from "node:events";
import { eventually, holds, inspect, PHONE, read, scenario, sees, watchSends } from "./harness.js";
import { joinSlack } from "./slack.js";

const rules = (after) => `
[[rule]]
name = "production"
agent = "ci"
people = ["ada", "bob", "cy", "owner"]
quorum = 2
escalate = { after = "${after}", people = ["dana"] }
`;
const RULED = { config: rules("15m") };
const DEPLOY = { action: { tool: "deploy", input: { version: "4.2.0" }, editable: true }, requestedBy: "cy" };

const deploy = (desk) => desk.ask(DEPLOY, { agent: "ci", project: "acme/shop" });
const button = (page, name) => page.getByRole("button", { name, exact: true });

function vote(desk, id, name, label, note) {
  const answers = [{ id: "q1", selected: [label], note }];
  return desk.api(name, "person", "POST", `/v1/requests/${id}/answer`, { answers });
}

/** Signs in with a link that the person's own token has made. */
async function openAs(desk, name, id) {
  const { secret } = await desk.api(name, "person", "POST", "/v1/sign-in-links");
  await desk.page.goto(`${desk.url}/#sign-in=${secret}&request=${id}`);
  await desk.page.locator("article h2").waitFor();
}

scenario(
  "an Allow below the quorum is a vote, and the receipt lists all votes",
  async (desk, page) => {
    const id = await deploy(desk);
    await openAs(desk, "ada", id);
    await sees(page, 'The rule "production" needs 2 votes. Waiting for 2 of ada, bob and owner.');
    await page.locator(".facts div", { hasText: "Requested by" }).getByText("cy").waitFor();
    await inspect(page, "ruled");
    await button(page, "Add a note").click();
    await page.getByLabel("Note, which goes").fill("The canary is <b>green</b>");
    await read();
    await button(page, "Allow").click();
    await sees(page, "Your vote to allow it is in.");
    await sees(page, "Votes: ada allowed via web. Waiting for bob or owner.");
    await sees(page, "1 of 2 votes, for bob or owner");
    assert.doesNotMatch(await page.locator("main").innerText(), /approved|draft|already|chosen by/i);
    assert.equal(await button(page, "Allow").count(), 0);
    await inspect(page, "voted");

    await vote(desk, id, "bob", "Allow");
    await page.locator(".verdict.granted").getByText("Approved by ada and bob").waitFor();
    await sees(page, "Votes: ada allowed via web, bob allowed via api.");
    await sees(page, "The canary is <b>green</b>");
    await inspect(page, "ruled-receipt");
  },
  RULED,
);

scenario(
  "a vote in Slack and, after a restart, one on the page end `approve` with 0",
  async (desk, page) => {
    const slack = await joinSlack(desk, '[people.ada]\nslack = "U0ANA"');
    const ended = once(desk.start("approve", "Deploy?", "--agent", "ci", "--rule", "production"), "exit");
    await slack("showing", "Deploy?");
    await openAs(desk, "bob", JSON.parse(await desk.run("list", "--json"))[0].id);
    await slack("press", "U0ANA", "Deploy?", "Allow");
    await slack("press", "U0ANA", "◉", "Send");
    await sees(page, "Votes: ada allowed via slack.");

    await desk.stop("SIGKILL");
    await desk.serve();
    await page.reload();
    await sees(page, "Votes: ada allowed via slack.");
    await read();
    await button(page, "Allow").click();
    assert.equal((await ended)[0], 0);
    await page.locator(".verdict.granted").getByText("Approved by ada and bob").waitFor();
    await slack("showing", "Votes: ada allowed via slack, bob allowed via web");
  },
  RULED,
);

scenario(
  "another's vote is shown as it comes, and takes neither the words nor the focus",
  async (desk, page) => {
    const id = await deploy(desk);
    await openAs(desk, "ada", id);
    const reason = page.getByLabel("Reason to deny");
    await reason.fill("not on a Fri");
    await vote(desk, id, "bob", "Allow", "Tested on staging");
    await sees(page, "Tested on staging");
    await page.keyboard.type("day");
    await holds(reason, "not on a Friday");
    await read();
    await button(page, "Deny").click();
    await page.locator(".verdict.withheld").getByText("Denied by ada").waitFor();
    await sees(page, "Votes: bob allowed via api, ada did not allow via web.");
  },
  { ...RULED, viewport: PHONE },
);

scenario(
  "a browser that no token vouches for reads the request, and votes once it has one",
  async (desk, page) => {
    const id = await deploy(desk);
    await desk.open(id);
    const sends = watchSends(page);
    await sees(page, "nothing proves who you are");
    await sees(page, "4.2.0");
    await page.keyboard.press("Control+Enter");
    await inspect(page, "unvouched");
    assert.deepEqual([sends, await button(page, "Allow").count()], [[], 0]);

    await button(page, "Sign in with a token…").click();
    const [dialog, token] = [page.getByRole("dialog"), page.getByLabel("Your person token")];
    await token.fill("hr_wrong");
    await button(dialog, "Sign in").click();
    await sees(page, "this inbox does not know it");
    await inspect(page, "token");
    await token.fill(await desk.run("token", "create", "--role=person", "--name=owner"));
    await token.press("Enter");
    await button(page, "Allow").waitFor();
    await read();
    await button(page, "Allow").click();
    await sees(page, "Votes: owner allowed via web.");
  },
  RULED,
);

scenario(
  "the escalation brings its people a form, with no event from the server",
  async (desk, page) => {
    await openAs(desk, "dana", await desk.ask({ question: "Tabs?" }));
    const id = await deploy(desk);
    await page.locator(`[data-id="${id}"]`).click();
    await button(page, "Allow").waitFor();
    await sees(page, "Waiting for 2 of ada, bob, owner and dana.");
    await sees(page, "For 2 of ada, bob, owner and dana");
    assert.ok(await page.locator(".verdict").isHidden());
  },
  { config: rules("3s") },
);

scenario(
  "For me leaves what waits for this person, and stays in the address",
  async (desk, page) => {
    const [voted, awaited] = [await deploy(desk), await deploy(desk)];
    await desk.ask({ question: "Tabs?" });
    await vote(desk, voted, "ada", "Allow");
    await openAs(desk, "ada", voted);
    const rows = () => page.locator("#rows a").evaluateAll((all) => all.map((row) => row.dataset.id));
    await button(page, "Filter").click();
    await page.getByLabel("For me").check();
    await eventually("one is left", async () => (await rows()).join() === awaited);
    await inspect(page, "for-me");
    await page.reload();
    await button(page, "Filter (1)").waitFor();
    await eventually("one is left", async () => (await rows()).join() === awaited);
  },
  RULED,
);

scenario(
  "a question under a rule is never remembered",
  async (desk, page) => {
    await openAs(desk, "ada", await desk.ask({ question: "Which region?" }, { agent: "ci" }));
    await button(page, "Send answer").waitFor();
    assert.equal(await page.getByLabel("Remember for this project").count(), 0);
  },
  RULED,
);

scenario(
  "declining all whose askers are gone passes over those that are for others",
  async (desk, page) => {
    await desk.askAndGo(1);
    const [{ id }] = JSON.parse(await desk.run("list", "--json"));
    await openAs(desk, "eve", id);
    await sees(page, "eve is not one of its people");
    await button(page, "Decline all whose askers are gone…").click();
    await button(page.getByRole("dialog"), "Decline").click();
    await sees(page, "Declined 0 of 1 request.");
    assert.equal((await desk.record(id)).status, "pending");
  },
  { config: '[[rule]]\nname = "all"\npeople = ["ada"]' },
);

scenario(
  "the next voter sees what the first chose, also in a question that grants nothing",
  async (desk, page) => {
    const questions = [
      { question: "Deploy?", options: ["Allow", "Deny"] },
      { question: "Where?", options: ["Europe", "Asia"] },
    ];
    const id = await desk.ask({ kind: "approval", questions }, { agent: "ci" });
    const answers = [
      { id: "q1", selected: ["Allow"] },
      { id: "q2", selected: ["Asia"] },
    ];
    await desk.api("bob", "person", "POST", `/v1/requests/${id}/answer`, { answers });
    await openAs(desk, "ada", id);
    await sees(page, "Chosen by bob");
    await sees(page, "q2: Asia");
  },
  RULED,
);
