// What a model wrote as Markdown: a context or a preview, and the code in a question or a label.

import { button, fill, h, trusted } from "./dom.js";
import { counted } from "./words.js";

/** @import { Child, Choice } from "./types.d.ts" */

const DRAWN = /[\u2500-\u259f]|\+--|--\+|^\s*\|.*\|\s*$/m;
/** Chinese and Japanese have no spaces, and no sign outside ASCII means anything to a shell. */
const GAP = String.raw`(?:^|$|[\s\P{ASCII}])`;
/** Where a shell expects a value: after a flag, `echo`, `=` or `$`. */
const BEFORE_A_VALUE = String.raw`(?:${GAP}(?:--|-+[A-Za-z][!-~]*|echo)|[=$])[ \t]*`;
/** Backticks that stand apart as a word does, by the same rule as the terminal's. */
const CODE = new RegExp(
  `\`(?<=${GAP}[([]*\`)(?<!${BEFORE_A_VALUE}[([]*\`)([^\`\\n]+)\`(?=[)\\].,:;!?]*${GAP})`,
  "u",
);
/** A table's cell with more characters than this gets a wider column. */
const PROSE_CHARS = 24;
/** A longer preview starts folded, so that the options stay near each other. */
const OPEN_PREVIEW_LINES = 14;

/**
 * Rendered Markdown, with a switch to its source where the two differ.
 * @param {string} html It must be what the server rendered and sanitised.
 * @param {string} source
 */
export function markdown(html, source) {
  const rendered = render(html);
  if (rendered.textContent?.trim() === source.trim()) return rendered;
  const written = h("pre", { class: "as-written", dir: "ltr", hidden: true });
  const flip = () => {
    [rendered.hidden, written.hidden] = [written.hidden, rendered.hidden];
    fill(written, !written.hidden && source);
    flipper.ariaPressed = String(!written.hidden);
  };
  const flipper = button("quiet flipper", flip, "Source");
  flipper.ariaPressed = "false";
  return h("div", { class: "rendering" }, rendered, written, flipper);
}

/**
 * @param {Choice} choice
 * @param {string} html
 */
export function previewOf({ label, preview = "" }, html) {
  const lines = preview.trim().split("\n").length;
  const isLong = lines > OPEN_PREVIEW_LINES;
  const summary = h(
    "summary",
    {},
    "Preview",
    h("span", { class: "unseen" }, ` of ${label}`),
    isLong && ` (${counted(lines, "line")})`,
  );
  return h("details", { class: "preview", open: !isLong }, summary, markdown(html, preview));
}

/**
 * Plain text, in which only what stands between single backticks is set as code.
 * @param {string} text
 * @returns {Child[]}
 */
export function withCode(text) {
  // The limit keeps a call's arguments within what a browser allows.
  const parts = text.split(CODE);
  if (parts.length > 1000) return [text];
  return parts.map((part, index) => (index % 2 === 1 ? h("code", {}, part) : part));
}

/** @param {string} html */
function render(html) {
  const element = h("div", { class: "markdown" });
  element.innerHTML = trusted.createHTML(html);
  for (const block of element.querySelectorAll("pre")) {
    block.classList.toggle("drawing", DRAWN.test(block.textContent ?? ""));
  }
  for (const cell of element.querySelectorAll("td, th")) {
    if ((cell.textContent ?? "").length > PROSE_CHARS) cell.classList.add("prose");
  }
  // What scrolls sideways must be reachable by keyboard.
  for (const wide of element.querySelectorAll(".drawing, table")) wide.setAttribute("tabindex", "0");
  for (const diff of element.querySelectorAll(".language-diff")) {
    const lines = (diff.textContent ?? "").split(/(?<=\n)/);
    const kind = (/** @type {string} */ line) => ({ "+": "added", "-": "removed" })[line.charAt(0)];
    diff.replaceChildren();
    for (const line of lines) diff.append(h("span", { class: kind(line) }, line));
  }
  return element;
}
