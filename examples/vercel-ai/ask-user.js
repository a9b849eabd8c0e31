// An `askUser` tool for the Vercel AI SDK that really pauses until a person has answered.

import { setTimeout as sleep } from "node:timers/promises";
import { tool } from "ai";
import { z } from "zod";

const { HANDRAISE_INBOX, HANDRAISE_TOKEN } = process.env;

export const askUser = tool({
  description: "Ask the user when the task can be read in several ways, and wait for the answer.",
  inputSchema: z.object({ question: z.string(), options: z.array(z.string()).min(2).max(4) }),
  async execute(call, { abortSignal: signal }) {
    // With one key, every repeat of this call is the same request.
    const headers = { Authorization: `Bearer ${HANDRAISE_TOKEN}`, "Idempotency-Key": crypto.randomUUID() };
    const url = new URL(`${HANDRAISE_INBOX}/v1/requests?wait=50&dialect=vercel`);
    for (;;) {
      let response, result;
      try {
        response = await fetch(url, { method: "POST", headers, body: JSON.stringify(call), signal });
        if (response.status >= 500) throw new Error(`status ${response.status}`);
        result = await response.json();
      } catch (error) {
        signal?.throwIfAborted();
        console.error(`handraise: ${error.message}; trying again`);
        await sleep(1000);
        continue;
      }
      if (!response.ok) throw new Error(result.detail);
      if (result.status !== "pending") return result.dialect;
    }
  },
});
