// Takes the place of local.ts in a runtime that has neither files nor child processes.

import { BadCall, HandraiseError } from "./errors.js";

export function sharedPipe(): never {
  throw new HandraiseError("this runtime can reach only a server: give its URL as `inbox`, and a `token`");
}

export function readRegularFile(path: string): never {
  throw new BadCall(`cannot attach ${path}: this runtime has no files, so give \`file(name, bytes)\``);
}

export function fileStore(): never {
  throw new HandraiseError("this runtime has no files: give `state` as an object with `load` and `save`");
}
