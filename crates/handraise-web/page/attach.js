// The part of the form that holds the person's own files.
//
// A file is uploaded at once and unchanged, with any location that a photo holds, and is then part of the
// draft. One that would pass a limit is refused before it is uploaded.

import { announce, button, fill, h, icon, iconButton } from "./dom.js";
import { edited } from "./fields.js";
import { isPicture, nameOver, shownFile } from "./files.js";
import { say } from "./messages.js";
import { link } from "./place.js";
import { Upload } from "./uploads.js";
import { bytes } from "./words.js";

/** @import { Draft } from "./draft.js" */
/** @import { Attachment, FileLimits, RequestRecord } from "./types.d.ts" */

export class FilesField {
  #record;
  #draft;
  #limits;
  #hasSecret;
  #list = h("ul", { class: "files own", "aria-label": "Your files" });
  #refusals = h("div", { class: "notice bad", role: "alert", hidden: true });
  #picker;
  /** @type {Map<unknown, HTMLElement>} An item is drawn once, so that its focus and its picture stay. */
  #items = new Map();

  /**
   * @param {RequestRecord} record
   * @param {Draft} draft
   * @param {FileLimits} limits
   */
  constructor(record, draft, limits) {
    this.#record = record;
    this.#draft = draft;
    this.#limits = limits;
    this.#hasSecret = record.request.questions.some(({ secret }) => secret);
    const [files, camera] = [
      this.#input({ multiple: true }),
      this.#input({ accept: "image/*", capture: "environment" }),
    ];
    this.#picker = button("", () => files.click(), icon("clip"), "Attach files");
    const hint = this.#hasSecret
      ? h("span", { class: "hint" }, "Only pictures, which are not kept secret.")
      : h("span", { class: "hint for-mouse" }, "Or paste or drop them here.");
    const photographer = button("for-touch", () => camera.click(), icon("camera"), "Take a photo");
    this.element = h(
      "div",
      { class: "attach stack tight" },
      this.#list,
      this.#refusals,
      h("div", { class: "ways" }, this.#picker, photographer, hint, files, camera),
    );
  }

  update() {
    const before = this.#items;
    const once = (/** @type {unknown} */ key, /** @type {() => HTMLElement} */ draw) =>
      this.#items.set(key, before.get(key) ?? draw());
    this.#items = new Map();
    for (const file of this.#draft.files) once(file.id, () => this.#attached(file));
    for (const upload of this.#draft.uploads)
      once(upload.problem ?? upload.done, () => this.#onItsWay(upload));

    const items = [...this.#items.values()];
    for (const item of before.values()) {
      if (items.includes(item)) continue;
      if (item.contains(document.activeElement)) this.#picker.focus();
      item.remove();
    }
    items.forEach((item, index) => {
      const there = this.#list.children[index] ?? null;
      if (there !== item) this.#list.insertBefore(item, there);
    });
    this.#list.hidden = items.length === 0;
  }

  /** @param {Record<string, string | boolean>} attributes */
  #input(attributes) {
    const input = h("input", { type: "file", hidden: true, ...attributes });
    input.addEventListener("change", () => {
      this.receive([...(input.files ?? [])]);
      // Otherwise the same file could not be picked a second time.
      input.value = "";
    });
    return input;
  }

  /** @param {File[]} files */
  receive(files) {
    // The server refuses such a file too, but a key should not even be sent.
    const secrecy = "files are not kept secret. Paste its text into the field";
    /** @type {Map<string, string[]>} */
    const refused = new Map();
    for (const file of files) {
      const cause = this.#hasSecret && !isPicture(file.type) ? secrecy : this.#excess(file);
      if (cause) refused.set(cause, [...(refused.get(cause) ?? []), `“${file.name}”`]);
      else new Upload(file, this.#record.id, this.#draft, (upload) => this.#report(upload)).start();
    }
    const lines = [...refused].map(([cause, names]) =>
      h("p", {}, `Not attached: ${names.join(", ")}, since ${cause}.`),
    );
    fill(this.#refusals, ...lines);
    this.#refusals.hidden = lines.length === 0;
    this.element.scrollIntoView({ block: "nearest" });
  }

  /** @param {File} file */
  #excess(file) {
    const { fileBytes, filesBytes, files } = this.#limits;
    const all = [...this.#draft.files, ...[...this.#draft.uploads].map((upload) => upload.file), file];
    if (file.size > fileBytes) return `a file may have at most ${bytes(fileBytes)}`;
    if (all.length > files) return `an answer may have at most ${files} files`;
    const total = all.reduce((sum, { size }) => sum + size, 0);
    return total > filesBytes && `an answer's files may have at most ${bytes(filesBytes)} together`;
  }

  /** @param {Upload} upload */
  #report({ file, problem }) {
    if (!problem) return announce(`Attached ${file.name}`);
    if (this.element.isConnected) return this.element.scrollIntoView({ block: "nearest" });
    const back = h("a", { href: link({ tab: "inbox", request: this.#record.id }) }, h("bdi", {}, file.name));
    say(`${this.#record.id} ${file.name}`, "bad", back, ` is not attached: ${problem.message}.`);
  }

  /** @param {Attachment} file */
  #attached(file) {
    const remover = iconButton("cross", `Remove ${file.name}`, () => this.#draft.detach(file.id));
    return h("li", {}, shownFile(this.#record.id, file), remover);
  }

  /** @param {Upload} upload */
  #onItsWay(upload) {
    const { file, problem } = upload;
    // An edit makes the form take back what it said of this file.
    const asEdit = (/** @type {() => void} */ act) => () => {
      act();
      edited(this.element);
    };
    const remover = iconButton(
      "cross",
      `Remove ${file.name}`,
      asEdit(() => upload.remove()),
    );
    if (problem) {
      const cause = h("div", { role: "alert" }, nameOver(file.name, `Not attached: ${problem.message}.`));
      const again = button(
        "quiet",
        asEdit(() => upload.start()),
        "Try again",
      );
      return h("li", {}, h("div", { class: "file failed" }, cause, again), remover);
    }
    const bar = h("progress", { "aria-label": `Uploading ${file.name}` });
    upload.onprogress = () => {
      bar.value = upload.share;
    };
    upload.onprogress();
    return h("li", {}, h("div", { class: "file" }, icon("clip"), nameOver(file.name, bar)), remover);
  }
}
