// Keeps a run while it waits, for a framework that leaves that to its caller.

import { fileStore } from "#local";
import type { Asker, Waiting } from "./asker.js";
import { type Call, sha256 } from "./calls.js";
import { type BadCall, HandraiseError, NotPaused, Paused, refuseUnknown } from "./errors.js";
import { Result } from "./results.js";
import { toBase64 } from "./transport.js";

const MAY_HAVE_RUN =
  "This was approved before, and the run was cut off after that. **It may have been done already.**";

/** A place for one paused run, such as a row in your database. Any object with these two methods will do. */
export interface Store {
  /** Gives the text that was last saved, or null if there is none. */
  load(): Promise<string | null | undefined>;
  /** Replaces the saved text. Null means that the run has ended. */
  save(text: string | null): Promise<unknown>;
}

/**
 * Says where `run` keeps a run while it waits, and for how long it waits.
 *
 * The run is saved before anybody is asked, and removed when it ends. After a restart, make the same call,
 * and the person is not asked twice. While the run is paused, a different prompt is refused, and null goes on
 * with whatever run is there. Go on with a run in only one process at a time, since two would both continue
 * it.
 *
 * Each approval is used only once. If the run fails or is cut off between an approval and its next pause, the
 * person is asked again, and is told that the action may have been done already. Other answers are kept.
 */
export interface RunOptions {
  /** The path of a file, or a `Store`, that holds this one run. */
  state: string | Store;
  /**
   * Names the run in the inbox, and is the `asker.conversation` of its webhooks. The default is the path of
   * `state`.
   */
  name?: string;
  /**
   * Rejects with `Paused` when nobody has answered for this many milliseconds. With 0, it does not wait at
   * all.
   */
  pauseAfter?: number;
  /** An abort withdraws the requests that wait, so do not abort on a shutdown. */
  signal?: AbortSignal;
}

interface Saved<State> {
  version: 1;
  /** A digest of what the run was started with. */
  input: string;
  /** A random name, from which the keys of this pause's requests are made. */
  pause: string;
  /** The place of each call whose grant was used, once for each time. */
  spent: number[];
  state: State;
}

export class Run<State> {
  readonly #asker: Asker;
  readonly #waiting: Waiting;
  readonly #place: string;
  readonly #store: Store;
  readonly #name?: string;
  #input = "";
  #saved?: Saved<State>;

  constructor(asker: Asker, options: RunOptions) {
    const { state, name, pauseAfter, signal, ...unknown } = options;
    refuseUnknown(unknown);
    if (!state) throw new TypeError("give `state`, a file or a store that holds the run while it waits");
    this.#asker = asker;
    this.#waiting = { timeout: pauseAfter, signal };
    this.#place = typeof state === "string" ? state : "the store";
    this.#store = typeof state === "string" ? fileStore(state) : state;
    this.#name = name ?? (typeof state === "string" ? state : undefined);
  }

  /** The state, if the run is paused. An `input` of null takes up whatever run is there. */
  async load(input: unknown): Promise<State | undefined> {
    const text = await this.#store.load();
    this.#saved = text ? parse(text, this.#place) : undefined;
    if (input == null && !this.#saved) {
      throw new NotPaused(
        `there is no input, and no run is paused in ${this.#place}: it has ended, or never began`,
      );
    }
    this.#input = input == null && this.#saved ? this.#saved.input : await sha256(toJson(input));
    if (this.#saved && this.#saved.input !== this.#input) {
      throw new HandraiseError(
        `${this.#place} holds a paused run that had another input: give null as the input to take it up, or name another \`state\``,
      );
    }
    return this.#saved?.state;
  }

  pause(state: State): Promise<unknown> {
    return this.#save({ version: 1, input: this.#input, pause: crypto.randomUUID(), spent: [], state });
  }

  /** Asks the calls of this pause, and waits until all are settled. */
  async settle(calls: Call[]): Promise<(Result | BadCall)[]> {
    const saved = this.#saved as Saved<State>;
    const own = calls.map(({ body, parameters, repairs }, place) => {
      const timesSpent = saved.spent.filter((spent) => spent === place).length;
      return {
        body: timesSpent > 0 ? { ...body, context: MAY_HAVE_RUN } : body,
        key: `${saved.pause}-${place}-${timesSpent}`,
        parameters: { ...parameters, conversation: this.#name },
        repairs,
      };
    });
    const outcomes = await this.#asker.askAll(own, this.#waiting);
    const pending = outcomes.flatMap((it) =>
      it instanceof Result && it.status === "pending" ? [it.id] : [],
    );
    if (pending.length > 0) throw new Paused(pending);
    const granted = outcomes.flatMap((it, place) => (it instanceof Result && it.approved ? [place] : []));
    // A run that is cut off from here on must not spend the same yes twice.
    if (granted.length > 0) await this.#save({ ...saved, spent: [...saved.spent, ...granted] });
    return outcomes;
  }

  async end(): Promise<void> {
    if (this.#saved) await this.#store.save(null);
  }

  #save(saved: Saved<State>): Promise<unknown> {
    this.#saved = saved;
    return this.#store.save(toJson(saved));
  }
}

function parse<State>(text: string, place: string): Saved<State> {
  try {
    const saved = JSON.parse(text.trim());
    if (saved.version === 1 && saved.pause && typeof saved.state === "object") return saved;
  } catch {
    // It is refused below, like any other text that is not ours.
  }
  throw new HandraiseError(`${place} holds no run that this adapter saved: name another \`state\``);
}

/** Bytes, such as those of a picture in a message, become base64, which models take as well. */
function toJson(value: unknown): string {
  return JSON.stringify(value, function (name, converted) {
    const original = this[name];
    const isBytes = original instanceof Uint8Array || original instanceof ArrayBuffer;
    return isBytes ? toBase64(new Uint8Array(original)) : converted;
  });
}
