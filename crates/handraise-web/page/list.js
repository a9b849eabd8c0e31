// The inbox and the history. Rows are updated in place, so that neither focus nor the view moves.

import { asProblem, coalesced, summaries } from "./api.js";
import { Bookmark } from "./bookmark.js";
import { blank, button, byId, failed, fill, h, redraw } from "./dom.js";
import { Filters } from "./filters.js";
import { say, unsay } from "./messages.js";
import { amend, link, listQuery, place } from "./place.js";
import { rowContent } from "./row.js";
import { setClock } from "./words.js";

/** @import { Summary } from "./types.d.ts" */

const PAGE = 100;

export class List {
  /** @type {Summary[]} */
  requests = [];
  refresh = coalesced(() => this.#load(), 200);
  filters = new Filters(byId("filters"));
  /** @type {Map<string, HTMLAnchorElement>} */
  #links = new Map();
  #bookmark = new Bookmark(byId("list-pane"), this.#links);
  #tab = "";
  /** The filter and the length that were last asked for. */
  #wanted = "";
  /** @type {string | null} The row that Tab stops at. The arrows reach the others. */
  #active = null;
  #loaded;

  /** @param {() => void} loaded */
  constructor(loaded) {
    this.#loaded = loaded;
    byId("rows").addEventListener("focusin", ({ target }) => {
      if (target instanceof HTMLElement) this.#activate(target.dataset.id);
    });
    byId("list-pane").addEventListener("scroll", () => this.#bookmark.isAtTop() && unsay("decisions"));
  }

  /** Follows the address. */
  follow() {
    const { tab, request, pages } = place();
    if (tab !== this.#tab) {
      this.#bookmark.mark();
      this.clear();
      this.#tab = tab;
      fill(byId("list-title"), tab === "inbox" ? "Inbox" : "History");
    }
    const wanted = JSON.stringify([listQuery(), pages]);
    if (wanted !== this.#wanted) {
      this.#wanted = wanted;
      this.filters.follow();
      this.refresh();
    }
    this.#activate(request);
    this.#pointRows();
  }

  /** @param {() => void} change What may hide the list or bring it back. */
  keepPlace(change) {
    this.#bookmark.mark();
    change();
    this.#bookmark.restore();
  }

  clear() {
    [this.#tab, this.#wanted, this.#active] = ["", "", null];
    this.#draw([]);
    this.filters.forget();
    unsay("decisions");
    redraw(byId("list-end"), "loading", () => [h("p", { class: "loading hint" }, "Loading…")]);
  }

  /** Goes to the row that the person was last at, or to the one that took its place. */
  focus() {
    const row = this.#links.get(this.#active ?? "");
    (row ?? byId("list-title")).focus({ preventScroll: true });
    row?.scrollIntoView({ block: "nearest" });
  }

  async #load() {
    const [wanted, query, { pages }] = [this.#wanted, listQuery(), place()];
    try {
      const page = await summaries(query, pages * PAGE);
      if (wanted !== this.#wanted) return;
      setClock(page.now);
      const first = this.requests[0]?.id;
      this.#bookmark.mark();
      this.#draw(page.requests);
      this.#drawEnd(page.nextCursor !== null);
      this.#bookmark.restore(JSON.stringify(query));
      if (this.#tab === "history" && first && page.requests[0]?.id !== first) this.#tellOfDecisions();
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
    const [rows, ids] = [byId("rows"), new Set(requests.map(({ id }) => id))];
    const hadFocus = rows.contains(document.activeElement);
    this.#active = successor(this.#active, this.requests, ids);
    this.requests = requests;
    for (const [id, row] of this.#links) {
      if (ids.has(id)) continue;
      row.parentElement?.remove();
      this.#links.delete(id);
    }
    let following = rows.firstElementChild;
    for (const summary of requests) {
      const row = this.#links.get(summary.id) ?? h("a", { "data-id": summary.id });
      this.#links.set(summary.id, row);
      redraw(row, summary, () => rowContent(summary));
      const item = row.parentElement ?? h("li", {}, row);
      if (item === following) following = item.nextElementSibling;
      else rows.insertBefore(item, following);
    }
    this.#pointRows();
    if (hadFocus && !rows.contains(document.activeElement)) {
      (this.#links.get(this.#active ?? "") ?? byId("list-title")).focus({ preventScroll: true });
    }
  }

  #pointRows() {
    const here = place();
    for (const [id, row] of this.#links) {
      row.href = link({ ...here, request: id });
      row.ariaCurrent = id === here.request ? "true" : null;
    }
    this.#activate(this.#active ?? here.request);
  }

  /** @param {string | null | undefined} id */
  #activate(id) {
    if (id && this.#links.has(id)) this.#active = id;
    const stop = this.#active ?? this.requests[0]?.id;
    for (const [id, row] of this.#links) row.tabIndex = id === stop ? 0 : -1;
  }

  /** @param {boolean} hasMore */
  #drawEnd(hasMore) {
    const [isEmpty, isFiltered] = [this.requests.length === 0, this.filters.isSet()];
    const more = () => {
      this.#activate(this.requests.at(-1)?.id);
      this.focus();
      amend({ pages: place().pages + 1 });
    };
    const clear = button("", () => this.filters.clear(), "Clear filters");
    redraw(byId("list-end"), [this.#tab, isEmpty, isFiltered, hasMore], () => [
      isEmpty && (isFiltered ? blank("filter", "Nothing matches", clear) : nothingYet(this.#tab)),
      hasMore && button("wide", more, "Show more"),
    ]);
  }

  /** The rows in view stay where they are, so new decisions come in above them. */
  #tellOfDecisions() {
    if (this.#bookmark.isAtTop()) return;
    const show = () => {
      this.#activate(this.requests[0]?.id);
      this.focus();
      byId("list-pane").scrollTo(0, 0);
    };
    say("decisions", "accent of-list", button("quiet", show, "Show the new decisions above"));
  }
}

/**
 * The request itself if it is still listed, or else the nearest that is.
 * @param {string | null} id
 * @param {Summary[]} before
 * @param {Set<string>} listed
 */
function successor(id, before, listed) {
  const ids = before.map((request) => request.id);
  if (id === null || !ids.includes(id)) return null;
  const nearestFirst = [...ids.slice(ids.indexOf(id)), ...ids.slice(0, ids.indexOf(id)).reverse()];
  return nearestFirst.find((other) => listed.has(other)) ?? null;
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
