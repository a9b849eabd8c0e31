import type { Result } from "./results.js";
import type { Problem } from "./transport.js";

/** The base class of this library's own errors. */
export class HandraiseError extends Error {
  override name = "HandraiseError";
  /**
   * A stable name for the cause, such as `bad_call` or `no_answer`. An error that comes from the inbox has
   * its code from `docs/reference/http-api.md`.
   */
  code = "failed";
}

/** The call was refused, and nobody was asked. The message says how to mend it. */
export class BadCall extends HandraiseError {
  override name = "BadCall";
  override code = "bad_call";
  /** The field at fault, where it is known. */
  declare field?: string;
}

/** The token is missing, wrong or revoked, or it may not do this. */
export class Unauthorized extends HandraiseError {
  override name = "Unauthorized";
  override code = "unauthorized";
}

/** The inbox has no such request that this asker may see. */
export class NotFound extends HandraiseError {
  override name = "NotFound";
}

/** The key was used before, for a different call. */
export class KeyReused extends HandraiseError {
  override name = "KeyReused";
  /** The id of the request that has the key. */
  declare id: string;
}

/** The inbox could not be reached, even after more tries. */
export class Unavailable extends HandraiseError {
  override name = "Unavailable";
}

/** A value was needed, but no person has given one. The error's `result` says why. */
export class NoAnswer extends HandraiseError {
  override name = "NoAnswer";
  override code = "no_answer";

  constructor(readonly result: Result) {
    const reason = result.note ? ` (${result.note})` : "";
    super(`request ${result.id} is ${result.status}${reason}, so it has no person's answer`);
  }
}

/** The person gave a secret, but it was handed over before, or it went to the answer's `file`. */
export class NoSecret extends HandraiseError {
  override name = "NoSecret";
  override code = "no_secret";
}

/**
 * Nobody answered within an adapter's `pauseAfter`. The error's `ids` lists the requests that still wait.
 *
 * A `request.settled` webhook can tell you when to go on, as in `docs/guides/serverless.md`. Then call the
 * adapter with null as its input. The first input would do too, but if the run has ended, that starts it
 * anew.
 *
 * ```ts
 * // A new task has a prompt, and the webhook gives null.
 * async function advance(name: string, prompt: string | null) {
 *   try {
 *     return await run(prompt, generate, { state: storeOf(name), name, pauseAfter: 0 });
 *   } catch (error) {
 *     if (!(error instanceof Paused || error instanceof NotPaused)) throw error;
 *   }
 * }
 * ```
 *
 * Each request has its own event, and an event can come twice, so hold a lock on the run while you go on with
 * it.
 */
export class Paused extends HandraiseError {
  override name = "Paused";
  override code = "paused";

  constructor(readonly ids: string[]) {
    super(`the run is paused until a person answers ${ids.join(", ")}`);
  }
}

/**
 * An adapter got null as its input, but it has no paused run to go on with.
 *
 * In a webhook's handler you can ignore this, since it means that the run has ended or is another agent's.
 */
export class NotPaused extends HandraiseError {
  override name = "NotPaused";
  override code = "not_paused";
}

/** A misspelt option would otherwise go unnoticed, and with it a timeout, a key or a restriction. */
export function refuseUnknown(options: object): void {
  for (const name of Object.keys(options)) throw new BadCall(`there is no option \`${name}\` here`);
}

const KINDS: Record<string, typeof HandraiseError> = {
  bad_call: BadCall,
  invalid: BadCall,
  too_large: BadCall,
  unauthorized: Unauthorized,
  forbidden: Unauthorized,
  not_found: NotFound,
  key_reused: KeyReused,
  unavailable: Unavailable,
  too_many_connections: Unavailable,
  slow_body: Unavailable,
};

export function errorOf({ code, detail, field, id }: Problem): HandraiseError {
  const error = new (KINDS[code] ?? HandraiseError)(detail);
  return Object.assign(error, { code }, field && { field }, id && { id });
}
