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

/** Asks a person, and really pauses until they answer. */
export class Handraise {
  readonly #asker: Asker;

  /** With no settings it finds the inbox that the `handraise` command would. There is nothing to close. */
  constructor(settings: Settings | string = {}) {
    this.#asker = new Asker(new Link(typeof settings === "string" ? { inbox: settings } : settings));
    askers.set(this, this.#asker);
  }

  /**
   * Asks a question, or a whole call as a model sent it, and waits until it is settled.
   * An abort of `signal` withdraws the request, and rejects with the signal's reason.
   */
  async ask(question: string | calls.WholeCall, options: calls.Question & Waiting = {}): Promise<Result> {
    if (Array.isArray(options)) throw new BadCall("give the labels as `{ options }`");
    const { timeout, signal, ...details } = options;
    const call = calls.question(question, details);
    const goesAhead = "wait" in call.body && call.body.wait === false;
    return this.#asker.ask(call, { timeout: goesAhead ? 0 : timeout, signal });
  }

  /** Asks for permission, and waits as `ask` does. `approved` is true only if a person granted it. */
  async approve<Input = Record<string, unknown>>(
    approval: string | (calls.Approval<Input> & Waiting),
    options?: calls.Approval<Input> & Waiting,
  ): Promise<Decision<Input>> {
    const { timeout, signal, ...details } = merged(approval, options);
    return (await this.#asker.ask(calls.approval(details), { timeout, signal })) as Decision<Input>;
  }

  /** Asks, and returns at once. */
  async submit(question: string | calls.WholeCall, details: calls.Question = {}): Promise<Result> {
    return this.#submit(calls.question(question, details));
  }

  /** Asks for permission, and returns at once. */
  async submitApproval<Input = Record<string, unknown>>(
    approval: string | calls.Approval<Input>,
    details?: calls.Approval<Input>,
  ): Promise<Decision<Input>> {
    return (await this.#submit(calls.approval(merged(approval, details)))) as Decision<Input>;
  }

  /** Waits for a request, given by its result or its id. An abort of `signal` ends only the wait. */
  wait<Input>(request: Decision<Input>, options?: Waiting & { dialect?: string }): Promise<Decision<Input>>;
  wait(request: Result | string, options?: Waiting & { dialect?: string }): Promise<Result>;
  async wait(request: Result | string, options: Waiting & { dialect?: string } = {}): Promise<Result> {
    const { dialect, timeout, signal, ...unknown } = options;
    refuseUnknown(unknown);
    return this.#asker.wait(idOf(request), dialect, { timeout, signal });
  }

  /** Takes a request back. If it was settled before, this gives that result. */
  async withdraw(request: Result | string): Promise<Result> {
    return this.#asker.withdraw(idOf(request));
  }

  /** Fetches the bytes of a file that the person attached. */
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
