import { NoAnswer, NoSecret } from "./errors.js";

export type Status =
  "pending" | "answered" | "remembered" | "defaulted" | "declined" | "withdrawn" | "expired";

/** Who settled a request. */
export interface By {
  kind: "person" | "memory" | "policy" | "agent";
  name: string;
  /** Where a person acted, such as `terminal` or `web`. */
  via?: string | null;
}

/** One person's say on an approval under a rule. */
export interface Vote {
  name: string;
  via: string;
  approved: boolean;
  /** When it was cast, in RFC 3339. */
  at: string;
  note?: string;
}

/** The part of a result that is about one question. */
export interface Answer {
  id: string;
  question: string;
  selected: string[];
  /** The person's own words, or their secret. A secret is in no copy, log or JSON of this object. */
  text: string | null;
  note: string | null;
  skipped: boolean;
  assumption?: "held" | "overturned";
  /** Whether the person gave a secret. */
  secret?: boolean;
  /** Where a `dialect` was named, the private file that holds the secret in place of `text`. */
  file?: string;
}

/** A picture or another file that the person attached. A client's `read` gives its bytes. */
export interface Attachment {
  id: string;
  /** The id of the request that holds it. */
  request: string;
  /** It comes from the person's device, so do not use it as a path. */
  name: string;
  mediaType: string;
  size: number;
  /** A private copy on this machine, which is kept for a day. Over HTTP there is none. */
  path?: string;
}

/** A result as the inbox gives it. */
export interface ResultJson {
  id: string;
  status: Status;
  answers: Answer[];
  answer?: string | null;
  note: string | null;
  attachments?: Omit<Attachment, "request">[];
  by: By | null;
  votes?: Vote[];
  repairs: string[];
  next: string;
  dialect?: string;
  approved?: boolean | null;
  reason?: string | null;
  action?: { tool: string; input: unknown; edited: boolean } | null;
}

/** How a request stands. */
export class Result {
  readonly id: string;
  readonly status: Status;
  /** One for each question, or none. Under `defaulted` a deadline chose them. */
  readonly answers: Answer[];
  /** A note on the whole, or the reason for declining. */
  readonly note: string | null;
  readonly attachments: Attachment[];
  readonly by: By | null;
  /** On an approval under a rule, every vote so far. */
  readonly votes: Vote[];
  /** What happened and what to do now, for a model. */
  readonly next: string;
  /** The result as the text of the dialect that was named. */
  readonly dialect: string | null;
  /** True only if this is an approval, and a person granted it. */
  readonly approved: boolean;
  /** What the person wrote on an approval. */
  readonly reason: string | null;
  /** The input that was approved, with any edits. */
  readonly input: unknown;
  readonly edited: boolean;
  readonly #json: ResultJson;

  constructor(json: ResultJson) {
    this.id = json.id;
    this.status = json.status;
    this.answers = json.answers.map(concealed);
    this.note = json.note;
    this.attachments = (json.attachments ?? []).map((file) => ({ ...file, request: json.id }));
    this.by = json.by;
    this.votes = json.votes ?? [];
    this.next = json.next;
    this.dialect = json.dialect ?? null;
    this.approved = json.approved === true;
    this.reason = json.reason ?? null;
    this.input = json.action?.input ?? null;
    this.edited = json.action?.edited ?? false;
    this.#json = withoutSecrets(json);
  }

  /** Whether a person answered, whatever the answer, or had theirs remembered. */
  get hasAnswer(): boolean {
    return this.status === "answered" || this.status === "remembered";
  }

  /** The chosen label or the person's words. Throws `NoAnswer` unless a person gave them, or `NoSecret`. */
  get value(): string {
    return this.values.join(", ");
  }

  /** Like `value`, for a multiple choice. */
  get values(): string[] {
    if (!this.hasAnswer) throw new NoAnswer(this);
    const [only, ...others] = this.answers;
    if (!only || others.length > 0) {
      throw new TypeError(`request ${this.id} has several questions: read its \`answers\``);
    }
    if (only.secret && only.text === null) {
      const reason = only.file
        ? `is kept from this result, and is in the file ${only.file}`
        : "was collected, and cannot be fetched again: ask with a new key";
      throw new NoSecret(`the secret of ${only.id} ${reason}`);
    }
    return only.text === null ? only.selected : [...only.selected, only.text];
  }

  /** The whole result, as the inbox gave it, but for the text of any secret. */
  toJSON(): ResultJson {
    return this.#json;
  }
}

/** `console.log` calls no getter, and `JSON.stringify` skips what is not enumerable. */
function concealed(answer: Answer): Answer {
  const { text, ...others } = answer;
  return answer.secret ? (Object.defineProperty(others, "text", { get: () => text }) as Answer) : answer;
}

function withoutSecrets(json: ResultJson): ResultJson {
  if (!json.answers.some(({ secret }) => secret)) return json;
  const answers = json.answers.map((answer) => (answer.secret ? { ...answer, text: null } : answer));
  return { ...json, answers, ...("answer" in json && { answer: null }) };
}

/** For a result of which the framework takes only a verdict. */
export function warnOfFiles({ id, attachments }: Result): void {
  if (attachments.length === 0) return;
  const names = attachments.map(({ path, name }) => JSON.stringify(path ?? name)).join(", ");
  console.warn(`handraise: the framework has no place for the files attached to request ${id}: ${names}`);
}

/** The result of an approval. Test `approved`, since any object is truthy. */
export type Decision<Input = Record<string, unknown>> = Result &
  ({ readonly approved: true; readonly input: Input } | { readonly approved: false; readonly input: null });
