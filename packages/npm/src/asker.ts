// Asking, waiting and withdrawing, through an inbox that may be away for a while.

import { type Call, encode, fitForHeader, mayAskSecret, needsOf } from "./calls.js";
import { BadCall, errorOf, HandraiseError, Unavailable } from "./errors.js";
import { Link } from "./link.js";
import { type Attachment, Result, type ResultJson } from "./results.js";
import type { Download, Message } from "./transport.js";

/** Proxies commonly end a request after 30 seconds. */
const LONGEST_POLL = 25_000;
const LONGEST_REPLY = 40_000;
/** For how long an inbox may be away when nobody is waiting for an answer yet. */
const PATIENCE = 30_000;
/** The time that an inbox has for a reply, however short a timeout is. */
const GRACE = 5_000;
/** In bytes a millisecond. */
const SLOWEST_LINK = 100;

/** The options that end a wait early. */
export interface Waiting {
  /**
   * After this many milliseconds you get a `pending` result, and the request stays. By default there is no
   * limit.
   */
  timeout?: number;
  /** An abort rejects with the signal's reason. In `ask` and `approve`, it also withdraws the request. */
  signal?: AbortSignal;
}

/** How a result is asked for. */
interface Fetch {
  dialect: Call["parameters"][string];
  /** Collecting wipes a secret, so it must wait until the result is in hand if a reply can be lost. */
  collect?: false;
}

class Deadline {
  readonly #end: number;

  constructor(timeout: number | undefined) {
    const length = timeout ?? Number.POSITIVE_INFINITY;
    if (typeof length !== "number" || Number.isNaN(length)) {
      throw new BadCall(`a timeout is a number of milliseconds, and not ${typeof length} ${length}`);
    }
    this.#end = performance.now() + length;
  }

