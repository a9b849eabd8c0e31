// All that needs Node. Other runtimes get no-local.ts in its place.

import { readFileSync, statSync } from "node:fs";
import { mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname } from "node:path";
import { BadCall } from "./errors.js";
import { Pipe } from "./pipe.js";
import type { Store } from "./runs.js";
import type { Transport } from "./transport.js";

const pipes = new Map<string, Pipe>();

/** Clients with the same settings share one process, however many are made. */
export function sharedPipe(given: Record<string, string | undefined>): Transport {
  const environment = { ...given, HANDRAISE_HOME: given.HANDRAISE_HOME && expanded(given.HANDRAISE_HOME) };
  const settings = JSON.stringify([process.cwd(), environment]);
  const pipe = pipes.get(settings) ?? new Pipe(process.cwd(), environment);
  pipes.set(settings, pipe);
  return pipe.send;
}

export function fileStore(given: string): Store {
  const path = expanded(given);
  return {
    load: () =>
      readFile(path, "utf8").catch((error) => (error.code === "ENOENT" ? null : Promise.reject(error))),
    async save(text) {
      if (text === null) return rm(path, { force: true });
      const temporary = `${path}.${crypto.randomUUID()}`;
      await mkdir(dirname(path), { recursive: true });
      await writeFile(temporary, text, { mode: 0o600, flush: true });
      await rename(temporary, path);
    },
  };
}

/** `checkSize` can refuse the file before it is read. */
export function readRegularFile(path: string, checkSize: (size: number) => void): Uint8Array {
  try {
    const found = statSync(expanded(path));
    // Opening a named pipe would wait for a writer, and a device may never end.
    if (!found.isFile()) throw new Error("it is not a regular file");
    checkSize(found.size);
    return readFileSync(expanded(path));
  } catch (error) {
    throw error instanceof BadCall
      ? error
      : new BadCall(`cannot attach ${path}: ${(error as Error).message}`);
  }
}

/** No shell stands between a program and this library to do it. */
function expanded(path: string): string {
  return path.replace(/^~(?=$|[/\\])/, homedir);
}
