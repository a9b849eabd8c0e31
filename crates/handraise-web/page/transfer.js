// Takes the files that are pasted or dropped anywhere on the page to the open form.

import { byId } from "./dom.js";
import { takesText } from "./fields.js";

/** @import { Form } from "./form.js" */

/** @param {() => Form | null | undefined} openForm */
export function handleTransfers(openForm) {
  const taker = () => {
    const form = openForm();
    return form?.takesFiles() && !document.querySelector("dialog[open]") ? form : null;
  };
  const highlight = (/** @type {boolean} */ isOn) => byId("detail").classList.toggle("dropping", isOn);

  document.addEventListener("paste", (event) => {
    const [form, files] = [taker(), [...(event.clipboardData?.files ?? [])]];
    if (!form || files.length === 0 || isForField(event, files)) return;
    event.preventDefault();
    form.files.receive(files);
  });
  // Without a form the drop is still caught, since the browser would leave the page for the file.
  document.addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    event.dataTransfer.dropEffect = highlight(taker() !== null) ? "copy" : "none";
  });
  document.addEventListener("dragleave", ({ relatedTarget }) => relatedTarget || highlight(false));
  document.addEventListener("drop", (event) => {
    highlight(false);
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    taker()?.files.receive([...event.dataTransfer.files]);
  });
}

/**
 * A spreadsheet puts a picture of its cells beside their text, and a field then wants the text.
 * A file manager puts the files' names beside them, which nobody wants.
 * @param {ClipboardEvent} event
 * @param {File[]} files
 */
function isForField({ target, clipboardData }, files) {
  const text = clipboardData?.getData("text/plain").trim();
  if (!text || !takesText(target)) return false;
  const names = text.split(/[\r\n]+/).map((line) => line.split(/[/\\]/).at(-1));
  return !names.every((name) => files.some((file) => file.name === name));
}
