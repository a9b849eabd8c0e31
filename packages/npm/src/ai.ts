/**
 * Gives the Vercel AI SDK an `askUser` tool, and approvals that wait inline or outlive the process.
 *
 * It is tested with `ai` 7.1.5, which you install yourself. Older versions may lack what it imports.
 *
 * The person cannot edit a call. After a denial, a decline or a deadline, the tool does not run, and the
 * model is told why, with the names of any attached files. A note beside Allow does not reach the model, and
 * files there only bring a warning.
 *
 * @module
 */

import {
  type ContentPart,
  jsonSchema,
  type ModelMessage,
  type Tool,
  type ToolApprovalStatus,
  type ToolContent,
  type ToolResultPart,
  type ToolSet,
} from "ai";
import type { Asker } from "./asker.js";
import { approval, type Call, question } from "./calls.js";
import { askerOf, type Handraise } from "./client.js";
import { BadCall, refuseUnknown } from "./errors.js";
import { Result, warnOfFiles } from "./results.js";
import { Run, type RunOptions } from "./runs.js";
import { toBase64 } from "./transport.js";

const AGENT = "ai-sdk";
/** The inbox gives these types only to files whose content bears them out. */
const PICTURE = /^image\/(png|jpeg|gif|webp)$/;

/** The options that `askUser` and `approvals` share. */
export interface InlineOptions {
  /** The client whose inbox and project to use. The default is a client whose `agent` is `ai-sdk`. */
  client?: Handraise;
  /** Names the run that asks, in the inbox and in webhooks. */
  conversation?: string;
}

interface Asked {
  question: string;
  options?: string[];
}

/** What the model is told. It is plain text unless the person attached pictures, whose `data` is in base64. */
type Told = string | { text: string; pictures: { mediaType: string; data: string }[] };

/**
 * Makes a tool with which the model asks a person a question, with or without options.
 *
 * By default the generation waits inline, so after a restart the person is asked anew. With `durable`, the
 * tool leaves the waiting to `run`, whose own `client` and `name` then count.
 *
 * The model is told the name of every file that the person attaches, and its path where it has one. It also
 * sees the pictures, and the tool's output is then `{ text, pictures }` rather than a text. For a secret the
 * model gets the path of a private file, and over HTTP its call is refused with the reason.
 */
export function askUser({
  client,
  conversation,
  durable,
}: InlineOptions & { durable?: boolean } = {}): Tool<Asked, Told> {
  const definition = {
    description:
      "Ask the user and wait for the answer. Use it when a task leaves open a choice that changes the work and " +
      "that only the user can make. Do not use it for what you can look up, or to ask for permission to go on. " +
      'The user can always write their own answer, so add no "Other" option.',
    inputSchema: jsonSchema<Asked>({
      type: "object",
      properties: {
        question: { type: "string", description: "One question, as a full sentence" },
        options: {
          type: "array",
          items: { type: "string" },
          description: "2 to 4 short answers to choose from",
        },
      },
      required: ["question"],
      additionalProperties: false,
    }),
    outputSchema: jsonSchema<Told>({ type: ["string", "object"] }),
    toModelOutput: ({ output }: { output: Told }) => outputOf(output),
  };
  if (durable) return { ...definition, metadata: { handraise: "askUser" } };
  return {
    ...definition,
    async execute(input, { abortSignal: signal }) {
      const asker = askerOf(client, AGENT);
      return told(asker, await asker.ask(questionOf(input, conversation), { signal }), signal);
    },
  };
}

type Approver = (input: unknown) => Promise<ToolApprovalStatus>;

/**
 * Makes a `toolApproval` with which each call of the named tools waits inline for a person. `tools` are the
 * same that the SDK gets, and a name that is not among them throws `BadCall`.
 *
 * ```ts
 * const tools = { refund, askUser: askUser() };
 * const toolApproval = approvals(tools, ["refund"]);
 * const result = await generateText({ model, prompt, tools, toolApproval, stopWhen: isStepCount(10) });
 * ```
 *
 * Each call is asked when the SDK sends it. The SDK gives approvals no abort signal, so pass `signal` here
 * yourself. It cannot resume an inline call, so after a restart the person is asked anew. To avoid that, use
 * `run`.
 */
export function approvals<Tools extends ToolSet, Name extends keyof Tools & string>(
  tools: Tools,
  names: readonly Name[],
  { client, conversation, signal, ...unknown }: InlineOptions & { signal?: AbortSignal } = {},
): Record<Name, Approver> {
  refuseUnknown(unknown);
  if (!Array.isArray(names))
    throw new BadCall('name the tools to gate, as in `approvals(tools, ["refund"])`');
  const approver = (tool: string): Approver => {
    // The SDK ignores a name that it does not know, and the tool that was meant would run unasked.
    if (!Object.hasOwn(tools, tool)) {
      throw new BadCall(`there is no tool \`${tool}\`: choose from ${Object.keys(tools).join(", ")}`);
    }
    return async (input) => {
      // The call has no key. Some providers repeat their call ids, and one yes would then run a tool many times.
      const call = approval({ tool, input: asObject(input), conversation });
      const { approved, reason } = verdictOf(await askerOf(client, AGENT).ask(call, { signal }));
      return { type: approved ? "approved" : "denied", reason };
    };
  };
  return Object.fromEntries(names.map((name) => [name, approver(name)])) as Record<Name, Approver>;
}

