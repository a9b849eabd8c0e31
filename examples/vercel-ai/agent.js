// MODEL_URL=http://localhost:11434/v1 MODEL=qwen3 node agent.js "Add a cache"

import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { generateText, isStepCount } from "ai";
import { askUser } from "./ask-user.js";

const { MODEL_URL, MODEL, MODEL_KEY } = process.env;
const provider = createOpenAICompatible({ name: "model", baseURL: MODEL_URL, apiKey: MODEL_KEY });

const { text } = await generateText({
  model: provider(MODEL),
  tools: { askUser },
  stopWhen: isStepCount(10),
  prompt: process.argv[2],
});
console.log(text);
