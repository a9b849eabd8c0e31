import { query } from "@anthropic-ai/claude-agent-sdk";
import { canUseTool } from "handraise/claude-agent-sdk";

const options = { canUseTool: canUseTool(), permissionMode: "default", title: "A test" };
for await (const message of query({ prompt: "Go", options })) {
  if (message.type === "result") console.log(message.result);
}
