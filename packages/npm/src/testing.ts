/**
 * An inbox with a scripted person, for your own tests.
 *
 * ```ts
 * import assert from "node:assert";
 * import { Handraise } from "handraise";
 * import { allow, FakeInbox } from "handraise/testing";
 *
 * const inbox = new FakeInbox([allow({ edits: { cents: 250 } })]);
 * const decision = await new Handraise().approve({ tool: "refund", input: { cents: 500 }, editable: true });
 * inbox.close();
 * assert.deepEqual(decision.input, { cents: 250 });
 * assert.equal(inbox.requests[0]?.request.action?.tool, "refund");
 * ```
 *
 * @module
 */

import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { binaryPath } from "./binary.js";
import { Link } from "./link.js";
import { Pipe } from "./pipe.js";
import type { ResultJson } from "./results.js";
import type { Reply as InboxReply, Message } from "./transport.js";

/** What the person does, as the arguments of a `handraise` command. */
interface Act {
  command: "answer" | "decline";
  flags: string[];
  words: string[];
}

/**
 * What the scripted person does with one request.
 *
 * - A text is typed as the answer, as with `handraise answer`. A list has one text for each question.
 * - An `Act` is what `allow`, `deny`, `decline` or `attach` returns.
 * - Null leaves the request pending, until you call the inbox's `answer`.
 */
export type Reply = string | string[] | Act | null;

/** A request as `handraise show --json` gives it. `docs/reference/json.md` explains its fields. */
export interface RequestRecord extends ResultJson {
  request: {
    kind: string;
    context?: string | null;
    questions: { id: string; question: string; options: { label: string }[] }[];
    action?: { tool: string; input: Record<string, unknown>; editable: boolean };
  };
  asker: { agent: string; project: string; conversation: string | null };
}

/** Grants an approval. If it is editable, `edits` gives new values for its input. */
export function allow({ note, edits = {} }: { note?: string; edits?: Record<string, unknown> } = {}): Act {
  const typed = (value: unknown) => (typeof value === "string" ? value : JSON.stringify(value));
  const changes = Object.entries(edits).map(([key, value]) => `--set=${key}=${typed(value)}`);
  return { command: "answer", flags: [...flag("note", note), ...changes], words: ["yes"] };
}

/** Denies an approval. */
export function deny(reason?: string): Act {
  return { command: "answer", flags: flag("note", reason), words: ["no"] };
}

/** Chooses not to answer, which ends the request as `declined`. */
export function decline(reason?: string): Act {
  return { command: "decline", flags: flag("reason", reason), words: [] };
}

/** Attaches files to `reply`. Without a reply, it answers with the files alone. */
export function attach(paths: string | readonly string[], reply: Reply = null): Act {
  const act = actOf(reply ?? []);
  return { ...act, flags: [...act.flags, ...[paths].flat().flatMap((path) => flag("attach", path))] };
}

/**
 * Until you close it, every client and adapter in this process asks it, and no real person.
 *
 * So tests that share a process must not run at the same time. It is a real inbox in a temporary folder, and
 * refuses the calls and the answers that any inbox would. A refused reply, or a request beyond the end of the
 * script, throws an error in the code that asked.
 */
export class FakeInbox {
  /** Each request in the order of asking, as `handraise show --json` gave it before its reply. */
  readonly requests: RequestRecord[] = [];
  readonly #replyTo: (record: RequestRecord) => Reply;
  readonly #home = mkdtempSync(join(tmpdir(), "handraise-"));
  readonly #environment: NodeJS.ProcessEnv;
  readonly #pipe: Pipe;
  readonly #outer = Link.fake;
  #person: Promise<unknown> = Promise.resolve();

  /** `script` lists a reply for each new request in turn, or is a function from a request to its reply. */
  constructor(script: readonly Reply[] | ((record: RequestRecord) => Reply) = []) {
    this.#replyTo = typeof script === "function" ? script : inTurn(script);
    writeFileSync(join(this.#home, "config.toml"), "[notify]\ndesktop = false\nopen_page = false\n");
    const { HANDRAISE_INBOX, HANDRAISE_TOKEN, ...inherited } = process.env;
    this.#environment = { ...inherited, HANDRAISE_HOME: this.#home };
    this.#pipe = new Pipe(process.cwd(), this.#environment);
    Link.fake = (message, signal) => {
      if (message.body === undefined) return this.#pipe.send(message, signal);
      // One person answers one request at a time, in the order of asking.
      const reply = this.#person.then(() => this.#ask(message, signal));
      this.#person = reply.catch(() => {});
      return reply;
    };
  }

  /** Replies to a request that the script left pending. */
  answer(id: string, reply: Reply): void {
    if (reply === null) return;
    const { command, flags, words } = actOf(reply);
    this.#command(command, ...flags, "--", id, ...words);
  }

  /** Removes the inbox, so that clients ask their own again. */
  close(): void {
    Link.fake = this.#outer;
    this.#pipe.close();
    rmSync(this.#home, { recursive: true, force: true, maxRetries: 10 });
  }

  /** Closes the inbox at the end of the block in which `using` declares it. */
  [Symbol.dispose](): void {
    this.close();
  }

  async #ask(message: Message, signal: AbortSignal): Promise<InboxReply> {
    const reply = await this.#pipe.send(message, signal);
    if ("answers" in reply && this.requests.every(({ id }) => id !== reply.id)) {
      const record: RequestRecord = JSON.parse(this.#command("show", "--json", reply.id));
      this.requests.push(record);
      this.answer(record.id, this.#replyTo(record));
    }
    return reply;
  }

  #command(...args: string[]): string {
    const done = spawnSync(binaryPath(), args, {
      env: this.#environment,
      encoding: "utf8",
      maxBuffer: 2 ** 26,
    });
    if (done.status !== 0)
      throw new Error(`the fake inbox refused its script's reply: ${done.stderr.trim()}`);
    return done.stdout;
  }
}

function actOf(reply: string | string[] | Act): Act {
  const isTyped = typeof reply === "string" || Array.isArray(reply);
  return isTyped ? { command: "answer", flags: [], words: [reply].flat() } : reply;
}

function inTurn(script: readonly Reply[]): (record: RequestRecord) => Reply {
  const replies = typeof script === "string" ? [script] : [...script];
  return ({ request }) => {
    const reply = replies.shift();
    if (reply === undefined)
      throw new Error(`the fake inbox has no reply left for ${JSON.stringify(request)}`);
    return reply;
  };
}

function flag(name: string, value: string | undefined): string[] {
  return value === undefined ? [] : [`--${name}=${value}`];
}
