// What a list shows of one request.

import { h } from "./dom.js";
import { timeLeft } from "./heading.js";
import { withCode } from "./markdown.js";
import { badge, capitalised, counted, shortPlace, standing, ticking } from "./words.js";

/** @import { Summary } from "./types.d.ts" */

/** @param {Summary} request */
export function rowContent(request) {
  const { asker, by, status, expiresAt } = request;
  const isPending = status === "pending";
  const isByPerson = by?.kind === "person";
  const where = [shortPlace(asker), asker.branch, asker.machine].filter(Boolean).join(" · ");
  return [
    h(
      "span",
      { class: "from" },
      h("bdi", { class: "agent" }, asker.agent),
      h("bdi", { class: "where" }, where),
      ticking("ago", request.settledAt ?? request.askedAt),
    ),
    h("span", { class: "title", dir: "auto" }, ...titleOf(request)),
    request.outcome && h("span", { class: "outcome", dir: "auto" }, request.outcome),
    h(
      "span",
      { class: "badges" },
      standing(request),
      request.kind === "approval" &&
        !(status === "answered" && request.approved !== null) &&
        badge("Approval", "warn"),
      isPending && expiresAt && timeLeft(expiresAt),
      request.remember && badge("Remembered", "accent"),
      request.superseded && badge("Came second", "warn"),
      isByPerson && !request.collected && badge("Not collected"),
      (isByPerson || by?.kind === "memory") && h("span", {}, `${isByPerson ? "by" : "from"} ${by.name}`),
      isPending && request.questions > 1 && h("span", {}, counted(request.questions, "question")),
    ),
    request.tally && h("span", { class: "tally", dir: "auto" }, capitalised(request.tally)),
  ];
}

/**
 * An approval's title holds its command, in which a backtick is part of what would run.
 * @param {Summary} request
 */
export function titleOf({ kind, title }) {
  return kind === "approval" ? [title] : withCode(title);
}
