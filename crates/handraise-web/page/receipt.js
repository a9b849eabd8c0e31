// A settled request: what was decided, by whom, and whether the agent has it.

import { isAnswered, MASK } from "./answer.js";
import { call } from "./api.js";
import { showDialog } from "./dialog.js";
import { button, copyable, h, icon } from "./dom.js";
import { filesOf } from "./files.js";
import { previewOf, withCode } from "./markdown.js";
import { link, place } from "./place.js";
import { title } from "./question.js";
import { badge, ticking, verdictWord, who } from "./words.js";

/** @import { Answer, QuestionAnswer, Question, RequestRecord, View } from "./types.d.ts" */

/**
 * Whether an approval was granted, or ended without a grant.
 * @param {RequestRecord} record
 */
export function tone({ approved, status }) {
  return typeof approved === "boolean" && status !== "pending" ? (approved ? "granted" : "withheld") : "";
}

/**
 * "Saved" and then "Collected", or whatever else became of the request.
 * @param {RequestRecord} record
 */
export function verdict(record) {
  const { status, approved, by, collected, settledAt, supersededBy, votes = [] } = record;
  const voters = new Intl.ListFormat("en-GB").format(votes.map(({ name }) => name));
  const name = approved && votes.length > 1 ? voters : by ? who(by) : "";
  const sentence = {
    pending: "",
    answered: `${verdictWord(approved)} by ${name}`,
    remembered: `Nobody was asked: the remembered answer of ${by?.name} was reused`,
    defaulted: "Nobody answered: the deadline took the recommended options",
    declined: `Declined by ${name}`,
    withdrawn: `Withdrawn by ${name}`,
    expired: "Nobody answered before the deadline",
  }[status];
  const isByPerson = by?.kind === "person" && !supersededBy;
  const step = (/** @type {boolean} */ isDone, /** @type {string} */ label) =>
    h("li", { class: isDone ? "done" : "" }, icon(isDone ? "check" : "clock"), label);
  return [
    h(
      "p",
      { class: "sentence" },
      typeof approved === "boolean" && icon(approved ? "check" : "cross"),
      approved === false && status !== "answered" && "Not approved. ",
      sentence,
      settledAt && ", ",
      settledAt && ticking("ago", settledAt),
      ".",
    ),
    isByPerson &&
      h(
        "ol",
        { class: "steps" },
        step(true, "Saved"),
        step(collected, collected ? "Collected by the agent" : "The agent has yet to fetch it"),
      ),
  ];
}

/**
 * @param {View} view
 * @param {() => void} changed
 */
export function decision({ record, html, original }, changed) {
  const { questions } = record.request;
  const winner = record.supersededBy;
  const files = filesOf(record.id, record);
  const noteName = record.status === "declined" ? "Reason" : "Note on the whole";
  return [
    winner &&
      h(
        "div",
        { class: "notice warn" },
        h(
          "p",
          {},
          h("strong", {}, "The agent did not get the answer below. "),
          "Its own dialog was answered first:",
        ),
        h("p", { class: "written" }, asText(questions, winner)),
      ),
    ...questions.map((question, index) => {
      const entry = record.answers.find(({ id }) => id === question.id);
      return answered(record, question, entry, html.previews[index] ?? []);
    }),
    files &&
      h("div", { class: "card stack tight" }, h("h3", { class: "eyebrow" }, "Attached to the answer"), files),
    record.note && h("div", { class: "card" }, said(noteName, record.note)),
    record.remember && remembered(record.id, changed),
    original && reused(original, changed),
  ];
}

/**
 * What the person wrote and did not send, so that losing a race loses no words.
 * @param {Question[]} questions
 * @param {Answer} draft
 * @param {string | null} reason For declining.
 * @param {() => void} discard
 */
export function unsent(questions, draft, reason, discard) {
  const parts = [asText(questions, draft), reason && `Reason for declining: ${reason}`];
  return h(
    "div",
    { class: "notice warn" },
    h("p", {}, h("strong", {}, "Your draft was not sent. "), "It is kept here."),
    copyable(parts.filter(Boolean).join("\n\n")),
    button("quiet", discard, "Discard the draft"),
  );
}

