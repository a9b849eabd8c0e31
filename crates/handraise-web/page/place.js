// Where on the page the person is. The address holds all of it, so reload, Back and links keep it.
//
// For example, `#agent=codex&state=waiting` filters the list, `#mine=true` keeps the requests whose rule
// awaits this person, and `#request=k3f9` opens a request by the start of its id.

import { session } from "./api.js";

/** @import { Place } from "./types.d.ts" */

/** Whether there is room for the list and a request side by side. The same width as in frame.css. */
export const wide = matchMedia("(min-width: 56rem)");

/** Fires `amended` when the address changes without the person going anywhere. */
export const address = new EventTarget();

/** What each list's `state` filter can be. */
export const STATES = {
  inbox: ["waiting", "ahead", "stopped", "gone"],
  history: ["answered", "remembered", "defaulted", "declined", "withdrawn", "expired"],
};

const parts = () => new URLSearchParams(location.hash.slice(1));

/** @returns {Required<Place>} */
export function place() {
  const {
    tab: name,
    request,
    pages,
    search,
    state = "",
    project,
    machine,
    agent,
    mine,
    order,
  } = Object.fromEntries(parts());
  const tab = name === "history" ? "history" : "inbox";
  const filter = withoutBlanks({
    search,
    state: STATES[tab].includes(state) ? state : "",
    project,
    machine,
    agent,
    mine: tab === "inbox" && mine ? "true" : "",
    order: tab === "inbox" && order === "newest" ? order : "",
  });
  return { tab, request: request || null, filter, pages: Math.max(1, Math.floor(Number(pages)) || 1) };
}

/** @param {Place} to */
export function link({ tab, request, filter, pages = 1 }) {
  const all = { tab: tab === "inbox" ? "" : tab, ...filter, pages: pages > 1 ? String(pages) : "", request };
  return `#${new URLSearchParams(withoutBlanks(all))}`;
}

/** @param {Partial<Place>} changes They make no new step for Back. */
export function amend(changes) {
  history.replaceState(null, "", link({ ...place(), ...changes }));
  address.dispatchEvent(new Event("amended"));
}

/** The list at this address, as parameters of the API. */
export function listQuery() {
  const { tab, filter } = place();
  const { state, order, search, mine, ...names } = filter;
  const list =
    tab === "inbox"
      ? { status: "pending", presence: state, order: order ?? "oldest", person: mine && session.person }
      : { status: state ?? "settled", order: "lastSettled" };
  return withoutBlanks({ ...list, ...names, search: search?.trim() });
}

/** Takes a sign-in link's secret out of the address, and so out of the browser's history. */
export function takeSecret() {
  const secret = parts().get("sign-in");
  if (secret) history.replaceState(null, "", link(place()));
  return secret;
}

/**
 * @param {Record<string, string | null | undefined>} values
 * @returns {Record<string, string>}
 */
function withoutBlanks(values) {
  return Object.fromEntries(
    Object.entries(values).flatMap(([name, value]) => (value ? [[name, value]] : [])),
  );
}
