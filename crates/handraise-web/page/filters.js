// Search and the filter menus. They show the address and change it, and hold no state of their own.
//
// Each menu offers the values that the search and the other menus leave, counted over the whole list.

import { asProblem, call, coalesced, session } from "./api.js";
import { button, fill, h, icon, newId, redraw, visible } from "./dom.js";
import { askToDeclineGone } from "./gone.js";
import { amend, listQuery, place } from "./place.js";
import { stateWord } from "./words.js";

/** @import { Facets } from "./types.d.ts" */

const MENUS = /** @type {const} */ (["state", "project", "machine", "agent"]);

export class Filters {
  search = h("input", {
    type: "search",
    "aria-label": "Search",
    placeholder: "Search",
    "aria-keyshortcuts": "/",
  });
  #count = coalesced(() => this.#loadCounts(), 500);
  #menus = MENUS.map((name) => ({ name, select: h("select", { id: newId() }) }));
  #order = h("select", { id: newId() }, new Option("Oldest first", ""), new Option("Newest first", "newest"));
  #orderLabel = h("label", { for: this.#order.id }, "order");
  #mine = h("input", { type: "checkbox" });
  #mineLabel = h(
    "label",
    { class: "check" },
    this.#mine,
    h("span", {}, "For me"),
    h("span", { class: "hint" }, "Only requests whose rule waits for you."),
  );
  #panel = h("div", { id: newId(), class: "filter-panel", hidden: true });
  #toggle = button("", () => this.#unfold(Boolean(this.#panel.hidden)));
  #decliner = button(
    "quiet gone",
    () => askToDeclineGone(this.#goneCount()),
    "Decline all whose askers are gone…",
  );
  /** @type {Facets | null} */
  #facets = null;

  /** @param {HTMLElement} element */
  constructor(element) {
    this.#panel.append(this.#mineLabel);
    for (const { name, select } of this.#menus)
      this.#panel.append(h("label", { for: select.id }, name), select);
    this.#panel.append(this.#orderLabel, this.#order);
    this.#toggle.setAttribute("aria-controls", this.#panel.id);
    this.#toggle.ariaExpanded = "false";
    fill(element, this.search, this.#toggle, this.#panel, this.#decliner);
    element.addEventListener("input", () => this.#apply());
  }

  /** Whether any request may be left out. */
  isSet() {
    return Object.keys(place().filter).some((name) => name !== "order");
  }

  follow() {
    const { search = "" } = place().filter;
    if (this.search.value !== search) this.search.value = search;
    this.#draw();
    this.#count();
  }

  /** Counts again. The history may be long, so it is counted only while its menus show. */
  refresh() {
    if (place().tab === "inbox" || !this.#panel.hidden) this.#count();
  }

  clear() {
    this.search.focus();
    amend({ filter: {}, pages: 1 });
  }

  /** Drops the names and counts of a list that is no longer shown. */
  forget() {
    this.#facets = null;
    this.#draw();
  }

  #apply() {
    const chosen = Object.fromEntries(this.#menus.map(({ name, select }) => [name, select.value]));
    const mine = this.#mine.checked ? "true" : "";
    amend({ filter: { search: this.search.value, ...chosen, mine, order: this.#order.value }, pages: 1 });
  }

  async #loadCounts() {
    const path = () => `v1/facets?${new URLSearchParams(listQuery())}`;
    const asked = path();
    /** @type {Facets | Error} */
    const facets = await call("GET", asked).catch(asProblem);
    if (facets instanceof Error || asked !== path()) return;
    this.#facets = facets;
    this.#draw();
  }

  #draw() {
    const { tab, filter } = place();
    for (const { name, select } of this.#menus) {
      const chosen = filter[name] ?? "";
      const counts = this.#facets?.[name !== "state" ? name : tab === "inbox" ? "presence" : "status"] ?? [];
      const isOffered = !chosen || counts.some(({ value }) => value === chosen);
      const offered = isOffered ? counts : [...counts, { value: chosen, count: 0 }];
      const word = name === "state" ? stateWord : visible;
      redraw(select, offered, () => [
        new Option("All", ""),
        ...offered.map(
          ({ value, count }) => new Option(`${word(value)} (${count.toLocaleString("en")})`, value),
        ),
      ]);
      select.value = chosen;
    }
    this.#order.value = filter.order ?? "";
    for (const part of [this.#order, this.#orderLabel]) part.hidden = tab !== "inbox";
    this.#mine.checked = Boolean(filter.mine);
    this.#mineLabel.hidden = tab !== "inbox" || !(session.isVouched || filter.mine);
    this.#decliner.hidden = this.#goneCount() === 0;
    const set = MENUS.filter((name) => filter[name]).length + Number(this.#mine.checked);
    redraw(this.#toggle, set, () => [icon("filter"), set > 0 ? `Filter (${set})` : "Filter"]);
  }

  #goneCount() {
    return this.#facets?.presence.find(({ value }) => value === "gone")?.count ?? 0;
  }

  /** @param {boolean} open */
  #unfold(open) {
    this.#panel.hidden = !open;
    this.#toggle.ariaExpanded = String(open);
    this.refresh();
  }
}