/**
 * @param {RequestRecord} record
 * @param {Question} question
 * @param {QuestionAnswer | undefined} entry
 * @param {(string | null)[]} previews
 */
function answered(record, question, entry, previews) {
  const options = question.options.map((choice, index) => {
    const isChosen = entry?.selected.includes(choice.label) ?? false;
    const preview = previews[index];
    const element = h(
      "li",
      { class: isChosen ? "chosen" : "" },
      isChosen && icon("check"),
      h(
        "bdi",
        { class: "label written" },
        isChosen && h("span", { class: "unseen" }, "Chosen: "),
        ...withCode(choice.label),
      ),
      choice.description && h("span", { class: "hint written" }, ...withCode(choice.description)),
      filesOf(record.id, choice),
      preview && previewOf(choice, preview),
    );
    return { isChosen, element };
  });
  const list = (/** @type {boolean} */ chosen) => {
    const items = options.filter(({ isChosen }) => isChosen === chosen).map(({ element }) => element);
    return items.length > 0 && h("ul", { class: "choices" }, ...items);
  };
  const [chosen, others] = [list(true), list(false)];
  const held = { held: "The answer agrees.", overturned: "The answer overturns that.", open: "" };
  return h(
    "div",
    { class: "question card" },
    h("h3", {}, ...title(question)),
    chosen,
    entry?.text && said(record.request.kind === "approval" ? "Reason" : "Own words", entry.text),
    entry?.secret && said("Secret", "It was given, and is never shown."),
    entry && !isAnswered(entry) && h("p", {}, badge("Skipped")),
    entry?.note && said("Note", entry.note),
    question.assume !== undefined &&
      h(
        "p",
        { class: "hint written" },
        `The agent assumed “${question.assume}”. `,
        held[entry?.assumption ?? "open"],
      ),
    others && h("details", {}, h("summary", {}, chosen ? "Other options" : "Options"), others),
  );
}

/**
 * @param {string} name
 * @param {string} text
 */
export function said(name, text) {
  return h(
    "p",
    { class: "said" },
    h("span", { class: "eyebrow" }, name),
    h("span", { class: "written", dir: "auto" }, text),
  );
}

/**
 * @param {string} id
 * @param {() => void} changed
 */
function remembered(id, changed) {
  const effect = h("p", {}, "This answer is reused when the same request comes from this project.");
  return h("div", { class: "notice accent split" }, effect, forgetButton(id, changed));
}

/**
 * @param {NonNullable<View["original"]>} original
 * @param {() => void} changed
 */
function reused({ id, remember }, changed) {
  const source = h("a", { href: link({ ...place(), request: id }) }, "The original answer");
  return h(
    "div",
    { class: "notice accent split" },
    h("p", {}, source, remember ? " is still reused in this project." : " is no longer reused."),
    remember && forgetButton(id, changed),
  );
}

/**
 * @param {string} id Of the request that holds the remembered answer.
 * @param {() => void} changed
 */
function forgetButton(id, changed) {
  const run = () => call("DELETE", `v1/remembered/${encodeURIComponent(id)}`).then(changed);
  const effect = h("p", {}, "You will be asked again the next time that this request comes.");
  const ask = () => showDialog("Forget this answer?", [effect], { label: "Forget", tone: "danger", run });
  return button("", ask, "Forget…");
}

/**
 * @param {Question[]} questions
 * @param {Answer} answer
 */
function asText(questions, answer) {
  const parts = answer.answers.map((entry) => {
    const question = questions.find(({ id }) => id === entry.id);
    const lines = [
      questions.length > 1 && question?.question,
      entry.selected.join(", "),
      entry.secret ? MASK : entry.text,
      entry.note && `Note: ${entry.note}`,
    ];
    return lines.filter(Boolean).join("\n");
  });
  const edits = Object.entries(answer.edits ?? {}).map(([key, text]) => `Changed ${key}: ${text}`);
  const files = (answer.attachments ?? []).map(({ name }) => `Attached: ${name}`).join("\n");
  return [...parts, ...edits, files, answer.note && `Note: ${answer.note}`].filter(Boolean).join("\n\n");
}
