// The top of a request: who asks, from where, and whether they are still there.

import { copyable, h, icon } from "./dom.js";
import { badge, exactly, standing, ticking } from "./words.js";

/** @import { RequestRecord } from "./types.d.ts" */

/** @param {RequestRecord} record */
export function headline({ asker, request, status }) {
  const [asks, ended] = status === "pending" ? ["asks", "has ended"] : ["asked", "ended"];
  const did = { question: asks, approval: `${asks} for approval`, turn: `${ended} its turn` }[request.kind];
  return [h("bdi", {}, asker.agent), ` ${did ?? asks}`];
}

/** @param {RequestRecord} record */
export function facts(record) {
  const { asker, askedAt, settledAt, expiresAt, status } = record;
  const isPending = status === "pending";
  /** @type {[string, string | null | undefined][]} */
  const places = [
    ["Requested by", record.request.requestedBy],
    ["Project", asker.project === asker.folder ? null : asker.project],
    ["Folder", asker.folder],
    ["Branch", asker.branch],
    ["Machine", asker.machine],
    ["Id", record.id],
    ["Asked", exactly(askedAt)],
    [status === "answered" ? "Answered" : "Settled", settledAt && exactly(settledAt)],
  ];
  const fact = (/** @type {(typeof places)[0]} */ [name, value]) =>
    value && h("div", {}, h("dt", {}, name), h("dd", {}, value));
  return [
    h(
      "p",
      { class: "badges" },
      standing(record),
      isPending && expiresAt && timeLeft(expiresAt),
      record.remember && badge("Remembered", "accent"),
      ticking("ago", settledAt ?? askedAt),
    ),
    h("dl", { class: "facts" }, ...places.map(fact)),
    isPending && deadlineNotice(record),
    isPending && record.presence === "gone" && goneNotice(),
    record.presence === "stopped" && !record.collected && stoppedNotice(record),
  ];
}

/** @param {string} expiresAt */
export function timeLeft(expiresAt) {
  return h("span", { class: "badge warn" }, icon("clock"), ticking("left", expiresAt));
}

/** @param {RequestRecord} record */
export function deadlineNotice({ onDeadline, request }) {
  const labels = request.questions.map(({ options, recommended = -1 }) => `“${options[recommended]?.label}”`);
  const effect = {
    recommended: `the agent goes on with ${labels.join(", ")}`,
    expire: request.kind === "approval" ? "this expires, and is not approved" : "this expires with no answer",
  };
  const hold = "Typing holds the deadline off for a minute, unless you are offline.";
  return onDeadline && h("p", { class: "hint" }, `At the deadline ${effect[onDeadline]}. ${hold}`);
}

function goneNotice() {
  return h("p", { class: "hint" }, "Nobody is waiting right now. An answer is kept for when they return.");
}

/** @param {RequestRecord} record */
function stoppedNotice({ id, status }) {
  const when = status === "pending" ? "Once you have answered, paste" : "Paste";
  return h(
    "div",
    { class: "notice warn" },
    h("p", {}, h("strong", {}, "The agent has stopped. "), `${when} this line to it:`),
    copyable(`I have replied to request ${id}. Call the handraise wait tool with that id, then go on.`),
  );
}
