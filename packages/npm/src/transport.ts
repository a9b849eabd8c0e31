// What the two ways to an inbox have in common. Both carry its HTTP API.

import type { ResultJson } from "./results.js";

export interface Message {
  agent: string;
  method: "GET" | "POST";
  path: string;
  key?: string;
  body?: string;
}

export interface Problem {
  code: string;
  detail: string;
  field?: string;
  id?: string;
  /** With the code `settled`, the request as it was settled. */
  record?: ResultJson;
}

export type Reply = ResultJson | Problem;

/** When `signal` aborts, it gives a problem at once. */
export type Transport = (message: Message, signal: AbortSignal) => Promise<Reply>;

export const NO_REPLY: Problem = { code: "unavailable", detail: "the inbox does not reply" };

/** Each byte as one character, which is what `btoa` and the values of headers take. */
export function byteString(bytes: Uint8Array): string {
  return Array.from(bytes, (byte) => String.fromCharCode(byte)).join("");
}
