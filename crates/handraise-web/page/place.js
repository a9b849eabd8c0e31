// Where on the page the person is, kept in the address so that each request has a link.

/** @import { Place } from "./types.d.ts" */

/** Whether there is room for the list and a request side by side. The same width as in frame.css. */
export const wide = matchMedia("(min-width: 56rem)");

const parts = () => new URLSearchParams(location.hash.slice(1));

/** @returns {Place} */
export function place() {
  const tab = parts().get("tab") === "history" ? "history" : "inbox";
  return { tab, request: parts().get("request") || null };
}

/** @param {Place} to */
export function link({ tab, request }) {
  const query = new URLSearchParams();
  if (tab !== "inbox") query.set("tab", tab);
  if (request) query.set("request", request);
  return `#${query}`;
}

/** Takes a sign-in link's secret out of the address, and so out of the browser's history. */
export function takeSecret() {
  const secret = parts().get("sign-in");
  if (secret) history.replaceState(null, "", link(place()));
  return secret;
}
