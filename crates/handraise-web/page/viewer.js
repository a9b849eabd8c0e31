// Shows pictures one at a time over the whole window, fitted to it or at their actual size.

import { button, fill, h, icon, iconButton } from "./dom.js";
import { bytes } from "./words.js";

/** @import { Picture } from "./types.d.ts" */

/**
 * @param {Picture[]} pictures
 * @param {number} first The index of the one to start with.
 */
export function showViewer(pictures, first) {
  let index = first;
  const title = h("div", { class: "about", role: "status" });
  const saver = h(
    "a",
    { class: "button round", "aria-label": "Download", title: "Download" },
    icon("download"),
  );
  const stage = h("div", { class: "stage", role: "group", "aria-label": "Picture", tabindex: "0" });
  const isActual = () => stage.classList.contains("actual");

  const go = (/** @type {number} */ step) => {
    index = (index + step + pictures.length) % pictures.length;
    const { url, name, size, label } = /** @type {Picture} */ (pictures[index]);
    const details = [label && name, bytes(size), pictures.length > 1 && `${index + 1} of ${pictures.length}`];
    fill(
      title,
      h("h2", { dir: "auto" }, label ?? name),
      h("p", { class: "hint" }, details.filter(Boolean).join(" · ")),
    );
    fill(stage, h("img", { src: url, alt: label ?? name }));
    Object.assign(saver, { href: url, download: name });
  };
  const zoom = () => {
    zoomer.ariaPressed = String(stage.classList.toggle("actual"));
  };
  const zoomer = button("", zoom, "Actual size");
  zoomer.ariaPressed = "false";
  const closer = iconButton("cross", "Close", () => dialog.close());
  closer.autofocus = true;
  const dialog = h(
    "dialog",
    { class: "viewer", "aria-label": "Picture viewer" },
    h("div", { class: "viewer-bar" }, title, saver, closer),
    stage,
    h(
      "div",
      { class: "viewer-bar" },
      pictures.length > 1 && iconButton("back", "Previous picture", () => go(-1)),
      zoomer,
      pictures.length > 1 && iconButton("forward", "Next picture", () => go(1)),
    ),
  );
  stage.addEventListener("click", ({ target }) => (target === stage ? isActual() || dialog.close() : zoom()));
  dialog.addEventListener("keydown", ({ key, target }) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
    // On a picture at its actual size, the arrows scroll.
    if (step && !(target === stage && isActual())) go(step);
  });
  dialog.addEventListener("close", () => dialog.remove());
  go(0);
  document.body.append(dialog);
  dialog.showModal();
}
