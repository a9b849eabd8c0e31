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
