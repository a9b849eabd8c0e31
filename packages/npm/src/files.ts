// The files that a program attaches to a call.

import { readRegularFile } from "#local";
import { BadCall } from "./errors.js";
import { toBase64 } from "./transport.js";

// The inbox has these limits too. They are here so that a file past them is never read or sent.
const FILE_BYTES = 10 << 20;
const FILES_BYTES = 25 << 20;

/**
 * A file to attach, which `file` makes. No JSON can hold one, so a call that a model wrote cannot make your
 * process read a path.
 */
export class OwnFile {
  readonly #data?: Uint8Array;

  constructor(
    readonly name: string,
    data?: Uint8Array | ArrayBuffer,
    readonly mediaType?: string,
  ) {
    this.#data = data instanceof ArrayBuffer ? new Uint8Array(data) : data;
    if (data !== undefined && !(this.#data instanceof Uint8Array)) {
      throw new BadCall(`cannot attach ${name}: give its bytes as a Uint8Array or an ArrayBuffer`);
    }
  }

  /** Gives the file's bytes, which it reads from the path unless they were given. */
  bytes(): Uint8Array {
    const checkSize = (size: number) => {
      if (size <= FILE_BYTES) return;
      throw new BadCall(
        `cannot attach ${this.name}: a file may have ${FILE_BYTES >> 20} MiB, and it has ${size} bytes`,
      );
    };
    const bytes = this.#data ?? readRegularFile(this.name, checkSize);
    checkSize(bytes.length);
    return bytes;
  }
}

/**
 * Makes a file to attach to a question or to an option.
 *
 * ```ts
 * const dark = { label: "Dark", attachments: [file("dark.png")] }; // is read from this path
 * const light = { label: "Light", attachments: [file("light.png", data)] }; // has these bytes
 * const result = await client.ask("Which theme?", { options: [dark, light], attachments: ["brief.pdf"] });
 * ```
 *
 * A file may have 10 MiB, and a call may have 20 files and 25 MiB in all. Pictures need no `mediaType`,
 * since they are known by their content.
 *
 * Your process reads such a file wherever it is. A path that is plain text inside a whole call or an option
 * could be a model's, so it must be in the working folder or the temporary folder, and over HTTP it is
 * refused.
 */
export function file(name: string, data?: Uint8Array | ArrayBuffer, mediaType?: string): OwnFile {
  return new OwnFile(name, data, mediaType);
}

/** Turns the files of one call into JSON. */
export class Packer {
  #total = 0;

  pack(file: OwnFile): object {
    const bytes = file.bytes();
    this.#total += bytes.length;
    if (this.#total > FILES_BYTES) {
      throw new BadCall(
        `cannot attach ${file.name}: the files of one call may have ${FILES_BYTES >> 20} MiB together`,
      );
    }
    return { name: file.name.split(/[/\\]/).at(-1), mediaType: file.mediaType, data: toBase64(bytes) };
  }
}
