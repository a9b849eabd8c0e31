// Takes the place of local.ts in a runtime that has neither files nor child processes.

import { HandraiseError } from "./errors.js";

export function sharedPipe(): never {
  throw new HandraiseError("this runtime can reach only a server: give its URL as `inbox`, and a `token`");
}

export function fileStore(): never {
  throw new HandraiseError("this runtime has no files: give `state` as an object with `load` and `save`");
}
