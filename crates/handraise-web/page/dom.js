// Builds elements. Every string becomes a text node, so nothing that was written acts as markup.

/** @import { Child } from "./types.d.ts" */

/** Control characters and direction overrides, which could disguise what a text says. */
const HAZARDS = /(?![\n\t])[\p{Cc}\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/gu;

const rules = {
  /** @param {string} html Only what the server rendered and sanitised. */
  createHTML: (html) => html,
  createScriptURL: (/** @type {"worker.js"} */ url) => url,
};
export const trusted = globalThis.trustedTypes?.createPolicy("handraise", rules) ?? rules;

const ICONS = {
  back: "M15 5l-7 7 7 7",
  calendar: "M4 6h16v14H4zM4 10.5h16M8 3.5v4M16 3.5v4",
  camera: "M3 8h4l2-3h6l2 3h4v11H3zM12 10a3 3 0 1 0 0 6 3 3 0 0 0 0-6z",
  check: "M5 12.5l4.5 4.5L19 7.5",
  clip: "M17 8v8a5 5 0 0 1-10 0V6.5a3.25 3.25 0 0 1 6.5 0V16a1.5 1.5 0 0 1-3 0V8",
  clock: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM12 7v5l3 2",
  cross: "M6 6l12 12M18 6L6 18",
  download: "M12 4v11M7 10.5l5 5 5-5M5 20h14",
  enlarge: "M14 4h6v6M20 4l-6 6M10 20H4v-6M4 20l6-6",
  filter: "M4 7h16M7 12h10M10 17h4",
  forward: "M9 5l7 7-7 7",
  inbox: "M3 13l3-8h12l3 8v6H3zM3 13h5l1.5 3h5l1.5-3h5",
  settings: "M4 7h9M17 7h3M4 17h3M11 17h9M15 4.5v5M9 14.5v5",
  sign: "M12 4v10M7 9h10M7 19h10",
};

let ids = 0;

/** @param {string} text */
export function visible(text) {
  const spell = (/** @type {string} */ hazard) => `\\u{${hazard.charCodeAt(0).toString(16)}}`;
  return text.replaceAll("\r\n", "\n").replace(HAZARDS, spell);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | boolean | undefined>} attributes
 * @param {...Child} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "string") element.setAttribute(name, visible(value));
    else if (value) element.setAttribute(name, "");
  }
  fill(element, ...children);
  return element;
}

/**
 * @param {Element} element
 * @param {...Child} children
 */
export function fill(element, ...children) {
  const nodes = children.flatMap((child) => (typeof child === "string" ? visible(child) : child || []));
  element.replaceChildren(...nodes);
}

/** @type {WeakMap<Element, string>} */
const drawn = new WeakMap();

/**
 * Fills `element` anew only when `data` has changed, so that focus and a selection survive.
 * @param {Element} element
 * @param {unknown} data
 * @param {() => Child[]} draw
 */
export function redraw(element, data, draw) {
  const key = JSON.stringify(data);
  if (drawn.get(element) === key) return;
  drawn.set(element, key);
  fill(element, ...draw());
}

/**
 * @param {string} className
 * @param {(click: MouseEvent) => unknown} act
 * @param {...Child} children
 */
export function button(className, act, ...children) {
  const element = h("button", { type: "button", class: className }, ...children);
  element.addEventListener("click", act);
  return element;
}

/**
 * @param {keyof typeof ICONS} symbol
 * @param {string} name What it does, for screen readers and as a tooltip.
 * @param {() => unknown} act
 */
export function iconButton(symbol, name, act) {
  return Object.assign(button("round", act, icon(symbol)), {
    ariaLabel: visible(name),
    title: visible(name),
  });
}

/** @type {WeakMap<Element, Element | null>} */
const focusedBeforeLock = new WeakMap();

/**
 * Turns a group of controls off or on. Focus comes back to where it was, unless it has gone elsewhere.
 * @param {HTMLFieldSetElement} controls
 * @param {boolean} isLocked
 */
export function lock(controls, isLocked) {
  if (controls.disabled === isLocked) return;
  if (isLocked) focusedBeforeLock.set(controls, document.activeElement);
  controls.disabled = isLocked;
  const before = focusedBeforeLock.get(controls);
  if (!isLocked && document.activeElement === document.body && before instanceof HTMLElement) before.focus();
}

/**
 * Text to take elsewhere, with a button that copies it.
 * @param {string} text
 */
export function copyable(text) {
  const shown = h("p", { class: "written" }, text);
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(text);
      fill(copier, "Copied");
    } catch {
      // Plain HTTP has no clipboard.
      getSelection()?.selectAllChildren(shown);
      fill(copier, document.execCommand("copy") ? "Copied" : "Selected");
    }
  };
  const copier = button("", copy, "Copy");
  return h("div", { class: "copyable" }, shown, copier);
}

/** @param {keyof typeof ICONS} name */
export function icon(name) {
  const make = (/** @type {string} */ tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const [svg, path] = [make("svg"), make("path")];
  svg.setAttribute("class", "icon");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  path.setAttribute("d", ICONS[name]);
  svg.append(path);
  return svg;
}

/**
 * What a pane shows when it has nothing else.
 * @param {keyof typeof ICONS} symbol
 * @param {string} title
 * @param {...Child} children
 */
export function blank(symbol, title, ...children) {
  return h("div", { class: "blank" }, icon(symbol), h("h2", { tabindex: "-1" }, title), ...children);
}

/**
 * What a pane shows when it could not be loaded.
 * @param {string} title
 * @param {string} cause
 * @param {() => unknown} retry
 */
export function failed(title, cause, retry) {
  return blank("cross", title, h("p", {}, `The cause: ${cause}.`), button("", retry, "Try again"));
}

/** Ids are made up, never taken from a request, where they could collide with the page's own. */
export function newId() {
  ids += 1;
  return `e${ids}`;
}

/** @param {string} id An id in index.html. */
export function byId(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`index.html has no #${id}`);
  return element;
}

/** @param {string} text What screen readers are to say. */
export function announce(text) {
  fill(byId("announcer"), text);
}
