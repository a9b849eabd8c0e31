// The form for a pending request. Choosing is never sending: only a button and Ctrl+Enter send.
//
// The form is locked while it is sent. A send that fails is reported wherever the person is by then, and
// is never repeated without them. The server reads numbers and dates, and its refusal appears at the
// question that it is about, with all that was typed still there.

import { ActionEditor } from "./action.js";
import { isAnswered, isEmpty, MASK } from "./answer.js";
import { asProblem } from "./api.js";
import { FilesField } from "./attach.js";
import { DecisionField, isDecision } from "./decision.js";
import { askToDecline } from "./decline.js";
import { button, fill, h, lock, redraw } from "./dom.js";
import { foldedField } from "./fields.js";
import { withCode } from "./markdown.js";
import { say, unsay } from "./messages.js";
import { link } from "./place.js";
import { DENY, QuestionField } from "./question.js";
import { isSending, settle } from "./sending.js";
import { allUploaded } from "./uploads.js";

/** @import { Draft } from "./draft.js" */
/** @import { Answer, QuestionAnswer, Result, View } from "./types.d.ts" */

/** A key or a tap that lands this soon was meant for whatever was here before. */
const SETTLING_TIME = 400;
const SEND_KEYS = /Mac|iPhone|iPad/.test(navigator.userAgent) ? "⌘ Enter" : "Ctrl+Enter";
const DRAFT_STATES = {
  saving: "",
  saved: "Draft kept",
  merged: "Draft updated from another device",
  onDevice: "Draft kept on this device",
  unkept: "Draft not kept: leave this page open",
};

export class Form {
  /** @type {HTMLDialogElement | null} The one that this form opened last. */
  dialog = null;
  #shownAt = 0;
  #record;
  #draft;
  #done;
  #fields;
  #editor;
  /** Whether each option is a button that sends it. */
  #isDecision;
  #controls = h("fieldset", { class: "lockable stack", role: "none" });
  #note = foldedField("Add a note on the whole", "Note on the whole");
  #remember = h("input", { type: "checkbox" });
  #rememberHint = h("span", { class: "hint" });
  #review = h("dl", { class: "review" });
  #problem = h("p", { class: "notice bad", role: "alert", hidden: true });
  #state = h("span", { class: "hint draft-state" });
  #sender = button("primary", () => this.#send());

  /**
   * @param {View} view
   * @param {Draft} draft
   * @param {(result: Result) => void} done
   */
  constructor({ record, html, action, others, all, hints, limits }, draft, done) {
    this.#record = record;
    this.#draft = draft;
    this.#done = done;
    const { questions, kind } = record.request;
    this.#isDecision = isDecision(record.request);
    this.#editor = action?.editable.length ? new ActionEditor(action.editable) : null;
    this.#fields = questions.map((question, index) => {
      const other = question.options[others[index] ?? -1]?.label;
      const [previews, hint] = [html.previews[index] ?? [], hints[index]];
      const shown = { requestId: record.id, question, previews, other, all: all[index] ?? [], hint };
      return this.#isDecision
        ? new DecisionField(shown, (label) => this.#send(label))
        : new QuestionField(shown, kind === "approval");
    });
    this.files = new FilesField(record, draft, limits);
    this.#lay();
    this.element = h("form", { "aria-label": "Answer", autocomplete: "off" }, this.#controls);
    this.element.addEventListener("submit", (event) => event.preventDefault());
    this.element.addEventListener("input", () => {
      this.#problem.hidden = true;
      const entries = this.#fields.map((field) =>
        field instanceof QuestionField ? field.drafted() : field.entry(),
      );
      draft.set(this.#answerOf(entries));
    });
    this.showDraft();
  }

