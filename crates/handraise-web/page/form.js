// The form for a pending request. Choosing is never sending: only a button and Ctrl+Enter send.

import { ActionEditor } from "./action.js";
import { asProblem, call, requestPath } from "./api.js";
import { DecisionField, isDecision } from "./decision.js";
import { showDialog } from "./dialog.js";
import { button, fill, foldedField, h, redraw, textField } from "./dom.js";
import { draftReason, isAnswered, written } from "./draft.js";
import { DENY, QuestionField } from "./question.js";

/** @import { Draft } from "./draft.js" */
/** @import { Answer, Result, View } from "./types.d.ts" */

/** A key or a tap that lands this soon was meant for whatever was here before. */
const SETTLING_TIME = 400;
/** The key code of any key that an input method is handling. */
const COMPOSING = 229;
const SEND_KEYS = /Mac|iPhone|iPad/.test(navigator.userAgent) ? "⌘ Enter" : "Ctrl+Enter";

export class Form {
  /** While true, the form's own response will tell how the request was settled. */
  isSending = false;
  #shownAt = performance.now();
  #id;
  #done;
  #fields;
  #note;
  #editor;
  /** Whether each option is a button that sends it. */
  #isDecision;
  #remember = h("input", { type: "checkbox" });
  #review = h("dl", { class: "review" });
  #problem = h("p", { class: "notice bad", role: "alert", hidden: true });
  #sender = button("primary", () => this.#send());
  #recommender = button("", () => this.#recommend(), "Fill in recommendations");

  /**
   * @param {View} view
   * @param {Draft} draft
   * @param {(result: Result | null) => void} done Null when the request may have been settled otherwise.
   */
  constructor({ record, html, action }, draft, done) {
    this.#id = record.id;
    this.#done = done;
    const { questions, kind } = record.request;
    const [isApproval, isTurn] = [kind === "approval", kind === "turn"];
    this.#isDecision = isDecision(record.request);
    this.#editor = action?.editable.length
      ? new ActionEditor(action.editable, draft.answer.edits ?? {})
      : null;
    this.#fields = questions.map((question, index) => {
      const entry = draft.answer.answers.find(({ id }) => id === question.id);
      const previews = html.previews[index] ?? [];
      return this.#isDecision
        ? new DecisionField(question, previews, entry, (label) => this.#send(label))
        : new QuestionField(question, previews, entry, isApproval);
    });
    const isSet = questions.length > 1;
    this.#note = foldedField("Add a note on the whole", "Note on the whole", draft.answer.note);
    this.#remember.checked = kind === "question" && Boolean(draft.answer.remember);
    const remember = h(
      "label",
      { class: "check" },
      this.#remember,
      h("span", {}, "Remember for this project"),
      h("span", { class: "hint" }, "The very same request then gets this answer without asking you."),
    );
    const draftState = h("span", { class: "hint draft-state" });
    draft.onstate = (state, isTrouble = false) => {
      fill(draftState, state);
      draftState.classList.toggle("trouble", isTrouble);
    };
    this.#sender.setAttribute("aria-keyshortcuts", "Control+Enter Meta+Enter");

