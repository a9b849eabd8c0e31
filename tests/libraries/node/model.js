import { MockLanguageModelV4 } from "ai/test";

const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };

/** Calls these tools at once, and then says what came back. */
export function modelThatCalls(...calls) {
  const reply = (content, unified) => ({ content, finishReason: { unified }, usage, warnings: [] });
  return new MockLanguageModelV4({
    async doGenerate({ prompt }) {
      const results = prompt.filter(({ role }) => role === "tool").flatMap(({ content }) => content);
      const outputs = JSON.stringify(results.map(({ output }) => output));
      if (results.length > 0) return reply([{ type: "text", text: `The model saw: ${outputs}` }], "stop");
      const parts = calls.map(([toolName, input], n) => ({
        type: "tool-call",
        toolCallId: `call${n}`,
        toolName,
        input: JSON.stringify(input),
      }));
      return reply(parts, "tool-calls");
    },
  });
}
