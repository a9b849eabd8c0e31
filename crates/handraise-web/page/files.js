// Shows a request's files. A picture is drawn, and anything else can only be downloaded.

import { requestPath } from "./api.js";
import { button, h, icon } from "./dom.js";
import { showViewer } from "./viewer.js";
import { bytes } from "./words.js";

/** @import { Attachment, Choice, Picture } from "./types.d.ts" */

/** SVG is left out, since it can hold a script. */
const PICTURE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];

/** @type {WeakMap<Element, Picture>} */
const pictures = new WeakMap();

/** @param {string} mediaType */
export function isPicture(mediaType) {
  return PICTURE_TYPES.includes(mediaType);
}

/** @param {Choice} choice */
export function hasPicture({ attachments = [] }) {
  return attachments.some(({ mediaType }) => isPicture(mediaType));
}

/**
 * @param {string} requestId
 * @param {{ attachments?: Attachment[], label?: string }} owner A call, an option or an answer.
 */
export function filesOf(requestId, { attachments = [], label }) {
  const items = attachments.map((file) => h("li", {}, shownFile(requestId, file, label)));
  return items.length > 0 && h("ul", { class: "files" }, ...items);
}

/**
 * @param {string} requestId
 * @param {Attachment} file
 * @param {string} [label] That of the option to which it belongs.
 */
export function shownFile(requestId, file, label) {
  const url = requestPath(requestId, `attachments/${encodeURIComponent(file.id)}`);
  const download = (/** @type {string} */ detail) =>
    h("a", { class: "file", href: url, download: file.name }, icon("download"), nameOver(file.name, detail));
  if (!isPicture(file.mediaType)) return download(bytes(file.size));

  const image = h("img", { loading: "lazy", src: url, alt: "", draggable: "false" });
  const element = button(
    "picture",
    () => enlarge(element),
    h("span", { class: "frame" }, image, icon("enlarge")),
    h("bdi", { class: "name" }, file.name),
  );
  element.setAttribute("aria-haspopup", "dialog");
  element.prepend(h("span", { class: "unseen" }, label ? `Enlarge the picture of ${label}: ` : "Enlarge "));
  image.addEventListener("error", () => element.replaceWith(download("It could not be shown")));
  pictures.set(element, { ...file, url, label });
  return element;
}

/**
 * @param {string} name
 * @param {Node | string} detail
 */
export function nameOver(name, detail) {
  return h("span", { class: "about" }, h("bdi", {}, name), " ", h("span", { class: "hint" }, detail));
}

/** @param {Element} pressed The viewer leads on to the other pictures of its question or its list. */
function enlarge(pressed) {
  const all = [
    ...((pressed.closest(".question") ?? pressed.closest("ul"))?.querySelectorAll(".picture") ?? []),
  ];
  showViewer(
    all.flatMap((element) => pictures.get(element) ?? []),
    all.indexOf(pressed),
  );
}
