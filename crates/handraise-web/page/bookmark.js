// Keeps the person's place in the list while rows come and go, while a phone hides it, and over a reload.

import { thisTab } from "./storage.js";

/** @typedef {{ tops: [string, number][], isAtTop: boolean }} Mark How far down the pane each row in view was. */

export class Bookmark {
  /** @type {Map<string, Mark>} One for each list. A list that was left at its top has none. */
  #marks = new Map(thisTab.get("bookmarks") ?? []);
  #list = "";
  /** Whether the pane has been hidden or empty since the place was noted, and so has lost it. */
  #isLost = true;
  #pane;
  #rows;

  /**
   * @param {HTMLElement} pane
   * @param {Map<string, HTMLElement>} rows
   */
  constructor(pane, rows) {
    this.#pane = pane;
    this.#rows = rows;
    addEventListener("pagehide", () => {
      this.mark();
      thisTab.set(
        "bookmarks",
        [...this.#marks].filter(([, { isAtTop }]) => !isAtTop),
      );
    });
  }

  isAtTop() {
    return this.#pane.scrollTop < 1;
  }

  /** Notes the place, before the rows change or the pane is hidden. */
  mark() {
    this.#isLost ||= !this.#isShown();
    if (this.#isLost) return;
    /** @type {[string, number][]} */
    const tops = [...this.#rows].map(([id, row]) => [id, this.#top(row)]);
    const inView = tops.filter(([, top]) => top >= 0 && top < this.#pane.clientHeight);
    inView.sort(([, one], [, other]) => one - other);
    this.#marks.set(this.#list, { tops: inView, isAtTop: this.isAtTop() });
  }

  /**
   * Puts the first noted row that is still there back where it was.
   * @param {string} [list] Which list the rows are of.
   */
  restore(list = this.#list) {
    if (list !== this.#list) {
      if (this.#marks.get(this.#list)?.isAtTop) this.#marks.delete(this.#list);
      this.#list = list;
      this.#pane.scrollTo(0, 0);
    }
    this.#isLost = !this.#isShown();
    const [id = "", top = 0] = this.#marks.get(list)?.tops.find(([id]) => this.#rows.has(id)) ?? [];
    const row = this.#rows.get(id);
    // Setting even the same position would stop a phone's scrolling.
    if (row && Math.abs(this.#top(row) - top) >= 1) this.#pane.scrollTop += this.#top(row) - top;
  }

  #isShown() {
    return this.#pane.clientHeight > 0 && this.#rows.size > 0;
  }

  /** @param {HTMLElement} row */
  #top(row) {
    return row.getBoundingClientRect().top - this.#pane.getBoundingClientRect().top;
  }
}
