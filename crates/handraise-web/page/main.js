// Signs in, then keeps the two panes in step with the address and the server.

import { asProblem, call, session } from "./api.js";
import { checkArrival } from "./arrivals.js";
import { refreshAway, showAway } from "./away.js";
import { Detail } from "./detail.js";
import { closeDialog, showDialog } from "./dialog.js";
import { blank, byId, fill, h, icon } from "./dom.js";
import { handleKeys } from "./keys.js";
import { List } from "./list.js";
import { Live } from "./live.js";
import { say, unsayAll } from "./messages.js";
import { closeNotifications, notificationSetting, refreshNotices, renewPush, showCount } from "./notices.js";
import { address, amend, link, place, takeSecret, wide } from "./place.js";
import { sends } from "./sending.js";
import { onSecret, showSignIn, signIn } from "./sign-in.js";
import { handleTransfers } from "./transfer.js";
import { escalatesBetween } from "./voting.js";
import { serverTime, tick } from "./words.js";

/** @import { Attempt } from "./sign-in.js" */

const RETRY_AFTER = 2000;
/** A draft's saves raise no event, which would wake every client at each key. */
const LOOK_AT_DRAFT_EVERY = 2000;

/** @type {Detail | null} */
let detail = null;
let retry = 0;
let ticked = serverTime();

const list = new List(followList);
const live = new Live(look, showOnline);

/**
 * @param {Attempt | null} attempt
 * @param {string | null} [former] Who was signed in until now.
 */
async function start(attempt, former = session.person) {
  clearTimeout(retry);
  const failure = attempt && (await signIn(attempt));
  try {
    /** @type {{ name: string, vouched: boolean }} */
    const { name, vouched } = await call("GET", "v1/me");
    if (session.person !== name) leave();
    [session.person, session.isVouched] = [name, vouched];
    if (failure) say("name", "warn", `${failure} You are still signed in as ${name}.`);
    else if (former && former !== name) {
      say("name", "warn", `This browser is now signed in as ${name}, and no longer as ${former}.`);
    }
  } catch (error) {
    const isOnline = asProblem(error).code === "unauthorized";
    const signedOut =
      former && "This browser was signed out. What you typed is kept for when you sign in again.";
    showOnline(isOnline);
    if (isOnline) showSignIn(failure ?? signedOut);
    else retry = setTimeout(() => start(failure ? attempt : null, former), RETRY_AFTER);
    return;
  }
  showApp(true);
  follow(false);
  live.start();
  renewPush();
}

/** Starts with the sign-in link in the address, and says whether there was one. */
function startByLink() {
  const secret = takeSecret();
  if (secret) start({ secret, isLink: true });
  return Boolean(secret);
}

/** Takes everything of the inbox off the page. */
function leave() {
  if (session.person) unsayAll();
  session.person = null;
  live.stop();
  closeDialog();
  showRequest(null, false);
  list.clear();
  showCount(0);
  showAway(null);
  showApp(false);
}

/** @param {boolean} shown */
function showApp(shown) {
  for (const id of ["tabs", "settings-button", "panes"]) byId(id).hidden = !shown;
  byId("sign-in").hidden = true;
  showOnline(true);
}

/** @param {boolean} online */
function showOnline(online) {
  byId("offline").hidden = online;
}

function look() {
  list.refresh();
  list.filters.refresh();
  detail?.refresh();
  detail?.lookAtDraft();
  refreshNotices();
  refreshAway();
}

function lookIfEscalated() {
  const [from, to] = [ticked, serverTime()];
  ticked = to;
  if ([...list.requests, detail?.record].some((it) => it && escalatesBetween(it, from, to))) look();
}

/** @param {boolean} byPerson Focus moves, and a dialog closes, only when the person went somewhere. */
function follow(byPerson) {
  const { tab, request, filter } = place();
  for (const anchor of byId("tabs").querySelectorAll("a")) {
    const own = anchor.dataset.tab === "history" ? "history" : "inbox";
    anchor.ariaCurrent = own === tab ? "page" : null;
    anchor.href = link({
      tab: own,
      request: null,
      filter: own === tab ? filter : { ...filter, state: "", mine: "", order: "" },
    });
  }
  if (byPerson) closeDialog();
  list.follow();
  const left = detail?.id ?? null;
  if (request !== left) list.keepPlace(() => showRequest(request, byPerson));
  if (byPerson && !request && left && !wide.matches) list.focus();
  followList();
}

/** Offers the next pending request, and fills an empty pane with the first. */
function followList() {
  const { request } = place();
  const next = list.requests.find(({ id, status }) => id !== request && status === "pending");
  detail?.pointLinks(next?.id ?? null);
  byId("panes").classList.toggle("empty", !request && list.requests.length === 0);
  checkArrival();
  if (!request && next && wide.matches) amend({ request: next.id });
}

/**
 * @param {string | null} id
 * @param {boolean} takeFocus
 */
function showRequest(id, takeFocus) {
  detail?.flush();
  detail = id ? new Detail(id, takeFocus) : null;
  byId("panes").classList.toggle("reading", detail !== null);
  fill(byId("detail"), detail?.element ?? blank("inbox", "Choose a request"));
  (wide.matches ? byId("detail") : window).scrollTo(0, 0);
}

function showSettings() {
  const run = async () => {
    detail?.flush();
    live.stop();
    await call("POST", "sign-out").catch((error) => {
      live.start();
      throw error;
    });
    leave();
    closeNotifications();
    // The next person starts with the whole list.
    history.replaceState(null, "", link({ ...place(), filter: {} }));
    showSignIn(null);
  };
  const name = h("p", {}, "Your answers are recorded under the name ", h("strong", {}, session.person), ".");
  showDialog("Settings", [name, notificationSetting()], {
    label: "Sign out",
    tone: "",
    run,
    closeLabel: "Close",
  });
}

addEventListener("hashchange", () => !startByLink() && session.person && follow(true));
address.addEventListener("amended", () => follow(false));
session.addEventListener("ended", () => {
  const former = session.person;
  leave();
  start(null, former);
});
sends.addEventListener("ended", () => {
  detail?.form?.update();
  detail?.refresh();
});
document.addEventListener("visibilitychange", () => {
  if (document.hidden) detail?.flush();
  // Another tab may have signed in meanwhile.
  else if (!session.person && byId("sign-in-problem").hidden) start(null);
});
// The row of the open request leads nowhere new, so no change of the address would move the focus.
byId("rows").addEventListener("click", ({ target }) => {
  if (target instanceof Element && target.closest("[aria-current]")) detail?.focus();
});
wide.addEventListener("change", () => session.person && followList());
byId("settings-button").append(icon("settings"));
byId("settings-button").addEventListener("click", showSettings);
history.scrollRestoration = "manual";
setInterval(tick, 1000);
setInterval(lookIfEscalated, 1000);
setInterval(() => document.hidden || detail?.lookAtDraft(), LOOK_AT_DRAFT_EVERY);
handleKeys(list, () => detail);
handleTransfers(() => detail?.form);
onSecret(start);
if (!startByLink()) start(null);
