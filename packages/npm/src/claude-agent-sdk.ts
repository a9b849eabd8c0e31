/**
 * Puts the Claude Agent SDK's permission prompts, plans and questions to a person.
 *
 * It is tested with `@anthropic-ai/claude-agent-sdk` 0.3.358, which you install yourself.
 * `docs/guides/claude-agent-sdk.md` has a whole program.
 *
 * @module
 */

import type { CanUseTool } from "@anthropic-ai/claude-agent-sdk";
import { approval, type Call, question } from "./calls.js";
import { askerOf, type Handraise } from "./client.js";
import { warnOfFiles } from "./results.js";

/**
 * Makes the callback for `query({ prompt, options: { canUseTool: canUseTool() } })`.
 *
 * A permission becomes an approval whose input the person may change, a plan is shown as Markdown, and
 * `AskUserQuestion` becomes its questions. Each is asked when the SDK sends it. After a denial, a decline or
 * a deadline, the tool does not run, and the model is told why.
 *
 * The model is told the names and paths of files on an answer or a denial. A note beside Allow does not reach
 * it, and files there only bring a warning. For a secret it gets the path of a private file, and over HTTP it
 * cannot ask for one. A tool call of over 1 MiB throws `BadCall`.
 *
 * Interrupting Claude withdraws the request. The SDK cannot resume a call that was cut off, so after a
 * restart the model must make it again, and the person is asked again.
 *
 * `client` chooses the inbox and the project. The default is a client whose `agent` is `claude-agent-sdk`.
 */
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
