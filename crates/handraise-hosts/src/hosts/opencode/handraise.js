// Written by `handraise setup`, which replaces or removes this file.
// It hands opencode's stops to `handraise hook opencode`, and posts back what a person decided.
// No dialog waits for it: if it fails, opencode's own stays.

import { spawn } from "node:child_process";

const { program, variables } = JSON.parse("SETTINGS");

export const Handraise = async ({ client, directory }) => {
  // `opencode run` rejects each approval at once, and exits when its turn ends.
  const canWait = !process.argv.includes("run");
  /** What ends the hook of each stop, by the id of its request or of its idle session. */
  const stops = new Map();
  /** The arguments of each session's tool calls, which a request for permission may lack. */
  const inputs = new Map();

  /** Gives the hook's reply, or null if it has none. */
  const hook = (event, signal) =>
    new Promise((resolve) => {
      const env = { ...process.env, ...variables };
      // Windows would kill the hook before it had withdrawn its request, at a signal or when
      // opencode ends. There the hook runs apart, and ends when its output is closed.
      const ending = process.platform === "win32" ? { detached: true, windowsHide: true } : { signal };
      const child = spawn(program, ["hook", "opencode"], {
        env,
        ...ending,
        stdio: ["pipe", "pipe", "ignore"],
      });
      if (ending.detached) {
        const stopReading = () => {
          child.stdout.destroy();
          resolve(null);
        };
        if (signal?.aborted) stopReading();
        else signal?.addEventListener("abort", stopReading);
      }
      const output = [];
      child.stdout.on("data", (chunk) => output.push(chunk));
      child.on("error", () => resolve(null));
      child.on("close", () => resolve(Buffer.concat(output).toString()));
      child.stdin.on("error", () => {}).end(JSON.stringify({ folder: directory, ...event }));
    }).then((text) => (text ? JSON.parse(text) : null));

  const dataOf = async (request) => {
    const { data, error, response } = await request;
    // Something that has gone meanwhile is no fault, as when the dialog was answered first.
    if (error && response.status !== 404) throw new Error(`opencode replied with status ${response.status}`);
    return data;
  };

  const onRequest = async (type, { sessionID, tool, ...request }, signal) => {
    const input = inputs.get(sessionID)?.get(tool?.callID);
    const reply = await hook({ ...request, type, session: sessionID, input }, signal);
    if (!reply?.post) return;
    // The client has no method for these replies, and the terminal opens no port.
    const headers = { "content-type": "application/json" };
    await dataOf(client._client.post({ url: reply.post, body: reply.body, headers }));
  };

  const onIdle = async (type, { sessionID }, signal) => {
    const path = { id: sessionID };
    const session = await dataOf(client.session.get({ path }));
    const [last] = (await dataOf(client.session.messages({ path, query: { limit: 1 } }))) ?? [];
    // A subagent's end is no stop, and neither is a turn that the person broke off.
    if (session?.parentID || last?.info.role !== "assistant") return;
    const { agent, providerID, modelID, variant, error } = last.info;
    if (error?.name === "MessageAbortedError") return;
    const texts = last.parts.filter((part) => part.type === "text").map((part) => part.text);
    // A turn that a denial has ended may hold nothing but the errors of its tools.
    const errors = last.parts.flatMap((part) => part.state?.error ?? []);
    const message = error?.data?.message ?? (texts.length > 0 ? texts : errors).join("\n\n");
    const reply = await hook({ type, session: sessionID, message }, signal);
    if (!reply?.say) return;
    // Without these, the turn would go on with the default agent, which may have more rights.
    const body = {
      agent,
      model: { providerID, modelID },
      variant,
      parts: [{ type: "text", text: reply.say }],
    };
    await dataOf(client.session.promptAsync({ path, body }));
  };

  const end = (id) => {
    stops.get(id)?.abort();
    stops.delete(id);
  };

  const begin = (id, handle, { type, properties }) => {
    end(id);
    const stop = new AbortController();
    stops.set(id, stop);
    handle(type, properties, stop.signal).catch((error) =>
      hook({ type: "plugin.failed", why: `after ${type}, ${error.message}` }).catch(() => {}),
    );
  };

  return {
    event: async ({ event }) => {
      const { type, properties } = event;
      if (type === "session.idle") inputs.delete(properties.sessionID);
      if (!canWait) return;
      if (type === "permission.asked" || type === "question.asked") begin(properties.id, onRequest, event);
      else if (/^(permission|question)\.(replied|rejected)$/.test(type)) end(properties.requestID);
      else if (type === "session.idle") begin(properties.sessionID, onIdle, event);
      else if (type === "session.status" && properties.status.type !== "idle") end(properties.sessionID);
      else if (type === "session.deleted") end(properties.info.id);
    },
    "tool.execute.before": async ({ sessionID, callID }, { args }) => {
      inputs.set(sessionID, (inputs.get(sessionID) ?? new Map()).set(callID, args));
    },
    "tool.execute.after": async ({ tool, sessionID, callID, args }, result) => {
      inputs.get(sessionID)?.delete(callID);
      const ours = tool.startsWith("handraise_") && { input: args, output: result };
      const event = { type: "tool.ran", session: sessionID, tool, ...ours };
      const reply = await hook(event, AbortSignal.timeout(60_000)).catch(() => null);
      if (!reply?.say) return;
      // An MCP tool's result is still a list of blocks here.
      if (result.content) result.content.push({ type: "text", text: reply.say });
      else result.output += `\n\n${reply.say}`;
    },
  };
};