  #lay() {
    const { questions, kind } = this.#record.request;
    const [isSet, isTurn] = [questions.length > 1, kind === "turn"];
    const remember = h(
      "label",
      { class: "check" },
      this.#remember,
      h("span", {}, "Remember for this project"),
      this.#rememberHint,
    );
    const canRecommend = isSet && questions.some((question) => question.recommended !== undefined);
    this.#sender.setAttribute("aria-keyshortcuts", "Control+Enter Meta+Enter");
    fill(
      this.#controls,
      this.#editor?.element,
      canRecommend && button("", () => this.#recommend(), "Fill in recommendations"),
      ...this.#fields.map((field) => field.element),
      this.files.element,
      isSet && h("div", { class: "card" }, h("h3", { class: "eyebrow" }, "Review"), this.#review),
      this.#note.element,
      // With one question, its own note is enough.
      isSet && this.#note.opener,
      this.#canRemember && remember,
      isTurn && h("p", { class: "hint" }, "A reply makes the agent go on. Without one, let it rest."),
      h(
        "div",
        { class: "send-bar" },
        this.#problem,
        button("", () => this.#askToDecline(), isTurn ? "Let it rest…" : "Decline…"),
        this.#state,
        !this.#isDecision && h("kbd", {}, SEND_KEYS),
        !this.#isDecision && this.#sender,
      ),
    );
  }

  /** Puts the draft into the fields. The person needs a moment to see it before it can be sent. */
  showDraft() {
    const { answers, note, remember, edits = {} } = this.#draft.answer;
    for (const field of this.#fields) field.show(answers.find(({ id }) => id === field.question.id));
    this.#editor?.show(edits);
    this.#note.show(note);
    this.#remember.checked = this.#canRemember && Boolean(remember);
    this.#shownAt = performance.now();
    this.update();
  }

  /** Draws all that follows from the fields, the draft's state and a send that is on its way. */
  update() {
    const isLocked = isSending(this.#record.id);
    lock(this.#controls, isLocked);
    for (const field of this.#fields) {
      if (field instanceof DecisionField) field.update(this.#editor?.isEdited() ?? false);
    }
    this.files.update();
    this.#remember.disabled = this.#hasFiles;
    this.#remember.checked &&= !this.#hasFiles;
    redraw(this.#rememberHint, this.#hasFiles, () => [
      this.#hasFiles
        ? "An answer with files is never remembered."
        : "The very same request then gets this answer without asking you.",
    ]);
    const entries = this.#entries();
    const count = entries.filter(isAnswered).length;
    const isPartial = count > 0 && count < entries.length;
    const all = entries.length > 1 ? "Send answers" : "Send answer";
    const busy = this.#draft.uploads.size > 0 ? "Uploading…" : "Sending…";
    const label = isLocked ? busy : isPartial ? `Send ${count} of ${entries.length}` : all;
    redraw(this.#sender, label, () => [label]);
    this.#sender.classList.toggle("idle", count === 0 && !this.#filesSuffice);
    redraw(this.#review, entries, () => this.#fields.flatMap(reviewLine));

    const { state, answer } = this.#draft;
    const words = state === "saved" && isEmpty(answer) ? "" : DRAFT_STATES[state];
    fill(this.#state, isLocked && this.#isDecision ? busy : words);
    this.#state.classList.toggle("long", state !== "saved" && state !== "saving");
  }

  /** Ctrl+Enter sends a reason as a denial. Only a button allows. */
  sendByKeys() {
    if (!this.#isDecision) this.#send();
    else if (this.#entries().some(isAnswered)) this.#send(DENY);
  }

  /** @param {string} digit It goes to the question that has the focus, or else to the first. */
  typeDigit(digit) {
    const field =
      this.#fields.find(({ element }) => element.contains(document.activeElement)) ?? this.#fields[0];
    if (field instanceof QuestionField) field.options.type(digit);
  }

  takesFiles() {
    return !isSending(this.#record.id);
  }

  get #canRemember() {
    const { kind, questions } = this.#record.request;
    return kind === "question" && !this.#record.rule && !questions.some(({ secret }) => secret);
  }

  get #hasFiles() {
    return this.#draft.files.length + this.#draft.uploads.size > 0;
  }

  /** Files alone stand in for own words of no particular type, and neither allow nor deny. */
  get #filesSuffice() {
    const { kind, questions } = this.#record.request;
    const isOpen = questions.some(({ allowText, secret, input }) => allowText && !secret && !input);
    return this.#hasFiles && kind !== "approval" && isOpen;
  }

  #entries() {
    return this.#fields.map((field) => field.entry());
  }

  /**
   * @param {QuestionAnswer[]} entries
   * @returns {Answer}
   */
  #answerOf(entries) {
    return {
      answers: entries.filter((entry) => isAnswered(entry) || entry.note || entry.skippedText !== undefined),
      note: this.#note.text(),
      remember: this.#remember.checked,
      ...(this.#editor?.isEdited() && { edits: this.#editor.edits() }),
      ...(this.#draft.files.length > 0 && { attachments: this.#draft.files }),
    };
  }

  #recommend() {
    for (const field of this.#fields) if (field instanceof QuestionField) field.chooseRecommended();
  }

  /** @param {string} [pressed] The label of the option whose own button was pressed. */
  async #send(pressed) {
    if (isSending(this.#record.id) || performance.now() - this.#shownAt < SETTLING_TIME) return;
    const answer = this.#answerOf(this.#entries());
    if (pressed !== undefined) {
      answer.answers = this.#fields.map((field) => ({ ...field.entry(), selected: [pressed] }));
    }
    if (!this.#isWhole(answer)) return;
    try {
      const withFiles = async () => ({ ...answer, attachments: await allUploaded(this.#draft) });
      await this.#settle("answer", this.#hasFiles ? withFiles() : answer);
    } catch (error) {
      const { code, message, question } = asProblem(error);
      const blamed = this.#fields.find((field) => field.question.id === question);
      // With no response, it may have arrived. Sending it again is harmless.
      const why = `${code === "offline" ? "Not confirmed" : "Not sent"}: ${message}.`;
      if (!this.element.isConnected) this.#reportElsewhere(why);
      else if (blamed instanceof QuestionField) blamed.blame(message);
      else if (code !== "bad_answer" || !this.#editor?.blame(message)) {
        this.#refuse(`${why} Your answer is kept here, to send again.`);
      }
    }
  }

  /**
   * Says whether the answer can go. If not, it leads the person to what is missing.
   * @param {Answer} answer
   */
  #isWhole({ answers, note }) {
    const unexplained =
      (note || this.#hasFiles) && this.#fields.length === 1
        ? []
        : answers.filter((entry) => !entry.text && !entry.note);
    const bare = this.#fields.find(({ question, other = "" }) =>
      unexplained.some(({ id, selected }) => id === question.id && selected.includes(other)),
    );
    if (bare) {
      this.#refuse(`Say what you mean by “${bare.other}”.`);
      bare.focusExplanation();
    } else if (!answers.some(isAnswered) && !this.#filesSuffice) {
      this.#refuse("Nothing is answered yet. Choose an option or write an answer, or decline.");
      this.#fields[0]?.focus();
    } else return true;
    return false;
  }

  #askToDecline() {
    // Whoever reaches for Decline does not want the deadline to choose for them.
    if (this.#record.expiresAt) this.#draft.touch();
    const decline = (/** @type {string | null} */ reason) => this.#settle("decline", { reason });
    this.dialog = askToDecline(this.#record, this.#draft, decline) ?? this.dialog;
  }

  /**
   * @param {"answer" | "decline"} action
   * @param {unknown} body
   */
  async #settle(action, body) {
    const sent = settle(this.#record.id, action, body);
    this.#problem.hidden = true;
    unsay(this.#record.id);
    this.update();
    this.#done(await sent);
  }

  /** @param {string} why */
  #refuse(why) {
    fill(this.#problem, why);
    this.#problem.hidden = false;
    this.#problem.scrollIntoView({ block: "nearest" });
  }

  /** @param {string} why */
  #reportElsewhere(why) {
    const { id, asker } = this.#record;
    const back = h(
      "a",
      { href: link({ tab: "inbox", request: id }) },
      "Your answer to ",
      h("bdi", {}, asker.agent),
    );
    say(id, "bad", `${why} `, back, " is kept.");
  }
}

/** @param {QuestionField | DecisionField} field */
function reviewLine(field) {
  const { header, question, secret, required } = field.question;
  const entry = field.entry();
  const text = entry.text && secret ? MASK : entry.text;
  const chosen = withCode(entry.selected.join(", "));
  const value = isAnswered(entry)
    ? h("dd", { class: "written" }, ...chosen, entry.selected.length > 0 && text && ", ", text)
    : h("dd", { class: "hint" }, required ? "Needs an answer" : "Skipped");
  return [h("dt", {}, ...withCode(header ?? question)), value];
}
