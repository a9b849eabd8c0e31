// A request under a rule: how the vote stands, and why this person has no form. The server words both.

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
  const options = record.request.questions.flatMap(({ options }) => options);
  // Every Allow must choose the same, so the next voter has to know what the first chose.
  const hasChoice = options.filter(({ grants }) => grants).length > 1;
  const remarks = (record.votes ?? []).flatMap(({ name, selected = [], note }) => [
    hasChoice && selected.length > 0 && said(`Chosen by ${name}`, selected.join(", ")),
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
  const sentence = hasVoted(record)
    ? [icon("check"), "Your vote to allow it is in."]
    : ["You cannot answer this now."];
  return [
    h("p", { class: "sentence" }, ...sentence),
    refusal && h("p", { class: "hint written" }, ...withCode(`${capitalised(refusal)}.`)),
    !session.isVouched && h("p", {}, button("", askForToken, "Sign in with a token…")),
  ];
}