    this.element = h(
      "form",
      { class: "stack", "aria-label": "Answer", autocomplete: "off" },
      this.#editor?.element,
      isSet && questions.some((question) => question.recommended !== undefined) && this.#recommender,
      ...this.#fields.map((field) => field.element),
      isSet && h("div", { class: "card" }, h("h3", { class: "eyebrow" }, "Review"), this.#review),
      this.#note.element,
      // With one question, its own note is enough.
      isSet && this.#note.opener,
      kind === "question" && remember,
      isTurn && h("p", { class: "hint" }, "A reply makes the agent go on. Without one, let it rest."),
      h(
        "div",
        { class: "send-bar" },
        this.#problem,
        isTurn
          ? button("", () => this.#askToRest(), "Let it rest…")
          : button("", () => this.#askToDecline(), "Decline…"),
        draftState,
        !this.#isDecision && h("kbd", {}, SEND_KEYS),
        !this.#isDecision && this.#sender,
      ),
    );
    this.element.addEventListener("submit", (event) => event.preventDefault());
    this.element.addEventListener("keydown", (event) => this.#onKey(event));
    this.element.addEventListener("input", () => {
      this.#problem.hidden = true;
      draft.set(this.#answer());
      this.#update();
    });
    this.#update();
  }

  /** @returns {Answer} */
  #answer() {
    const entries = this.#fields.map((field) => field.entry());
    return {
      answers: entries.filter((entry) => isAnswered(entry) || entry.note || entry.skippedText !== undefined),
      note: written(this.#note.input.value),
      remember: this.#remember.checked,
      ...(this.#editor?.isEdited() && { edits: this.#editor.edits() }),
    };
  }

  #update() {
    for (const field of this.#fields) {
      if (field instanceof DecisionField) field.update(this.#editor?.isEdited() ?? false);
    }
    const entries = this.#fields.map((field) => field.entry());
    const count = entries.filter(isAnswered).length;
    const isPartial = count > 0 && count < entries.length;
    const all = entries.length > 1 ? "Send answers" : "Send answer";
    const label = isPartial ? `Send ${count} of ${entries.length}` : all;
    fill(this.#sender, this.isSending ? "Sending…" : label);
    this.#sender.classList.toggle("idle", count === 0);
    redraw(this.#review, entries, () => this.#fields.flatMap(reviewLine));
  }

  #recommend() {
    for (const field of this.#fields) if (field instanceof QuestionField) field.chooseRecommended();
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    if (event.key !== "Enter" || event.isComposing || event.keyCode === COMPOSING) return;
    if (!(event.ctrlKey || event.metaKey) || event.repeat) return;
    event.preventDefault();
    // The keys send a reason as a denial. Only a button allows.
    if (!this.#isDecision) this.#send();
    else if (this.#answer().answers.some(isAnswered)) this.#send(DENY);
  }

  /** @param {string} [pressed] The label of the option whose own button was pressed. */
  async #send(pressed) {
    if (this.isSending || performance.now() - this.#shownAt < SETTLING_TIME) return;
    const answer = this.#answer();
    if (pressed !== undefined)
      answer.answers = this.#fields.map((field) => ({ ...field.entry(), selected: [pressed] }));
    if (!answer.answers.some(isAnswered)) {
      this.#refuse("Nothing is answered yet. Choose an option or write an answer, or decline.");
      this.#fields[0]?.focus();
      return;
    }
    try {
      await this.#settle("answer", answer);
    } catch (error) {
      const { code, message } = asProblem(error);
      if (code === "bad_answer" && this.#editor?.blame(message)) return;
      // With no response, it may have arrived. Sending it again is harmless.
      const verdict = code === "offline" ? "Not confirmed" : "Not sent";
      this.#refuse(`${verdict}: ${message}. Your answer is kept here, to send again.`);
    }
  }

  #askToRest() {
    const run = () => this.#settle("decline", {});
    const effect = h("p", {}, "The agent does not go on until you tell it to in its own window.");
    showDialog("Let it rest?", [effect], { label: "Let it rest", tone: "primary", run });
  }

  #askToDecline() {
    const kept = draftReason(this.#id);
    const reason = textField("Reason (optional)", kept.get());
    reason.input.classList.add("roomy");
    reason.input.addEventListener("input", () => kept.set(reason.input.value));
    const run = () => this.#settle("decline", { reason: written(reason.input.value) });
    const effect = h("p", {}, "The agent is told that you chose not to answer.");
    showDialog("Decline this request?", [effect, reason.element], { label: "Decline", tone: "danger", run });
  }

  /**
   * @param {"answer" | "decline"} action
   * @param {unknown} body
   */
  async #settle(action, body) {
    /** @type {Result | null} */
    let result = null;
    [this.isSending, this.#problem.hidden] = [true, true];
    this.#update();
    try {
      result = await call("POST", requestPath(this.#id, action), body);
    } finally {
      this.isSending = false;
      this.#update();
      this.#done(result);
    }
  }

  /** @param {string} why */
  #refuse(why) {
    fill(this.#problem, why);
    this.#problem.hidden = false;
    this.#problem.scrollIntoView({ block: "nearest" });
  }
}

/** @param {QuestionField | DecisionField} field */
function reviewLine(field) {
  const { header, question } = field.question;
  const entry = field.entry();
  const value = isAnswered(entry)
    ? h("dd", { class: "written" }, [...entry.selected, ...(entry.text ? [entry.text] : [])].join(", "))
    : h("dd", { class: "hint" }, "Skipped");
  return [h("dt", {}, header ?? question), value];
}
