// The way to a server. It needs only `fetch`, so that it runs serverless.

import { Unauthorized } from "./errors.js";
import { byteString, NO_REPLY, type Reply, type Transport } from "./transport.js";

export function http(address: string, token: string): Transport {
  if (!/^[ -~]+$/.test(token))
    throw new Unauthorized("the token has characters that no token has: copy it again");
  const url = address.replace(/\/+$/, "");
  return async ({ method, path, key, body, download }, signal) => {
    const headers = {
      Authorization: `Bearer ${token}`,
      "Content-Type": "application/json",
      ...(key && { "Idempotency-Key": byteString(new TextEncoder().encode(key)) }),
    };
    try {
      // No redirect is followed, so the token goes to no other address.
      const response = await fetch(url + path, { method, headers, body, signal, redirect: "manual" });
      if (download !== undefined && response.status === 200) {
        return { bytes: new Uint8Array(await response.arrayBuffer()) };
      }
      if (path.includes("/collect?") && response.status === 204) return { bytes: new Uint8Array() };
      return read(url, response.status, await response.text());
    } catch (error) {
      if (signal.aborted) return NO_REPLY;
      const cause = ((error as Error).cause ?? error) as Error & { code?: string };
      const isLasting = /CERT|_VERIFY_|INVALID_URL/.test(cause.code ?? "");
      const detail = `cannot reach ${url}: ${cause.message || cause.code}`;
      return { code: isLasting ? "bad_settings" : "unavailable", detail };
    }
  };
}

function read(url: string, status: number, body: string): Reply {
  try {
    const document = JSON.parse(body);
    if (status < 300 ? document.id && document.next : document.code && document.detail) return document;
  } catch {
    // It came from a proxy or another server, and the status says which.
  }
  return status >= 500 || status === 408 || status === 429
    ? { code: "unavailable", detail: `${url} answered with status ${status}` }
    : {
        code: "bad_settings",
        detail: `${url} gave status ${status}, not as a handraise server: check the address`,
      };
}
