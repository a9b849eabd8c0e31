// The inbox and the history. Rows are updated in place, so that focus never moves.

import { asProblem, call, coalesced, requestPath, summaries } from "./api.js";
import { showDialog } from "./dialog.js";
import { blank, button, byId, failed, fill, h, redraw } from "./dom.js";
import { Filters } from "./filters.js";
import { timeLeft } from "./heading.js";
import { link, place } from "./place.js";
import { badge, counted, setClock, shortPlace, standing, ticking } from "./words.js";

/** @import { Summary } from "./types.d.ts" */

const PAGE = 100;
const QUERIES = {
  inbox: { status: "pending", order: "oldest" },
  history: { status: "settled", order: "lastSettled" },
};

export class List {
  /** @type {Summary[]} */
  requests = [];
  refresh = coalesced(() => this.#load(), 200);
  #filters = new Filters(byId("filters"), () => this.refresh());
  /** @type {Map<string, HTMLAnchorElement>} */
  #links = new Map();
  #tab = "";
  #most = PAGE;
  #loaded;

  /** @param {() => void} loaded */
  constructor(loaded) {
    this.#loaded = loaded;
    byId("rows").addEventListener("keydown", moveByArrows);
  }

  /** Follows the address. */
  follow() {
    const { tab, request } = place();
    if (tab !== this.#tab) {
      this.clear();
      this.#tab = tab;
      fill(byId("list-title"), tab === "inbox" ? "Inbox" : "History");
      this.refresh();
    }
    for (const [id, row] of this.#links) row.ariaCurrent = id === request ? "true" : null;
  }

  clear() {
    [this.#tab, this.#most] = ["", PAGE];
    this.#draw([]);
    redraw(byId("list-end"), "loading", () => [h("p", { class: "loading hint" }, "Loading…")]);
  }

  /** @param {string | undefined} id The row that the person comes back from. */
  focus(id) {
    (this.#links.get(id ?? "") ?? byId("list-title")).focus();
  }

  async #load() {
    const { tab } = place();
    const filter = this.#filters.values();
    try {
      const page = await summaries({ ...QUERIES[tab], ...filter }, this.#most);
      if (tab !== this.#tab) return;
      setClock(page.now);
      this.#filters.learn(page.requests);
      this.#draw(page.requests);
      this.#drawEnd(Object.keys(filter).length > 0, page.nextCursor !== null);
      this.follow();
      this.#loaded();
    } catch (error) {
      const { code, message } = asProblem(error);
      if (code === "offline" && this.requests.length > 0) return;
      const problem = failed("The list could not be loaded", message, this.refresh);
      redraw(byId("list-end"), message, () => [problem]);
    }
  }

  /** @param {Summary[]} requests */
  #draw(requests) {
    this.requests = requests;
    const ids = new Set(requests.map(({ id }) => id));
    for (const [id, row] of this.#links) {
      if (ids.has(id)) continue;
      if (row === document.activeElement) byId("list-title").focus({ preventScroll: true });
      row.parentElement?.remove();
      this.#links.delete(id);
    }
    const rows = byId("rows");
    let following = rows.firstElementChild;
    for (const summary of requests) {
      const row = this.#links.get(summary.id) ?? h("a", { href: link({ ...place(), request: summary.id }) });
      this.#links.set(summary.id, row);
      redraw(row, summary, () => rowContent(summary));
      const item = row.parentElement ?? h("li", {}, row);
      if (item === following) following = item.nextElementSibling;
      else rows.insertBefore(item, following);
    }
  }

  /**
   * @param {boolean} isFiltered
   * @param {boolean} hasMore
   */
  #drawEnd(isFiltered, hasMore) {
    const [isEmpty, hasGone] = [this.requests.length === 0, this.requests.some(isGone)];
    const more = () => {
      this.#most += PAGE;
      this.refresh();
    };
    const noMatch = () =>
      blank(
        "filter",
        "Nothing matches",
        button("", () => this.#filters.clear(), "Clear filters"),
      );
    redraw(byId("list-end"), [this.#tab, isEmpty, isFiltered, hasMore, hasGone], () => [
      isEmpty && (isFiltered ? noMatch() : nothingYet(this.#tab)),
      hasMore && button("wide", more, "Show more"),
      hasGone && button("quiet wide", () => this.#askToDeclineGone(), "Decline all whose askers are gone…"),
    ]);
  }

  async #askToDeclineGone() {
    const filter = { ...QUERIES.inbox, ...this.#filters.values() };
    const gone = async () => (await summaries(filter, Infinity)).requests.filter(isGone);
    const agreed = new Set((await gone().catch(() => this.requests.filter(isGone))).map(({ id }) => id));
    const run = async () => {
      // A request is declined only if the person was told of it, and its asker has not come back since.
      for (const { id } of (await gone()).filter((request) => agreed.has(request.id))) {
        await call("POST", requestPath(id, "decline"), { reason: "The asker was gone." }).catch((error) => {
          if (asProblem(error).code !== "settled") throw error;
        });
      }
    };
    const effect = h(
      "p",
      {},
      "Nobody waits on them now. Requests whose agents work ahead or have stopped are left alone.",
    );
    showDialog(`Decline ${counted(agreed.size, "request")}?`, [effect], {
      label: "Decline",
      tone: "danger",
      run,
    });
  }
}

/** @param {Summary} request */
function isGone({ status, presence }) {
  return status === "pending" && presence === "gone";
}

/** @param {Summary} request */
function rowContent(request) {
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
    h("span", { class: "title", dir: "auto" }, request.title),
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
  ];
}

/** @param {string} tab */
function nothingYet(tab) {
  if (tab === "history") {
    return blank(
      "clock",
      "No history yet",
      h("p", {}, "Settled requests are listed here, with who decided."),
    );
  }
  return blank(
    "inbox",
    "Nobody is waiting",
    h("p", {}, "Questions appear here as soon as an agent asks. To try one:"),
    h("pre", {}, h("code", {}, 'handraise ask "Ship it?" -o Yes -o No')),
    h("p", {}, "To connect your coding agents:"),
    h("pre", {}, h("code", {}, "handraise setup")),
  );
}

/** @param {KeyboardEvent} event */
function moveByArrows(event) {
  const item = document.activeElement?.closest("li");
  const target = { ArrowDown: item?.nextElementSibling, ArrowUp: item?.previousElementSibling }[event.key];
  if (!target) return;
  event.preventDefault();
  target.querySelector("a")?.focus();
}
