// Points to the newest request for as long as its row has not been in sight.

import { byId, h } from "./dom.js";
import { say, unsay } from "./messages.js";
import { link, place } from "./place.js";
import { titleOf } from "./row.js";

/** @import { Summary } from "./types.d.ts" */

/** The list is read at the same time as the news, and may bring the row a moment later. */
const GRACE = 600;

/** @type {Summary | undefined} */
let unseen;
let timer = 0;

/**
 * @param {Summary[]} arrivals Newest first.
 * @param {Summary[]} pending The newest pending requests.
 */
export function showArrivals([newest], pending) {
  if (newest) {
    unseen = newest;
    clearTimeout(timer);
    timer = setTimeout(tell, GRACE);
  } else if (!pending.some(({ id }) => id === unseen?.id)) forget();
}

/** Takes the message back once the person can see the request. */
export function checkArrival() {
  if (unseen && isInSight(unseen.id)) forget();
}

function tell() {
  checkArrival();
  if (!unseen) return;
  const href = link({ ...(place().tab === "inbox" && place()), tab: "inbox", request: unseen.id });
  const title = h("a", { class: "title", href }, ...titleOf(unseen));
  say("arrival", "accent of-list", "New from ", h("bdi", {}, unseen.asker.agent), ": ", title);
}

function forget() {
  unseen = undefined;
  unsay("arrival");
}

/** @param {string} id */
function isInSight(id) {
  const row = byId("rows")
    .querySelector(`[data-id="${CSS.escape(id)}"]`)
    ?.getBoundingClientRect();
  const top = byId("filters").getBoundingClientRect().bottom;
  return place().request === id || (row && row.bottom > top && row.top < innerHeight);
}

byId("list-pane").addEventListener("scroll", checkArrival);
