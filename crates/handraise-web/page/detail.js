// The pane that shows one request: a form while it is pending, and a receipt after.

import { actionCard } from "./action.js";
import { asProblem, call, coalesced, requestPath } from "./api.js";
import { closeDialogs } from "./dialog.js";
import { blank, failed, fill, h, icon, markdown, redraw } from "./dom.js";
import { Draft, draftReason, isEmpty, says } from "./draft.js";
import { Form } from "./form.js";
import { facts, headline } from "./heading.js";
import { link, place } from "./place.js";
import { decision, tone, unsent, verdict } from "./receipt.js";
import { setClock } from "./words.js";

/** @import { Result, View } from "./types.d.ts" */

export class Detail {
  element = h("article", { class: "stack" });
  refresh = coalesced(() => this.#load(), 100);
  #title = h("h2", { tabindex: "-1" });
  #facts = h("div", { class: "stack tight" });
  #verdict = h("div", { class: "verdict card", tabindex: "-1", hidden: true });
  #words = h("div", { class: "stack tight", role: "status" });
  #onward = h("div");
  #unsent = h("div");
  #action = h("div", { class: "stack", hidden: true });
  #body = h("div", { class: "stack" });
  /** @type {{ view: View, draft: Draft } | null} */
  #loaded = null;
  /** @type {Form | null} */
  #form = null;
  #person;
  #wantsFocus;

  /**
   * @param {string} id
   * @param {string} person
   * @param {boolean} takeFocus False when the person did not ask for this request.
   */
  constructor(id, person, takeFocus) {
    this.id = id;
    this.#person = person;
    this.#wantsFocus = takeFocus;
    fill(this.#verdict, this.#words, this.#onward);
    fill(this.element, back(), h("p", { class: "loading hint" }, "Loading…"));
    this.refresh();
  }

  /** Saves the draft now, since the person is leaving. */
  flush() {
    this.#loaded?.draft.flush();
  }

  /** @param {string | null} id The pending request to go on to. */
  offerNext(id) {
    const href = link({ tab: "inbox", request: id });
    const isInbox = place().tab === "inbox";
    redraw(this.#onward, [id, isInbox], () => [
      id && isInbox && h("a", { class: "button primary", href }, "Next request"),
    ]);
  }

  async #load() {
    try {
      /** @type {View} */
      const view = await call("GET", requestPath(this.id, "view"));
      setClock(view.now);
      this.#show(view);
    } catch (error) {
      const { code, message } = asProblem(error);
      if (!this.#loaded) this.#showProblem(code, message);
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
    redraw(this.element, code, () => [back(), problem]);
  }

  /** @param {View} view */
  #show(view) {
    const { record } = view;
    const isPending = record.status === "pending";
    const wasSettled = this.#loaded && this.#loaded.view.record.status !== "pending";
    if ((isPending && wasSettled) || this.#form?.isSending) return;
    const draft = this.#loaded?.draft ?? this.#lay(view);
    this.#loaded = { view, draft };

    const { status, presence, expiresAt, collected, remember } = record;
    redraw(this.#title, status, () => headline(record));
    redraw(this.#facts, [status, presence, expiresAt, collected, remember], () => facts(record));
    const { proposed, edited } = view.action ?? {};
    this.#action.hidden = !proposed;
    redraw(this.#action, Boolean(edited), () => [
      edited && actionCard("Approved with changes", edited),
      proposed && actionCard(edited ? "As it was proposed" : "Action", proposed),
    ]);
    if (!isPending) this.#showReceipt(view, draft);
    else if (!this.#form) {
      this.#form = new Form(view, draft, (result) => this.#sent(result));
      fill(this.#body, this.#form.element);
    }
    if (this.#wantsFocus) this.#title.focus({ preventScroll: true });
    this.#wantsFocus = false;
  }

  /** @param {View} view */
  #lay({ record, html, draft }) {
    const source = h("details", { class: "source" }, h("summary", {}, "The call as it was sent"));
    const text = () => (typeof record.call === "string" ? record.call : JSON.stringify(record.call, null, 2));
    source.addEventListener("toggle", () => source.append(h("pre", {}, text())), { once: true });
    fill(
      this.element,
      back(),
      h("div", { class: "stack tight" }, this.#title, this.#facts, source),
      this.#unsent,
      this.#verdict,
      this.#action,
      html.context && h("div", { class: "card" }, markdown(html.context)),
      this.#body,
    );
    this.element.classList.toggle("approval", record.request.kind === "approval");
    return Draft.open(this.#person, record.id, draft);
  }

  /**
   * @param {View} view
   * @param {Draft} draft
   */
  #showReceipt(view, draft) {
    const { record } = view;
    const wasOpen = this.#form !== null && this.element.isConnected;
    const active = document.activeElement;
    const hadFocus = active === document.body || this.#body.contains(active) || active?.closest("dialog");
    this.#form = null;
    if (!isEmpty(draft.answer) && says(draft.answer) === says(record)) draft.discard();
    const reason = draftReason(this.id);
    if (reason.get()?.trim() === record.note?.trim()) reason.set(null);

    const discard = () => {
      draft.discard();
      reason.set(null);
      this.#showReceipt(view, draft);
      this.#verdict.focus();
    };
    this.#verdict.hidden = false;
    this.#verdict.className = `verdict card ${tone(record)}`;
    redraw(this.#words, [record.settledAt, record.collected, record.supersededBy], () => verdict(record));
    redraw(this.#unsent, [draft.answer, reason.get()], () => [
      (!isEmpty(draft.answer) || reason.get() !== null) &&
        unsent(record.request.questions, draft.answer, reason.get(), discard),
    ]);
    redraw(this.#body, [record.remember, record.supersededBy], () => decision(view, this.refresh));
    if (wasOpen && hadFocus) {
      closeDialogs();
      // Focus avoids the link to the next request, so that keys still on their way do nothing.
      this.#verdict.focus({ preventScroll: true });
      this.element.scrollIntoView();
    }
  }

  /** @param {Result | null} result */
  #sent(result) {
    if (result && this.#loaded) {
      const { view, draft } = this.#loaded;
      if (result.status === "answered") draft.discard();
      draftReason(this.id).set(null);
      this.#show({ ...view, record: { ...view.record, ...result } });
    }
    this.refresh();
  }
}

function back() {
  const { tab } = place();
  const href = link({ tab, request: null });
  return h("a", { class: "back", href }, icon("back"), tab === "inbox" ? "All pending" : "All settled");
}