interface Generated<Tools extends ToolSet> {
  content: ContentPart<Tools>[] | PromiseLike<ContentPart<Tools>[]>;
  finishReason: string | PromiseLike<string>;
  responseMessages: ModelMessage[] | PromiseLike<ModelMessage[]>;
}

/** A tool call that waits for a person. One without `approvalId` is a question. */
interface Stop {
  toolCallId: string;
  toolName: string;
  input: unknown;
  approvalId?: string;
  reason?: string;
}

/**
 * Calls `generate` again and again, until no `"user-approval"` and no durable `askUser` waits for a person.
 * The wait outlives the process, as `RunOptions` explains. `docs/guides/vercel-ai.md` has a whole program.
 *
 * ```ts
 * const tools = { refund, askUser: askUser({ durable: true }) };
 * const agent = new ToolLoopAgent({ model, tools, toolApproval: { refund: "user-approval" } });
 * const result = await run("Refund order A1", (messages) => agent.generate({ messages }), { state: "run.json" });
 * ```
 *
 * `generate` gets all the messages so far, and may call `streamText`. You get its last result. A `prompt` of
 * null goes on with whatever run is in `state`, and `client` is as in `InlineOptions`.
 *
 * Calls that the model makes together are asked together. A tool call of over 1 MiB is denied.
 */
// biome-ignore lint/suspicious/noExplicitAny: The caller's tools are of any type.
export async function run<Output extends Generated<any>>(
  prompt: string | ModelMessage[] | null,
  generate: (messages: ModelMessage[]) => Output | PromiseLike<Output>,
  options: RunOptions & { client?: Handraise },
): Promise<Output> {
  const { client, ...keeping } = { ...options };
  const asker = askerOf(client, AGENT);
  const kept = new Run<{ messages: ModelMessage[]; stops: Stop[] }>(asker, keeping);
  const first: ModelMessage[] =
    typeof prompt === "string" ? [{ role: "user", content: prompt }] : (prompt ?? []);
  let { messages, stops } = (await kept.load(prompt)) ?? { messages: first, stops: [] };
  for (;;) {
    if (stops.length > 0) {
      const outcomes = await kept.settle(stops.map(callOf));
      const respond = (stop: Stop, n: number) => responseTo(stop, outcomes[n] as Result | BadCall, asker);
      const content = await Promise.all(stops.map(respond));
      messages = [...messages, { role: "tool", content }];
    }
    const result = await generate(messages);
    // A stream does not throw when it fails. The run stays saved, as it does after any other failure.
    if ((await result.finishReason) === "error") return result;
    stops = (await result.content).flatMap(stopsOf);
    if (stops.length === 0) {
      await kept.end();
      return result;
    }
    messages = [...messages, ...(await result.responseMessages)];
    await kept.pause({ messages, stops });
  }
}

function stopsOf(part: ContentPart<ToolSet>): Stop[] {
  if (part.type === "tool-approval-request" && !part.isAutomatic) {
    const { toolCallId, toolName, input } = part.toolCall;
    return [{ toolCallId, toolName, input, approvalId: part.approvalId, reason: part.reason }];
  }
  if (part.type === "tool-call" && part.toolMetadata?.handraise === "askUser" && !part.invalid) {
    return [{ toolCallId: part.toolCallId, toolName: part.toolName, input: part.input }];
  }
  return [];
}

function callOf({ toolName, input, approvalId, reason }: Stop): Call {
  if (!approvalId) return questionOf(input);
  return approval({ tool: toolName, input: asObject(input), context: reason });
}

async function responseTo(
  { toolCallId, toolName, approvalId }: Stop,
  outcome: Result | BadCall,
  asker: Asker,
): Promise<ToolContent[number]> {
  if (approvalId) return { type: "tool-approval-response", approvalId, ...verdictOf(outcome) };
  const output =
    outcome instanceof Result
      ? outputOf(await told(asker, outcome))
      : ({ type: "error-text", value: outcome.message } as const);
  return { type: "tool-result", toolCallId, toolName, output };
}

function verdictOf(outcome: Result | BadCall): { approved: boolean; reason?: string } {
  if (!(outcome instanceof Result))
    return { approved: false, reason: `Nobody could be asked: ${outcome.message}` };
  if (outcome.approved) warnOfFiles(outcome);
  return {
    approved: outcome.approved,
    reason: outcome.approved ? (outcome.reason ?? undefined) : outcome.next,
  };
}

function questionOf(input: unknown, conversation?: string): Call {
  return question(typeof input === "string" ? input : { ...(input as object) }, {
    dialect: "vercel",
    conversation,
  });
}

/** The text names every attached file, with its path where it has one. */
async function told(asker: Asker, result: Result, signal?: AbortSignal): Promise<Told> {
  const text = result.dialect ?? result.next;
  const pictures = result.attachments
    .filter(({ mediaType }) => PICTURE.test(mediaType))
    .map(async (it) => ({ mediaType: it.mediaType, data: toBase64(await asker.read(it, signal)) }));
  return pictures.length > 0 ? { text, pictures: await Promise.all(pictures) } : text;
}

function outputOf(told: Told): ToolResultPart["output"] {
  if (typeof told === "string") return { type: "text", value: told };
  const pictures = told.pictures.map(
    ({ mediaType, data }) => ({ type: "file", mediaType, data: { type: "data", data } }) as const,
  );
  return { type: "content", value: [{ type: "text", text: told.text }, ...pictures] };
}

function asObject(input: unknown): object {
  return typeof input === "object" && input !== null && !Array.isArray(input) ? input : { input };
}
