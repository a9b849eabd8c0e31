// How times, statuses and askers are put into words.

import { h } from "./dom.js";

/** @import { Asker, By, Presence, Standing, Status } from "./types.d.ts" */

/** @type {Record<Status, [string, string]>} */
const STATUSES = {
  pending: ["Pending", ""],
  answered: ["Answered", "good"],
  remembered: ["Reused", "accent"],
  defaulted: ["Defaulted", "warn"],
  declined: ["Declined", "bad"],
  withdrawn: ["Withdrawn", ""],
  expired: ["Expired", "warn"],
};

/** @type {Record<Presence, [string, string]>} */
const PRESENCES = {
  waiting: ["Waiting", "good"],
  recent: ["Waiting", "good"],
  ahead: ["Working ahead", "accent"],
  stopped: ["Agent stopped", "warn"],
  gone: ["Asker gone", ""],
};

/** @type {Record<string, string>} */
const WAYS = {
  terminal: "in a terminal",
  cli: "on the command line",
  web: "in a browser",
  api: "through the API",
  host: "in the agent's own dialog",
  telegram: "on Telegram",
  slack: "in Slack",
};

/** The server's clock less this device's. Deadlines pass by the server's. */
let skew = 0;

/** @param {string} now */
export function setClock(now) {
  skew = Date.parse(now) - Date.now();
}

export function serverTime() {
  return Date.now() + skew;
}

/**
 * @param {string} label
 * @param {string} [tone]
 */
export function badge(label, tone = "") {
  return h("span", { class: `badge ${tone}` }, label);
}

/**
 * Whether the asker of a pending request is there, or how a request was settled.
 * @param {Standing} request
 */
export function standing({ status, presence, approved }) {
  if (status === "answered" && typeof approved === "boolean") {
    return badge(verdictWord(approved), approved ? "good" : "bad");
  }
  const [label, tone] = (status === "pending" ? PRESENCES[presence] : STATUSES[status]) ?? [status];
  return badge(label, tone);
}

/** @param {string} state A presence or a status. */
export function stateWord(state) {
  return new Map(Object.entries({ ...PRESENCES, ...STATUSES })).get(state)?.[0] ?? state;
}

/** @param {boolean | null | undefined} approved Of a request that a person answered. */
export function verdictWord(approved) {
  return typeof approved === "boolean" ? (approved ? "Approved" : "Denied") : "Answered";
}

/** @param {By} by */
export function who({ name, via }) {
  return via ? `${name} ${WAYS[via] ?? `via ${via}`}` : name;
}

/**
 * The last part of the folder or the project, which is what people call it.
 * @param {Asker} asker
 */
export function shortPlace({ folder, project }) {
  return (folder || project).split(/[/\\]/).findLast(Boolean) ?? "";
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} size */
export function bytes(size) {
  if (size < 1024) return counted(size, "byte");
  const kibibytes = Math.round(size / 1024);
  return kibibytes < 1024 ? `${kibibytes} KiB` : `${Math.round((size / 2 ** 20) * 10) / 10} MiB`;
}

/** @param {string} text */
export function capitalised(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/**
 * A time that keeps itself up to date.
 * @param {"ago" | "left"} kind
 * @param {string} time
 */
export function ticking(kind, time) {
  return h("time", { datetime: time, title: exactly(time), "data-kind": kind }, phrase(kind, time));
}

/** @param {string} time */
export function exactly(time) {
  return new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });
}

export function tick() {
  for (const element of document.querySelectorAll("time")) {
    const text = phrase(element.dataset.kind, element.dateTime);
    if (element.textContent !== text) element.textContent = text;
  }
}

/**
 * @param {string | undefined} kind
 * @param {string} time
 */
function phrase(kind, time) {
  const ahead = (Date.parse(time) - serverTime()) / 1000;
  if (kind === "left") return `${span(Math.max(0, ahead))} left`;
  return ahead > -60 ? "just now" : `${span(-ahead)} ago`;
}

/** @param {number} seconds */
function span(seconds) {
  if (seconds < 60) return `${Math.floor(seconds)} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min`;
  if (seconds < 86_400) return `${Math.floor(seconds / 3600)} h`;
  return counted(Math.floor(seconds / 86_400), "day");
}
