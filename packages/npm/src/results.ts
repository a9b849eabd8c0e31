import { NoAnswer } from "./errors.js";

export type Status =
  "pending" | "answered" | "remembered" | "defaulted" | "declined" | "withdrawn" | "expired";

/** Who settled a request. */
export interface By {
  kind: "person" | "memory" | "policy" | "agent";
  name: string;
  /** Where a person acted, such as `terminal` or `web`. */
  via?: string | null;
}

/** The part of a result that is about one question. */
export interface Answer {
  id: string;
  question: string;
  selected: string[];
  /** The person's own words. */
  text: string | null;
  note: string | null;
  skipped: boolean;
  assumption?: "held" | "overturned";
}

/** A result as the inbox gives it. */
export interface ResultJson {
  id: string;
  status: Status;
  answers: Answer[];
  note: string | null;
  by: By | null;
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
  readonly by: By | null;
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
    this.answers = json.answers;
    this.note = json.note;
    this.by = json.by;
    this.next = json.next;
    this.dialect = json.dialect ?? null;
    this.approved = json.approved === true;
    this.reason = json.reason ?? null;
    this.input = json.action?.input ?? null;
    this.edited = json.action?.edited ?? false;
    this.#json = json;
  }

  /** Whether a person answered, whatever the answer, or had theirs remembered. */
  get hasAnswer(): boolean {
    return this.status === "answered" || this.status === "remembered";
  }

  /** The chosen label or the person's words. Throws `NoAnswer` unless a person gave them. */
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
    return only.text === null ? only.selected : [...only.selected, only.text];
  }

  /** The whole result, as the inbox gave it. */
  toJSON(): ResultJson {
    return this.#json;
  }
}

/** The result of an approval. Test `approved`, since any object is truthy. */
export type Decision<Input = Record<string, unknown>> = Result &
  ({ readonly approved: true; readonly input: Input } | { readonly approved: false; readonly input: null });
