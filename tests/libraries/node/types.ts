// What a user writes must fit the installed types, and those of the frameworks. It is only compiled.

import { query } from "@anthropic-ai/claude-agent-sdk";
import { generateText, streamText, ToolLoopAgent, tool } from "ai";
import { file, Handraise, type Option } from "handraise";
import { approvals, askUser, run } from "handraise/ai";
import { canUseTool } from "handraise/claude-agent-sdk";
import { allow, FakeInbox } from "handraise/testing";
import { z } from "zod";

using _ = new FakeInbox(({ request }) => (request.action ? allow() : "SQLite"));
const client = new Handraise();
const decision = await client.wait(await client.submitApproval({ tool: "refund", input: { cents: 500 } }));
// @ts-expect-error There is no input unless it was approved.
decision.input.cents;
if (decision.approved) decision.input.cents satisfies number;
(await client.ask("Which?", { options: ["A", { label: "B" }] })).value satisfies string;
const dark = { label: "Dark", attachments: [file("dark.png", new Uint8Array())] };
const { attachments } = await client.ask("Which?", { options: [dark], attachments: ["plan.pdf"] });
for (const attachment of attachments) (await client.read(attachment)) satisfies Uint8Array;
await client.ask("How many?", { type: "integer", min: 1, initial: 3, required: true });
// @ts-expect-error There is no such type.
await client.ask("Which?", { type: "colour" });
declare const fromTheModel: Record<string, unknown> | object | Option;
await client.ask(fromTheModel, { key: "db" });
await client.ask({ questions: [{ question: "Which?" }] });
// @ts-expect-error The key goes beside a whole call.
await client.ask({ question: "Which?", key: "db" });

const model = "provider/model";
const refund = tool({ inputSchema: z.object({ cents: z.number() }), execute: () => "done" });
const tools = { refund, askUser: askUser() };
const agent = new ToolLoopAgent({ model, tools, toolApproval: approvals(tools, ["refund"]) });
// @ts-expect-error The tool has another name.
approvals({ issue_refund: refund }, ["refund"]);
const state = "run.json";
(await run("Go", (messages) => agent.generate({ messages }), { state })).text satisfies string;
(await run("Go", (messages) => generateText({ model, tools, messages }), { state })).text satisfies string;
await run("Go", (messages) => streamText({ model, tools, messages }), { state });
query({ prompt: "Go", options: { canUseTool: canUseTool() } });
