// For the Claude Agent SDK: puts permissions, plans and `AskUserQuestion` to a person.

import type { CanUseTool } from "@anthropic-ai/claude-agent-sdk";
import { approval, type Call, question } from "./calls.js";
import { askerOf, type Handraise } from "./client.js";
import { warnOfFiles } from "./results.js";

/** Makes the callback for the option `canUseTool`. The person may change a call's input. */
export function canUseTool({ client }: { client?: Handraise } = {}): CanUseTool {
  const asker = askerOf(client, "claude-agent-sdk");
  return async (tool, input, details) => {
    // The call has no key, since the SDK never repeats one that was cut off.
    const result = await asker.ask(callOf(tool, input, details), { signal: details.signal });
    if (result.approved) {
      warnOfFiles(result);
      return { behavior: "allow", updatedInput: (result.input as typeof input) ?? input };
    }
    if (tool === "AskUserQuestion" && result.status === "answered" && result.dialect) {
      return { behavior: "allow", updatedInput: JSON.parse(result.dialect) };
    }
    return { behavior: "deny", message: result.next };
  };
}

function callOf(tool: string, input: Record<string, unknown>, details: Parameters<CanUseTool>[2]): Call {
  if (tool === "AskUserQuestion") return question(input, { dialect: "claude" });
  if (tool === "ExitPlanMode" && typeof input.plan === "string") {
    return approval({ question: "Go ahead with this plan?", context: input.plan });
  }
  return approval({
    question: details.title || undefined,
    tool,
    input,
    editable: true,
    context: details.decisionReason,
  });
}
