// A request under a rule: how the vote stands, and why this person has no form. The server words both.
//
// A link that was made on the inbox's own machine proves no name. A browser that such a link signed in is
// offered a sign-in with a token in place of the form.

import { session } from "./api.js";
import { button, h, icon } from "./dom.js";
import { withCode } from "./markdown.js";
import { said } from "./receipt.js";
import { askForToken } from "./sign-in.js";
import { capitalised } from "./words.js";

/** @import { RequestRecord, Standing, View } from "./types.d.ts" */

/** @param {RequestRecord} record */
export function hasVoted({ votes = [] }) {
  return session.isVouched && votes.some(({ name }) => name === session.person);
}

/**
 * Whether further people have got a vote between two times. No event tells of that.
 * @param {Standing} request
 * @param {number} from
 * @param {number} to
 */
export function escalatesBetween({ rule }, from, to) {
  const at = Date.parse(rule?.escalation?.at ?? "");
  return from < at && at <= to;
}

/**
 * The tally, and what each voter has added to a bare Allow.
 * @param {View} view
 */
export function ballot({ record, tally }) {
  const remarks = (record.votes ?? []).flatMap(({ name, approved, selected = [], note }) => [
    // Every Allow must choose the same, so the next voter has to know what the first chose.
    approved && selected.join() !== "Allow" && said(`Chosen by ${name}`, selected.join(", ")),
    note && said(`Note from ${name}`, note),
  ]);
  return [tally && said("Rule", tally), ...remarks];
}

/**
 * What stands in place of the form.
 * @param {View} view
 */
export function whyNoForm({ record, refusal }) {
  // It names the vote, since this person may just have been refused another.
  if (hasVoted(record)) {
    return [
      h("p", { class: "sentence" }, icon("check"), "Your vote to allow it is in."),
      h("p", { class: "hint" }, "A vote is final. To stop this after all, ask another voter to deny it."),
    ];
  }
  return [
    h("p", { class: "sentence" }, "You cannot answer this now."),
    refusal && h("p", { class: "hint written" }, ...withCode(`${capitalised(refusal)}.`)),
    !session.isVouched && h("p", {}, button("", askForToken, "Sign in with a token…")),
  ];
}
