import type { Result } from "./results.js";
import type { Problem } from "./transport.js";

/** The base of all errors of this library. */
export class HandraiseError extends Error {
  override name = "HandraiseError";
  /** A stable name for the cause. Those that an inbox gives are the codes of its HTTP API. */
  code = "failed";
}

/** The call was refused, and nobody was asked. */
export class BadCall extends HandraiseError {
  override name = "BadCall";
  override code = "bad_call";
  /** The field at fault, where it is known. */
  declare field?: string;
}

/** The token is missing, wrong or revoked. */
export class Unauthorized extends HandraiseError {
  override name = "Unauthorized";
  override code = "unauthorized";
}

/** The inbox has no such request that this asker may see. */
export class NotFound extends HandraiseError {
  override name = "NotFound";
}

/** The key belongs to another call. */
export class KeyReused extends HandraiseError {
  override name = "KeyReused";
  /** The request that has the key. */
  declare id: string;
}

/** The inbox could not be reached, though that was tried again. */
export class Unavailable extends HandraiseError {
  override name = "Unavailable";
}

/** A value was wanted of a request to which no person has given one. */
export class NoAnswer extends HandraiseError {
  override name = "NoAnswer";
  override code = "no_answer";

  constructor(readonly result: Result) {
    const reason = result.note ? ` (${result.note})` : "";
    super(`request ${result.id} is ${result.status}${reason}, so it has no person's answer`);
  }
}

/** The person gave a secret, but this result does not hold it. */
export class NoSecret extends HandraiseError {
  override name = "NoSecret";
  override code = "no_secret";
}

/** An adapter's `pauseAfter` has passed. The requests stay, and the same call takes the run up again. */
export class Paused extends HandraiseError {
  override name = "Paused";
  override code = "paused";

  constructor(readonly ids: string[]) {
    super(`the run is paused until a person answers ${ids.join(", ")}`);
  }
}

/** An adapter was told to take up a run that has ended, or that never began. */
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
