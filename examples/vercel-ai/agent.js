// An agent that asks a person, and goes on from there even if it was stopped in the meantime.
//
//   npm install ../../dist/*.tgz
//   MODEL_URL=http://localhost:11434/v1 MODEL=qwen3 node agent.js "Add a cache"

import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { ToolLoopAgent } from "ai";
import { askUser, run } from "handraise/ai";

const { MODEL_URL, MODEL, MODEL_KEY } = process.env;
const provider = createOpenAICompatible({ name: "model", baseURL: MODEL_URL, apiKey: MODEL_KEY });
const agent = new ToolLoopAgent({ model: provider(MODEL), tools: { askUser: askUser({ durable: true }) } });

const { text } = await run(process.argv[2], (messages) => agent.generate({ messages }), {
  state: "run.json",
});
console.log(text);
