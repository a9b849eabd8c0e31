// The keys that move between Search, the list and the request, and those that the form takes from anywhere.

import { byId } from "./dom.js";
import { takesText } from "./fields.js";
import { wide } from "./place.js";

/** @import { Detail } from "./detail.js" */
/** @import { List } from "./list.js" */

/** The key code of any key that an input method is handling. */
const COMPOSING = 229;

/**
 * @param {List} list
 * @param {() => Detail | null} openRequest
 */
export function handleKeys(list, openRequest) {
  document.addEventListener("keydown", (event) => {
    const { target } = event;
    const isFree = !event.isComposing && event.keyCode !== COMPOSING && !event.altKey;
    if (!isFree || !(target instanceof HTMLElement) || document.querySelector("dialog[open]")) return;
    const act = byId("list-pane").contains(target)
      ? inList(event, target, list)
      : inRequest(event, target, list, openRequest());
    const isSlash = event.key === "/" && !event.ctrlKey && !event.metaKey && !takesText(target);
    if (act) act();
    else if (isSlash) list.filters.search.focus();
    else return;
    event.preventDefault();
  });
}

/**
 * @param {KeyboardEvent} event
 * @param {HTMLElement} target
 * @param {List} list
 * @returns {(() => unknown) | undefined}
 */
function inList({ key, ctrlKey, metaKey }, target, list) {
  const { search } = list.filters;
  const [rows, item] = [byId("rows"), target.closest("li")];
  const rowOf = (/** @type {Element | null} */ element) => element?.querySelector("a");
  if (ctrlKey || metaKey) return;
  if (target === search) {
    // The list on the screen may still be that of the last key but one.
    const first = () => list.refresh().then(() => rowOf(rows));
    return {
      ArrowDown: async () => (await first())?.focus(),
      Enter: async () => (await first())?.click(),
    }[key];
  }
  if (!item) return;
  return {
    ArrowDown: () => rowOf(item.nextElementSibling)?.focus(),
    ArrowUp: () => (rowOf(item.previousElementSibling) ?? search).focus(),
    Home: () => rowOf(rows)?.focus(),
    End: () => rowOf(rows.lastElementChild)?.focus(),
  }[key];
}

/**
 * @param {KeyboardEvent} event
 * @param {HTMLElement} target
 * @param {List} list
 * @param {Detail | null} detail
 * @returns {(() => unknown) | false | undefined}
 */
function inRequest({ key, ctrlKey, metaKey, repeat }, target, list, detail) {
  // On a link, these keys open a tab.
  if (ctrlKey || metaKey)
    return key === "Enter" && !repeat && !target.closest("a") && (() => detail?.form?.sendByKeys());
  if (key === "Escape") return wide.matches && !target.matches("[type=search]") && (() => list.focus());
  const digit = key.normalize("NFKC");
  const isDigit = /^[\d.,-]$/.test(digit) && !repeat && !takesText(target) && !target.closest("header");
  return isDigit && (() => detail?.form?.typeDigit(digit));
}