  left(atMost = Number.POSITIVE_INFINITY): number {
    return Math.ceil(Math.max(0, Math.min(atMost, this.#end - performance.now())));
  }
}

export class Asker {
  readonly #link: Link;

  constructor(link: Link) {
    this.#link = link;
  }

  async ask(call: Call, waiting: Waiting): Promise<Result> {
    const [outcome] = await this.askAll([call], waiting);
    if (outcome instanceof Result) return outcome;
    throw outcome;
  }

  /** Files all calls in order, and then waits for all, so that a person sees them together. */
  async askAll(calls: Call[], { timeout, signal }: Waiting): Promise<(Result | BadCall)[]> {
    const deadline = new Deadline(timeout);
    const sent: Call[] = [];
    const outcomes: (Result | BadCall)[] = [];
    try {
      for (const call of calls.map(withKey)) {
        signal?.throwIfAborted();
        sent.push(call);
        outcomes.push(await this.submit(call, signal, deadline.left(PATIENCE)).catch(keep(BadCall)));
      }
      const settled = (outcome: Result | BadCall, n: number) =>
        outcome instanceof Result
          ? this.#settled(outcome, this.#fetchOf(calls[n] as Call), deadline, signal)
          : outcome;
      return await Promise.all(outcomes.map(settled));
    } catch (error) {
      if (signal?.aborted) await Promise.all(sent.map((call) => this.#takeBack(call)));
      throw error;
    }
  }

  async submit(given: Call, signal?: AbortSignal, patience = PATIENCE): Promise<Result> {
    const call = withKey(given);
    const content = { key: await fitForHeader(call.key), body: encode(call) };
    const usual = {
      project: this.#link.project,
      strict: call.repairs !== "always",
      needs: needsOf(call),
    };
    const [fetch, deadline] = [this.#fetchOf(call), new Deadline(patience)];
    const parameters = { ...usual, ...call.parameters, ...fetch };
    const message = { ...this.#link.message("POST", "", parameters), ...content };
    try {
      return await this.#fetch(() => message, fetch, deadline, signal);
    } catch (error) {
      if (!(error instanceof BadCall && call.repairs === "ifRefused")) throw error;
      return this.submit({ ...call, repairs: "always" }, signal, patience);
    }
  }

  async wait(id: string, dialect: string | undefined, { timeout, signal }: Waiting): Promise<Result> {
    const deadline = new Deadline(timeout);
    const waitWith = async (fetch: Fetch) => {
      const first = await this.#fetch(() => this.#poll(id, fetch, 0), fetch, deadline, signal);
      return this.#settled(first, fetch, deadline, signal);
    };
    try {
      return await waitWith({ dialect, collect: this.#link.canLoseReplies ? false : undefined });
    } catch (error) {
      // A server of release 0.1.0 refuses this parameter, and has no secrets to lose.
      if (!(error instanceof BadCall && error.message.includes("`collect`"))) throw error;
      return waitWith({ dialect });
    }
  }

  async withdraw(id: string, patience = PATIENCE): Promise<Result> {
    const message = this.#link.message("POST", `/${segment(id)}/withdraw`);
    const result = await this.#result(() => message, new Deadline(patience));
    // An answer came first, and only the result's own route gives its secrets and the paths of its files.
    const isPartial = result.attachments.length > 0 || result.answers.some(({ secret }) => secret);
    return isPartial ? this.wait(result.id, undefined, { timeout: patience }) : result;
  }

  async read({ request, id, name, size }: Attachment, signal?: AbortSignal): Promise<Uint8Array> {
    const route = `/${segment(request)}/attachments/${segment(id)}`;
    const message = { ...this.#link.message("GET", route), download: size };
    const { bytes } = (await this.#exchange(() => message, new Deadline(PATIENCE), signal)) as Download;
    if (bytes.length === size) return bytes;
    throw new HandraiseError(`${name} has ${size} bytes, but ${bytes.length} came: check the address`);
  }

  async #takeBack(call: Call): Promise<void> {
    try {
      // The reply with the id may not have come yet. The same key gives it again.
      await this.withdraw((await this.submit(call, undefined, 0)).id, 0);
    } catch (error) {
      console.warn(`handraise: an aborted request was not withdrawn: ${(error as Error).message}`);
    }
  }

  async #settled(first: Result, fetch: Fetch, deadline: Deadline, signal?: AbortSignal): Promise<Result> {
    let result = first;
    while (result.status === "pending" && deadline.left() > 0) {
      sayWhereToAnswer();
      const poll = () => this.#poll(first.id, fetch, deadline.left(LONGEST_POLL));
      const outcome = await this.#fetch(poll, fetch, deadline, signal).catch(keep(Unavailable));
      // An inbox that is still away at the deadline leaves the request as it was last seen.
      if (outcome instanceof Result) result = outcome;
    }
    return result;
  }

  #fetchOf(call: Call): Fetch {
    const collect = this.#link.canLoseReplies && mayAskSecret(call) ? false : undefined;
    return { dialect: call.parameters.dialect, collect };
  }

  /** Gets a result, and collects it if the message left that for later. */
  async #fetch(
    message: () => Message,
    fetch: Fetch,
    deadline: Deadline,
    signal?: AbortSignal,
  ): Promise<Result> {
    const result = await this.#result(message, deadline, signal);
    if (fetch.collect === false && result.status !== "pending") {
      const collect = this.#link.message("POST", `/${segment(result.id)}/collect`);
      await this.#exchange(() => collect, new Deadline(deadline.left(PATIENCE)), signal).catch((error) =>
        console.warn(`handraise: request ${result.id} was not marked as collected: ${error.message}`),
      );
    }
    return result;
  }

  #poll(id: string, fetch: Fetch, wait: number): Message {
    return this.#link.message("GET", `/${segment(id)}/result`, { wait: wait / 1000, ...fetch });
  }

  async #result(message: () => Message, deadline: Deadline, signal?: AbortSignal): Promise<Result> {
    return new Result((await this.#exchange(message, deadline, signal)) as ResultJson);
  }

  /** Sends a message, and again for as long as the inbox is away. A repeat does no harm. */
  async #exchange(
    message: () => Message,
    deadline: Deadline,
    signal?: AbortSignal,
  ): Promise<ResultJson | Download> {
    for (let failures = 0; ; failures++) {
      const sent = message();
      const travelTime = ((sent.body?.length ?? 0) + (sent.download ?? 0)) / SLOWEST_LINK;
      const limit = deadline.left(LONGEST_REPLY - GRACE) + GRACE + travelTime;
      const reply = await within(limit, signal, (end) => this.#link.send(sent, end));
      if (!("code" in reply)) return reply;
      // A request that was settled before it could be withdrawn has a result all the same.
      if (reply.record) return reply.record;
      const error = errorOf(reply);
      // The first failure may be only that of a connection or a process that had been idle.
      if (!(error instanceof Unavailable) || (failures > 0 && deadline.left() === 0)) throw error;
      if (failures === 1) console.warn(`handraise: ${error.message}; trying again`);
      await within(deadline.left(Math.min(failures * 250, 2000)), signal, aborted);
    }
  }
}

/** With a key, a call that is sent again after a lost reply is still one request. */
function withKey(call: Call): Call & { key: string } {
  return { ...call, key: call.key ?? crypto.randomUUID() };
}

function segment(id: string): string {
  if (!id?.trim()) throw new BadCall("the request's id is blank");
  return encodeURIComponent(id.trim());
}

/** For `catch`: gives an error of this kind as a value. */
function keep<Kind>(kind: new () => Kind): (error: unknown) => Kind {
  return (error) => {
    if (error instanceof kind) return error;
    throw error;
  };
}

/** Runs `work` with a signal that aborts after `limit`, or with `outer`, whose reason is then thrown. */
async function within<T>(
  limit: number,
  outer: AbortSignal | undefined,
  work: (end: AbortSignal) => Promise<T>,
): Promise<T> {
  outer?.throwIfAborted();
  const end = new AbortController();
  const timer = setTimeout(() => end.abort(), limit);
  try {
    const value = await work(outer ? AbortSignal.any([outer, end.signal]) : end.signal);
    outer?.throwIfAborted();
    return value;
  } finally {
    clearTimeout(timer);
  }
}

function aborted(signal: AbortSignal): Promise<unknown> {
  return new Promise((resolve) => signal.addEventListener("abort", resolve));
}

let hasSaidWhereToAnswer = false;

/** Tells a newcomer once why the program stands still. */
function sayWhereToAnswer(): void {
  if (hasSaidWhereToAnswer || Link.fake || !globalThis.process?.stderr?.isTTY) return;
  hasSaidWhereToAnswer = true;
  console.warn("handraise: waiting for an answer. Run `handraise` in another terminal to give it.");
}
