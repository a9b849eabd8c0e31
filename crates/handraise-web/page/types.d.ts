// The JSON that the page reads and writes. /openapi.json is the reference.

export type Status =
  "pending" | "answered" | "remembered" | "defaulted" | "declined" | "withdrawn" | "expired";

export type Kind = "question" | "approval" | "turn";

export type Presence = "waiting" | "recent" | "stopped" | "ahead" | "gone";

export interface Attachment {
  id: string;
  name: string;
  mediaType: string;
  size: number;
}

export interface Picture extends Attachment {
  url: string;
  /** The label of the option to which it belongs. */
  label: string | undefined;
}

export interface FileLimits {
  fileBytes: number;
  filesBytes: number;
  files: number;
}

export interface Input {
  type: "text" | "number" | "integer" | "date";
  min?: number | string;
  max?: number | string;
  initial?: string;
}

export interface Choice {
  label: string;
  description?: string;
  preview?: string;
  grants?: boolean;
  attachments?: Attachment[];
}

export interface Question {
  id: string;
  header?: string;
  question: string;
  options: Choice[];
  multiSelect: boolean;
  recommended?: number;
  allowText: boolean;
  placeholder?: string;
  assume?: string;
  input?: Input;
  required?: boolean;
  secret?: boolean;
}

export interface QuestionAnswer {
  id: string;
  selected: string[];
  text: string | null;
  note: string | null;
  skippedText?: string | undefined;
  /** In a result, whether a secret was given. */
  secret?: boolean;
  assumption?: "held" | "overturned";
}

export interface Answer {
  answers: QuestionAnswer[];
  note: string | null;
  remember?: boolean;
  edits?: Record<string, string>;
  attachments?: Attachment[];
}

export interface DraftSave {
  seen: Answer;
  draft: Answer;
  save: { writer: string; number: number };
}

export interface UnsavedDraft {
  seen: Answer;
  unconfirmed: DraftSave | null;
  answer: Answer;
}

export interface ActionLine {
  kind: "heading" | "command" | "added" | "removed" | "kept" | "json" | "warning";
  text: string;
}

export interface EditableValue {
  key: string;
  text: string;
  isJson: boolean;
}

export interface By {
  kind: "person" | "memory" | "policy" | "agent";
  name: string;
  via: string | null;
  at?: string;
}

export interface Vote {
  name: string;
  approved: boolean;
  selected?: string[];
  note?: string | null;
}

export interface Result extends Answer {
  id: string;
  status: Status;
  by: By | null;
  action?: { edited: boolean } | null;
  votes?: Vote[];
}

export interface Asker {
  agent: string;
  project: string;
  machine?: string | null;
  folder?: string | null;
  branch?: string | null;
}

/** What a record and its summary share. */
export interface Standing {
  id: string;
  status: Status;
  by: By | null;
  approved?: boolean | null;
  asker: Asker;
  presence: Presence;
  collected: boolean;
  askedAt: string;
  settledAt: string | null;
  expiresAt: string | null;
  rule?: { people: string[]; escalation?: { at: string } } | null;
}

export interface RequestRecord extends Result, Standing {
  request: {
    kind: Kind;
    context?: string;
    questions: Question[];
    attachments?: Attachment[];
    requestedBy?: string;
  };
  call: unknown;
  supersededBy?: Result | null;
  onDeadline?: "expire" | "recommended";
}

export interface Summary extends Standing {
  kind: Kind;
  title: string;
  questions: number;
  outcome: string;
  remember: boolean;
  superseded: boolean;
  quietUntil: string | null;
  tally?: string;
}

export interface SummaryPage {
  requests: Summary[];
  nextCursor: string | null;
  pending: number;
  now: string;
}

export interface View {
  record: RequestRecord;
  /** Under a rule, who has voted and who is still needed. */
  tally: string | null;
  /** Why its rule does not let this person answer now. */
  refusal: string | null;
  html: { context: string | null; previews: (string | null)[][] };
  action: { proposed: ActionLine[]; edited: ActionLine[] | null; editable: EditableValue[] } | null;
  /** For each question, its catch-all option. */
  others: (number | null)[];
  /** For each question, the options that "all" chooses. */
  all: number[][];
  /** For each question, what its own words must be. */
  hints: (string | null)[];
  limits: FileLimits;
  /** The request whose answer was reused. */
  original?: { id: string; remember: boolean } | null;
  draft: Answer | null;
  now: string;
}

/** A question, with what the server has worked out for showing it. */
export interface ShownQuestion {
  requestId: string;
  question: Question;
  previews: (string | null)[];
  /** The label of its catch-all option. */
  other: string | undefined;
  all: number[];
  hint: string | null | undefined;
}

export type Facets = Record<
  "agent" | "project" | "machine" | "presence" | "status",
  { value: string; count: number }[]
>;

export interface Place {
  tab: "inbox" | "history";
  request: string | null;
  filter?: Filter;
  /** How many pages of the list are shown. */
  pages?: number;
}

export type Filter = Partial<
  Record<"search" | "state" | "project" | "machine" | "agent" | "mine" | "order", string>
>;

export interface DialogAction {
  label: string;
  tone: string;
  /** The dialog stays open, and says why, if it fails. */
  run: (stop: AbortSignal) => Promise<unknown>;
  /** Whether `run` heeds its signal. If not, the dialog offers no way out while it runs. */
  canStop?: boolean;
  /** A field in which Enter presses the button. */
  input?: HTMLInputElement;
  closeLabel?: string;
}

export type Child = Node | string | false | null | undefined;

interface TrustedTypes {
  createPolicy<Rules>(name: string, rules: Rules): Rules;
}

declare global {
  var trustedTypes: TrustedTypes | undefined;
}
