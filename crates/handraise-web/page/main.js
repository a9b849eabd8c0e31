// Signs in, then keeps the two panes in step with the address and the server.

import { asProblem, call, session } from "./api.js";
import { refreshAway, showAway } from "./away.js";
import { Detail } from "./detail.js";
import { closeDialogs, showDialog } from "./dialog.js";
import { blank, byId, fill, h, icon } from "./dom.js";
import { List } from "./list.js";
import { Live } from "./live.js";
import { notificationSetting, refreshNotices, showCount } from "./notices.js";
import { link, place, takeSecret, wide } from "./place.js";
import { onSecret, showSignIn, signIn } from "./sign-in.js";
import { tick } from "./words.js";

const RETRY_AFTER = 2000;

/** @type {string | null} Null while signed out. */
let person = null;
/** @type {Detail | null} */
let detail = null;
let retry = 0;

const list = new List(followList);
const live = new Live(look, showOnline);

/** @param {string | null} secret */
async function start(secret) {
  clearTimeout(retry);
  const failure = secret ? await signIn(secret) : null;
  try {
    /** @type {{ name: string }} */
    const me = await call("GET", "v1/me");
    if (person !== me.name) leave();
    person = me.name;
  } catch (error) {
    const { code } = asProblem(error);
    const isOnline = code === "unauthorized";
    showOnline(isOnline);
    if (isOnline) showSignIn(failure);
    else retry = setTimeout(() => start(failure ? secret : null), RETRY_AFTER);
    return;
  }
  showApp(true);
  follow(false);
  live.start();
}

/** Takes everything of the inbox off the page. */
function leave() {
  person = null;
  live.stop();
  closeDialogs();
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
  detail?.refresh();
  refreshNotices();
  refreshAway();
}

/** @param {boolean} byPerson Focus moves only when the person went somewhere. */
function follow(byPerson) {
  const { tab, request } = place();
  for (const anchor of byId("tabs").querySelectorAll("a")) {
    anchor.ariaCurrent = anchor.dataset.tab === tab ? "page" : null;
  }
  list.follow();
  const left = detail?.id;
  if (request !== left) showRequest(request, byPerson);
  if (byPerson && !request && left && !wide.matches) list.focus(left);
  followList();
}

/** Offers the next pending request, and fills an empty pane with the oldest. */
function followList() {
  const { tab, request } = place();
  const next = list.requests.find(({ id, status }) => id !== request && status === "pending");
  detail?.offerNext(next?.id ?? null);
  byId("panes").classList.toggle("empty", !request && list.requests.length === 0);
  if (!request && next && wide.matches) {
    history.replaceState(null, "", link({ tab, request: next.id }));
    follow(false);
  }
}

/**
 * @param {string | null} id
 * @param {boolean} takeFocus
 */
function showRequest(id, takeFocus) {
  detail?.flush();
  detail = id && person ? new Detail(id, person, takeFocus) : null;
  byId("panes").classList.toggle("reading", detail !== null);
  fill(byId("detail"), detail?.element ?? blank("inbox", "Choose a request"));
  if (!detail) return;
  closeDialogs();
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
    showSignIn(null);
  };
  const name = h("p", {}, "Your answers are recorded under the name ", h("strong", {}, person), ".");
  showDialog("Settings", [name, notificationSetting()], { label: "Sign out", tone: "", run }, "Close");
}

addEventListener("hashchange", () => {
  const secret = takeSecret();
  if (secret) start(secret);
  else if (person) follow(true);
});
session.addEventListener("signed-out", () => {
  if (!person) return;
  leave();
  showSignIn("This browser was signed out. What you typed is kept for when you sign in again.");
});
document.addEventListener("visibilitychange", () => {
  if (document.hidden) detail?.flush();
  // Another tab may have signed in meanwhile.
  else if (!person && byId("sign-in-problem").hidden) start(null);
});
wide.addEventListener("change", () => person && followList());
byId("settings-button").append(icon("settings"));
byId("settings-button").addEventListener("click", showSettings);
setInterval(tick, 1000);
onSecret(start);
start(takeSecret());
