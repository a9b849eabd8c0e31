// Search, and filters by project, machine and agent.

import { button, fill, h, icon, newId, visible } from "./dom.js";

/** @import { Summary } from "./types.d.ts" */

const NAMES = /** @type {const} */ (["project", "machine", "agent"]);

export class Filters {
  #search = h("input", { type: "search", "aria-label": "Search", placeholder: "Search" });
  #menus = NAMES.map((name) => {
    const select = h("select", { id: newId() }, h("option", { value: "" }, "All"));
    return { name, select, known: new Set() };
  });
  #panel = h("div", { id: newId(), class: "filter-panel", hidden: true });
  #toggle = button("", () => this.#unfold(Boolean(this.#panel.hidden)));
  #changed;

  /**
   * @param {HTMLElement} element
   * @param {() => void} changed
   */
  constructor(element, changed) {
    this.#changed = changed;
    for (const { name, select } of this.#menus)
      this.#panel.append(h("label", { for: select.id }, name), select);
    this.#toggle.setAttribute("aria-controls", this.#panel.id);
    fill(element, this.#search, this.#toggle, this.#panel);
    element.addEventListener("input", () => this.#apply());
    this.#unfold(false);
    this.#label();
  }

  /** The parameters that are set. */
  values() {
    const chosen = this.#menus.map(({ name, select }) => [name, select.value]);
    const pairs = [...chosen, ["search", this.#search.value.trim()]];
    return /** @type {Record<string, string>} */ (Object.fromEntries(pairs.filter(([, value]) => value)));
  }

  clear() {
    for (const control of [this.#search, ...this.#menus.map(({ select }) => select)]) control.value = "";
    this.#search.focus();
    this.#apply();
  }

  /** @param {Summary[]} requests The menus offer every value that a list has shown. */
  learn(requests) {
    for (const { name, select, known } of this.#menus) {
      for (const value of requests.map(({ asker }) => asker[name])) {
        if (!value || known.has(value)) continue;
        known.add(value);
        const later = [...select.options].find((option) => option.value > value);
        select.add(new Option(visible(value), value), later);
      }
    }
  }

  #apply() {
    this.#label();
    this.#changed();
  }

  #label() {
    const count = this.#menus.filter(({ select }) => select.value).length;
    fill(this.#toggle, icon("filter"), count > 0 ? `Filter (${count})` : "Filter");
  }

  /** @param {boolean} open */
  #unfold(open) {
    this.#panel.hidden = !open;
    this.#toggle.ariaExpanded = String(open);
  }
}
