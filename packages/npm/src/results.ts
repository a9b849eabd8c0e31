import { NoAnswer, NoSecret } from "./errors.js";

/** How a request stands. `docs/reference/calls.md` says what each status means. */
export type Status =
  "pending" | "answered" | "remembered" | "defaulted" | "declined" | "withdrawn" | "expired";

/** Who or what ended a request. */
export interface By {
  /** Whether it was a person, a remembered answer, a policy such as a deadline, or the agent that asked. */
  kind: "person" | "memory" | "policy" | "agent";
  /** Their name. */
  name: string;
  /** Where a person acted, such as `terminal` or `web`. */
  via?: string | null;
}

/** One person's vote on an approval that is under a rule. */
export interface Vote {
  /** Who voted. */
  name: string;
  /** Where they voted, such as `terminal` or `web`. */
  via: string;
  /** Whether they allowed it. */
  approved: boolean;
  /** When it was cast, in RFC 3339. */
  at: string;
  /** What they wrote with their vote. */
  note?: string;
}

/** The part of a result that is about one question. */
export interface Answer {
  /** The question's id. */
  id: string;
  /** The question's text. */
  question: string;
  /** The labels of the chosen options. */
  selected: string[];
  /** The person's own words, or their secret. A secret is in no copy, log or JSON of this object. */
  text: string | null;
  /** The person's note on this answer. */
  note: string | null;
  /** Whether the person skipped the question. */
  skipped: boolean;
  /** If you gave `assume`, this says whether the answer agrees with it. */
  assumption?: "held" | "overturned";
  /** Whether the person gave a secret. */
  secret?: boolean;
  /** If you named a `dialect`, this is the private file that holds the secret in place of `text`. */
  file?: string;
}

/** A picture or another file that the person attached. A client's `read` gives its bytes. */
export interface Attachment {
  /** The file's id within its request. */
  id: string;
  /** The id of the request that holds it. */
  request: string;
  /** The file's name. It comes from the person's device, so do not use it as a path. */
  name: string;
  /** The kind of file, such as `image/png`. */
  mediaType: string;
  /** Its size in bytes. */
  size: number;
  /** A private copy on this machine, which is kept for a day. Over HTTP there is none. */
  path?: string;
}

/** A result as the inbox gives it. `docs/reference/json.md` explains its fields. */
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

/** What the asker gets back: a status, any answers, and who gave them. */
export class Result {
  /** The request's id, which `wait` and `withdraw` take. */
  readonly id: string;
  /** Whether the request is still pending, or how it ended. */
  readonly status: Status;
  /** One answer for each question, or none at all. If the status is `defaulted`, a deadline chose them. */
  readonly answers: Answer[];
  /** The person's note on the whole request, or their reason for declining. */
  readonly note: string | null;
  /** The files that the person attached. */
  readonly attachments: Attachment[];
  /** Who ended the request, once it has ended. */
  readonly by: By | null;
  /** Every vote so far, if this is an approval under a rule. */
  readonly votes: Vote[];
  /** A text for a model, which says what happened and what to do now. */
  readonly next: string;
  /** The result in the format of the `dialect` that you named. */
  readonly dialect: string | null;
  /** True only if this is an approval, and a person granted it. */
  readonly approved: boolean;
  /** What the person wrote on an approval. */
  readonly reason: string | null;
  /** The input that was approved, with any edits. It is null unless the request was approved. */
  readonly input: unknown;
  /** Whether the person changed that input. */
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

  /** Whether the status is `answered` or `remembered`, whatever the answer was. */
  get hasAnswer(): boolean {
    return this.status === "answered" || this.status === "remembered";
  }

  /**
   * The answer to the only question, which is the chosen label or the person's own words.
   *
   * It throws `NoAnswer` unless the status is `answered` or `remembered`, and `NoSecret` for a secret that is
   * not here. It is empty if the person answered with files alone. With several questions it throws a
   * `TypeError`, so read `answers`.
   */
  get value(): string {
    return this.values.join(", ");
  }

  /** The same as `value`, but as a list, for a question with `multiSelect`. */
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

  /** Gives the whole result as in `docs/reference/json.md`, but without the text of any secret. */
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

/**
 * The result of an approval. It has all that a `Result` has. Always test `approved`, since any object is
 * truthy.
 */
export type Decision<Input = Record<string, unknown>> = Result &
  ({ readonly approved: true; readonly input: Input } | { readonly approved: false; readonly input: null });
