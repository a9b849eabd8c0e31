/**
 * Ask a person, and really pause until they answer. The library has no dependencies, and is an ES module for
 * Node 20 or later.
 *
 * ```ts
 * import { Handraise } from "handraise";
 *
 * const result = await new Handraise().ask("Which database?", { options: ["Postgres", "SQLite"], key: "db" });
 * console.log(result.value);
 * ```
 *
 * The program waits until a person answers, with `handraise` in another terminal or anywhere else. For a
 * first tour, read `docs/guides/your-own-agent.md`.
 *
 * @module
 */

export type { Approval, Option, Question, WholeCall } from "./calls.js";
export { Handraise, type Waiting } from "./client.js";
export {
  BadCall,
  HandraiseError,
  KeyReused,
  NoAnswer,
  NoSecret,
  NotFound,
  NotPaused,
  Paused,
  Unauthorized,
  Unavailable,
} from "./errors.js";
export { file, type OwnFile } from "./files.js";
export type { Settings } from "./link.js";
export type { Answer, Attachment, By, Decision, Result, ResultJson, Status, Vote } from "./results.js";
export type { Store } from "./runs.js";
