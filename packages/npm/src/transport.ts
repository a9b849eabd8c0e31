// What the two ways to an inbox have in common. Both carry its HTTP API.

import type { ResultJson } from "./results.js";

export interface Message {
  agent: string;
  method: "GET" | "POST";
  path: string;
  key?: string;
  body?: string;
  /** The size of the file that is asked for, if one is. */
  download?: number;
}

export interface Problem {
  code: string;
  detail: string;
  field?: string;
  id?: string;
  /** With the code `settled`, the request as it was settled. */
  record?: ResultJson;
}

export interface Download {
  bytes: Uint8Array;
}

export type Reply = ResultJson | Download | Problem;

/** When `signal` aborts, it gives a problem at once. */
export type Transport = (message: Message, signal: AbortSignal) => Promise<Reply>;

export const NO_REPLY: Problem = { code: "unavailable", detail: "the inbox does not reply" };

/** Each byte as one character, which is what `btoa` and the values of headers take. */
export function byteString(bytes: Uint8Array): string {
  let text = "";
  // A function takes only so many arguments.
  for (let at = 0; at < bytes.length; at += 8192)
    text += String.fromCharCode(...bytes.subarray(at, at + 8192));
  return text;
}

export function toBase64(bytes: Uint8Array): string {
  return btoa(byteString(bytes));
}
