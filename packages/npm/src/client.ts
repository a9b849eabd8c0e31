import { Asker, type Waiting } from "./asker.js";
import * as calls from "./calls.js";
import { BadCall, refuseUnknown } from "./errors.js";
import { Link, type Settings } from "./link.js";
import type { Attachment, Decision, Result } from "./results.js";

export type { Waiting };

/** Through this the adapters reach what is private to a client. */
const askers = new WeakMap<Handraise, Asker>();

/** Lets an adapter use the caller's client, or a new one under the name of its framework. */
export function askerOf(client: Handraise | undefined, agent: string): Asker {
  return askers.get(client ?? new Handraise({ agent })) as Asker;
}

/**
 * A client that asks a person, and waits until they have answered. All its times are in milliseconds. An
 * option that it does not know is refused with `BadCall`.
 *
 * When the inbox cannot be reached, the client prints a warning and tries again. It does so for 30 seconds
 * while it sends a new request, and without end while it waits for an answer. A `timeout` shortens both. A
 * wrong token fails at once.
 */
export class Handraise {
  readonly #asker: Asker;

  /**
   * With no settings, the client finds the same inbox as the `handraise` command. A string stands for the
   * setting `inbox`. There is nothing to close.
   *
   * Given a server's URL and a token, here or in the environment, the client works **over HTTP**. That needs
   * only `fetch` and Web Crypto, so it runs in serverless functions too. For any other inbox it starts the
   * binary that came with it, or the one that `HANDRAISE_BIN` names, which a bundled program must set. All
   * clients with the same settings share that process, which ends after ten idle seconds.
   */
  constructor(settings: Settings | string = {}) {
    this.#asker = new Asker(new Link(typeof settings === "string" ? { inbox: settings } : settings));
    askers.set(this, this.#asker);
  }

  /**
   * Asks a question, and waits until it is answered or ends in another way. `Question` lists the options.
   *
   * ```ts
   * const replicas = Number((await client.ask("How many?", { type: "integer", min: 1, max: 10 })).value);
   * const token = (await client.ask("What is the deploy token?", { secret: true })).value;
   * ```
   *
   * `question` can also be a whole call as a model sent it, which may hold several questions, as
   * `docs/reference/calls.md` shows. Give a key or a timeout beside such a call, as in
   * `ask(call, { key: "db" })`. Inside it, where a model could have written them, they have no effect and
   * bring a warning.
   *
   * There are several ways to stop waiting:
   *
   * - When `timeout` passes, you get a `pending` result, and the request stays for a later `wait`.
   * - When `expireAfter` passes, the request ends, and you get an `expired` result.
   * - When `signal` aborts, the request is withdrawn, and the promise rejects with the signal's reason. A
   *   withdrawn key stays withdrawn, so do not abort on a shutdown.
   * - If the process is killed, the request stays.
   */
  async ask(question: string | calls.WholeCall, options: calls.Question & Waiting = {}): Promise<Result> {
    if (Array.isArray(options)) throw new BadCall("give the labels as `{ options }`");
    const { timeout, signal, ...details } = options;
    const call = calls.question(question, details);
    const goesAhead = "wait" in call.body && call.body.wait === false;
    return this.#asker.ask(call, { timeout: goesAhead ? 0 : timeout, signal });
  }

  /**
   * Asks for permission, and waits as `ask` does. Give a question, a `tool` or both. `Approval` lists the
   * options.
   *
   * ```ts
   * const decision = await client.approve({ tool: "refund", input: { cents: 500 }, editable: true });
   * if (decision.approved) console.log("Refunding", decision.input.cents);
   * ```
   *
   * Act on `decision.input`, since the person may have changed it. Do not gate an action on `ask`, to which
   * "No" is an answer like any other.
   */
  async approve<Input = Record<string, unknown>>(
    approval: string | (calls.Approval<Input> & Waiting),
    options?: calls.Approval<Input> & Waiting,
  ): Promise<Decision<Input>> {
    const { timeout, signal, ...details } = merged(approval, options);
    return (await this.#asker.ask(calls.approval(details), { timeout, signal })) as Decision<Input>;
  }

  /**
   * Asks as `ask` does, but returns at once. Get the answer later with `wait`, in this process or another.
   *
   * ```ts
   * const request = await client.submit("Which database?", { options: ["Postgres", "SQLite"] });
   * const result = await client.wait(request.id);
   * ```
   *
   * A webhook can tell your program when to come back, as in `docs/guides/serverless.md`.
   */
  async submit(question: string | calls.WholeCall, details: calls.Question = {}): Promise<Result> {
    return this.#submit(calls.question(question, details));
  }

  /** Asks for permission as `approve` does, but returns at once. Get the decision later with `wait`. */
  async submitApproval<Input = Record<string, unknown>>(
    approval: string | calls.Approval<Input>,
    details?: calls.Approval<Input>,
  ): Promise<Decision<Input>> {
    return (await this.#submit(calls.approval(merged(approval, details)))) as Decision<Input>;
  }

  /**
   * Waits for a request, which you name by its id or by an earlier result. An approval gives a `Decision`.
   *
   * When `timeout` passes, you get a `pending` result. An abort of `signal` never withdraws the request.
   * `dialect` is as in `Question`.
   */
  wait<Input>(request: Decision<Input>, options?: Waiting & { dialect?: string }): Promise<Decision<Input>>;
  wait(request: Result | string, options?: Waiting & { dialect?: string }): Promise<Result>;
  async wait(request: Result | string, options: Waiting & { dialect?: string } = {}): Promise<Result> {
    const { dialect, timeout, signal, ...unknown } = options;
    refuseUnknown(unknown);
    return this.#asker.wait(idOf(request), dialect, { timeout, signal });
  }

  /** Takes a request back. If it has already ended, as when a person answered first, you get that result. */
  async withdraw(request: Result | string): Promise<Result> {
    return this.#asker.withdraw(idOf(request));
  }

  /**
   * Fetches the bytes of a file that the person attached.
   *
   * ```ts
   * const { attachments } = await client.ask("What does the screen show?");
   * for (const file of attachments) console.log(file.name, (await client.read(file)).length);
   * ```
   */
  async read(attachment: Attachment, { signal }: { signal?: AbortSignal } = {}): Promise<Uint8Array> {
    return this.#asker.read(attachment, signal);
  }

  #submit(call: calls.Call): Promise<Result> {
    return this.#asker.submit({ ...call, parameters: { ...call.parameters, noWait: true } });
  }
}

/** An approval is one object, or else a question and its options, as `ask` takes them. */
function merged<Details extends object>(first: string | Details, second?: Details): Details {
  return { ...(typeof first === "string" ? { question: first } : first), ...second } as Details;
}

function idOf(request: Result | string): string {
  return typeof request === "string" ? request : request.id;
}
