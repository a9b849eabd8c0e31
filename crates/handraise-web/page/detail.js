// The pane that shows one request: a form while this person can answer it, and otherwise a receipt.

import { actionCard } from "./action.js";
import { isEmpty, isPartOf } from "./answer.js";
import { asProblem, call, coalesced, requestPath, session } from "./api.js";
import { blank, failed, fill, h, icon, redraw } from "./dom.js";
import { Draft } from "./draft.js";
import { filesOf } from "./files.js";
import { Form } from "./form.js";
import { facts, headline } from "./heading.js";
import { markdown } from "./markdown.js";
import { say, unsay } from "./messages.js";
import { amend, link, place } from "./place.js";
import { decision, tone, unsent, verdict } from "./receipt.js";
import { isSending } from "./sending.js";
import { ballot, hasVoted, whyNoForm } from "./voting.js";
import { setClock } from "./words.js";

/** @import { Answer, RequestRecord, Result, View } from "./types.d.ts" */

export class Detail {
  element = h("article", { class: "stack" });
  refresh = coalesced(() => this.#load(), 100);
  /** @type {Form | null} */
  form = null;
  #back = h("a", { class: "back" });
  #title = h("h2", { tabindex: "-1" });
  #facts = h("div", { class: "stack tight" });
  #verdict = h("div", { class: "verdict card", tabindex: "-1", hidden: true });
  #words = h("div", { class: "stack tight", role: "status" });
  #onward = h("div");
  #unsent = h("div");
  #ballot = h("div", { class: "card stack tight", role: "status", hidden: true });
  #action = h("div", { class: "stack", hidden: true });
  #body = h("div", { class: "stack" });
  /** @type {View | null} */
  #view = null;
  #draft;
  #wantsFocus;

  /**
   * @param {string} id
   * @param {boolean} takeFocus False when the person did not ask for this request.
   */
  constructor(id, takeFocus) {
    this.id = id;
    this.#wantsFocus = takeFocus;
    // It is taken before the read, which may be too early to hold its last save.
    this.#draft = Draft.unsaved(id);
    fill(this.#verdict, this.#words, this.#onward);
    fill(this.element, this.#back, h("p", { class: "loading hint" }, "Loading…"));
    this.refresh();
  }

  get record() {
    return this.#view?.record;
  }

  focus() {
    this.#wantsFocus = !this.#view;
    this.#title.focus({ preventScroll: true });
  }

  /** Saves the draft now, since the person is leaving. */
  flush() {
    this.#draft?.save();
  }

  /** Takes what the person has done to the draft on another device. */
  lookAtDraft() {
    if (this.form) this.#draft?.look();
  }

  /** @param {string | null} next The pending request to go on to. */
  pointLinks(next) {
    const here = place();
    const [isInbox, href] = [here.tab === "inbox", link({ ...here, request: next })];
    this.#back.href = link({ ...here, request: null });
    redraw(this.#back, isInbox, () => [icon("back"), isInbox ? "All pending" : "All settled"]);
    redraw(this.#onward, href, () => [
      next && isInbox && h("a", { class: "button primary", href }, "Next request"),
    ]);
  }

  async #load() {
    try {
      /** @type {View} */
      const view = await call("GET", requestPath(this.id, "view"));
      setClock(view.now);
      if (view.record.id !== this.id && this.element.isConnected) {
        this.id = view.record.id;
        amend({ request: this.id });
      }
      this.#draft ??= await Draft.open(this.id, view.draft);
      // While a send is on its way, its own response will tell how the request was settled.
      if (!this.#view || !isSending(this.id)) this.#show(view, this.#draft);
    } catch (error) {
      const { code, message } = asProblem(error);
      if (!this.#view) this.#showProblem(code, message);
    }
  }

  /**
   * @param {string} code
   * @param {string} message
   */
  #showProblem(code, message) {
    const problem = ["not_found", "no_route"].includes(code)
      ? blank("cross", "No such request", h("p", {}, "It may have been pruned, or be in another inbox."))
      : failed("It could not be loaded", message, this.refresh);
    redraw(this.element, code, () => [this.#back, problem]);
  }

  /**
   * @param {View} view
   * @param {Draft} draft
   */
  #show(view, draft) {
    const { record } = view;
    const isPending = record.status === "pending";
    const wasSettled = this.#view && this.#view.record.status !== "pending";
    if (isPending && wasSettled) return;
    if (!this.#view) this.#lay(view, draft);
    this.#view = view;

    const { status, presence, expiresAt, collected, remember } = record;
    redraw(this.#title, status, () => headline(record));
    redraw(this.#facts, [status, presence, expiresAt, collected, remember], () => facts(record));
    const { proposed, edited } = view.action ?? {};
    this.#action.hidden = !proposed;
    redraw(this.#action, Boolean(edited), () => [
      edited && actionCard("Approved with changes", edited),
      proposed && actionCard(edited ? "As it was proposed" : "Action", proposed),
    ]);
    this.#ballot.hidden = !view.tally;
    redraw(this.#ballot, view.tally, () => ballot(view));
    if (!isPending || view.refusal || hasVoted(record)) this.#showReceipt(view, draft);
    else if (!this.form) this.#showForm(view, draft);
    if (this.#wantsFocus) this.focus();
  }

  /**
   * @param {View} view
   * @param {Draft} draft
   */
  #lay({ record, html }, draft) {
    const source = h("details", { class: "source" }, h("summary", {}, "The call as it was sent"));
    const text = () => (typeof record.call === "string" ? record.call : JSON.stringify(record.call, null, 2));
    source.addEventListener("toggle", () => source.append(h("pre", {}, text())), { once: true });
    fill(
      this.element,
      this.#back,
      h("div", { class: "stack tight" }, this.#title, this.#facts, source),
      this.#unsent,
      this.#verdict,
      this.#ballot,
      this.#action,
      html.context && h("div", { class: "card" }, markdown(html.context, record.request.context ?? "")),
      filesOf(record.id, record.request),
      this.#body,
    );
    this.element.classList.toggle("approval", record.request.kind === "approval");
    draft.onchange = () => (draft.state === "merged" ? this.form?.showDraft() : this.form?.update());
    draft.save();
  }

  /**
   * @param {View} view
   * @param {Draft} draft
   */
  #showForm(view, draft) {
    const form = new Form(view, draft, (result) => this.#sent(view, draft, result));
    this.form = form;
    // An escalation brings a form to a person who had a receipt.
    this.#verdict.hidden = true;
    redraw(this.#unsent, "form", () => []);
    redraw(this.#body, "form", () => [form.element]);
  }

  /**
   * @param {View} view
   * @param {Draft} draft
   */
  #showReceipt(view, draft) {
    const { record } = view;
    const active = document.activeElement;
    const hasFocus = active === document.body || this.#body.contains(active) || this.form?.dialog?.open;
    const takesFocus = this.form !== null && this.element.isConnected && hasFocus;
    this.form?.dialog?.close();
    this.form = null;
    unsay(this.id);
    for (const upload of draft.uploads) {
      upload.remove();
      say(`${this.id} ${upload.file.name}`, "warn", `“${upload.file.name}” was not attached in time.`);
    }
    if (!isEmpty(draft.answer) && isPartOf(asRead(draft.answer, record), record)) draft.discard();
    if (draft.reason?.trim() === record.note?.trim()) draft.reason = null;

    const discard = () => {
      draft.discard();
      draft.reason = null;
      this.#showReceipt(view, draft);
      this.#verdict.focus();
    };
    this.#verdict.hidden = false;
    this.#verdict.className = `verdict card ${tone(record)}`;
    const standing = [record.status, record.settledAt, record.collected, record.supersededBy, view.refusal];
    redraw(this.#words, standing, () => (record.status === "pending" ? whyNoForm(view) : verdict(record)));
    redraw(this.#unsent, [draft.answer, draft.reason], () => [
      (!isEmpty(draft.answer) || draft.reason !== null) &&
        unsent(record.request.questions, draft.answer, draft.reason, discard),
    ]);
    redraw(this.#body, [record.status, record.remember, record.supersededBy, view.original], () =>
      decision(view, this.refresh),
    );
    if (takesFocus) {
      // Focus avoids the link to the next request, so that keys still on their way do nothing.
      this.#verdict.focus({ preventScroll: true });
      this.element.scrollIntoView();
    }
  }

  /**
   * @param {View} view
   * @param {Draft} draft
   * @param {Result} result
   */
  #sent(view, draft, result) {
    // An answer that leaves it pending was a vote.
    if (result.status === "answered" || result.status === "pending") draft.discard();
    draft.reason = null;
    // The tally is out of date, and the next read brings the new one.
    this.#show({ ...view, record: { ...view.record, ...result }, tally: null }, draft);
  }
}

/**
 * The server rewrites a number or a date, so one that the person has sent may differ from their draft's.
 * @param {Answer} draft
 * @param {RequestRecord} record
 */
function asRead(draft, { by, request, answers }) {
  if (by?.name !== session.person) return draft;
  const typed = request.questions.filter(({ input }) => input && input.type !== "text").map(({ id }) => id);
  const sent = new Map(answers.filter(({ id }) => typed.includes(id)).map(({ id, text }) => [id, text]));
  return {
    ...draft,
    answers: draft.answers.map((entry) => ({ ...entry, text: sent.get(entry.id) ?? entry.text })),
  };
}
