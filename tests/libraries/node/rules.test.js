import assert from "node:assert/strict";
import { appendFile } from "node:fs/promises";
import { join } from "node:path";
import test from "node:test";
import { openInbox } from "./inbox.js";

const RULE = '[[rule]]\nname = "production"\nkind = "approval"\npeople = ["ada", "bob", "cy"]\nquorum = 2\n';

test("a decision waits for the quorum, and lists the votes", async (t) => {
  const { client, person, records, settings } = await openInbox(t, "server");
  await appendFile(join(settings.home, "config.toml"), RULE);
  const question = "Deploy?";
  await assert.rejects(client.submitApproval({ question, rule: "staging" }), /demands the rule "staging"/);
  await assert.rejects(client.submitApproval({ question, requestedBy: " " }), /`requestedBy` is blank/);
  const pending = await client.submitApproval({ question, rule: "production", requestedBy: "cy" });
  assert.deepEqual((await records())[0].rule.people, ["ada", "bob"]);

  async function allow(name) {
    const token = await person("token", "create", "--role", "person", "--name", name);
    await fetch(`${settings.inbox}/v1/requests/${pending.id}/answer`, {
      method: "POST",
      headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
      body: JSON.stringify({ answers: [{ id: "q1", selected: ["Allow"] }] }),
    });
    const { approved, votes } = await client.wait(pending, { timeout: 0 });
    return [approved, votes.map((vote) => vote.name)];
  }

  assert.deepEqual(await allow("ada"), [false, ["ada"]]);
  assert.deepEqual(await allow("bob"), [true, ["ada", "bob"]]);
});
