// Turns a method's arguments into a call. The inbox alone judges it.

import { BadCall, refuseUnknown } from "./errors.js";
import { file, OwnFile, Packer } from "./files.js";

/** An option that has more than a label, such as `{ label: "SQLite", description: "One file" }`. */
export interface Option {
  /** The text that the person chooses, and that the answer holds. */
  label: string;
  /** A line that explains the option. */
  description?: string;
  /** Markdown that is shown while the option is in focus. */
  preview?: string;
  /** The option's files. Its pictures are shown side by side with those of the other options. */
  attachments?: readonly OwnFile[];
}

/** The options that both questions and approvals take. All are optional. */
interface Filing {
  /** Markdown that is shown with the question. */
  context?: string;
  /** Pictures and other files to show with the question. Your process reads a path, wherever it is. */
  attachments?: readonly (string | OwnFile)[];
  /**
   * A name for this one decision, such as a job's id. The same agent and project with the same key get the
   * same request, and so the same answer, across restarts and at any age. A different call under that key
   * throws `KeyReused`.
   */
  key?: string;
  /** Ends the request as `expired` if nobody has answered after this many milliseconds. */
  expireAfter?: number;
  /** Names the run that asks, in the inbox and in webhooks. */
  conversation?: string;
  /** Refuses the call unless the inbox puts it under the rule of this name. See `docs/reference/rules.md`. */
  rule?: string;
  /** The person who wants this done. Under a rule, they have no vote on it. */
  requestedBy?: string;
}

/** The options of `ask` and `submit`, which also take those of `Filing`. All are optional. */
export interface Question extends Filing {
  /** The options to choose from. Without any, the person types an answer. */
  options?: readonly (string | Option)[];
  /** Lets the person choose several options, which you read from the result's `values`. */
  multiSelect?: boolean;
  /** The label or the index of the option to show as your suggestion. */
  recommended?: string | number;
  /** A word or two that name the question. */
  header?: string;
  /** Set this to false to limit the answer to the options. By default, the person may write their own. */
  allowText?: boolean;
  /**
   * Masks what the person types, and makes `type` and `initial` have no effect. The secret is in the result's
   * `value` and its answer's `text`, but in no `console.log` or JSON of the result. It is handed over once,
   * so after a second `wait`, or a repeat with the same key, `value` throws `NoSecret`.
   *
   * Over HTTP a lost reply does not lose the secret, since the client has the server wipe it only after it
   * has arrived. If that last step fails, you get the result and a warning, and the server still holds the
   * secret.
   */
  secret?: boolean;
  /** Checks the answer. It still comes as text, but always in one form, such as `1500.5` or `2027-03-01`. */
  type?: "text" | "number" | "integer" | "date";
  /**
   * The least number, the earliest date or the fewest characters, depending on `type`. Write a date as
   * `2027-03-01`.
   */
  min?: number | string;
  /** The greatest number, the latest date or the most characters, depending on `type`. */
  max?: number | string;
  /** Text for the person to edit. */
  initial?: string | number;
  /** Keeps the question from being skipped, or from being answered with files alone. */
  required?: boolean;
  /**
   * The label or text that you go on with meanwhile, which the person sees. With it, even `ask` returns at
   * once. The later answer's `assumption` says whether the person agreed.
   */
  assume?: string;
  /**
   * Names the format in which a model gets the result, from `docs/reference/dialects.md`. The result's
   * `dialect` then holds that text. With `native`, give the model the result's JSON instead.
   *
   * With any dialect, a secret goes to a private file, which the answer's `file` names. Over HTTP there is no
   * such file, so asking for a secret with a dialect throws `BadCall`, and nobody is asked.
   */
  dialect?: string;
}

/** The options of `approve` and `submitApproval`, which also take those of `Filing`. */
export interface Approval<Input = Record<string, unknown>> extends Filing {
  /** What the person is asked, such as "Refund this order?". It is optional if you give a `tool`. */
  question?: string;
  /** The name of what would be run. */
  tool?: string;
  /** The input that the tool would get. It needs a `tool`. */
  input?: Input;
  /** Lets the person change the values of `input`, which by default they cannot. */
  editable?: boolean;
}

/** A model may have written a whole call, so these are not obeyed inside one. */
const BESIDE_THE_CALL = ["key", "timeout", "signal", "expireAfter", "conversation"] as const;

/** A call as a model sends it, such as `{ questions: […] }`. Give its key and its timeout beside it. */
export type WholeCall = object & {
  // biome-ignore lint/suspicious/noExplicitAny: With `unknown`, no interface would fit.
  [field: string]: any;
} & { [Name in (typeof BESIDE_THE_CALL)[number]]?: never };

export interface Call {
  body: object;
  key?: string;
  parameters: Record<string, string | number | boolean | undefined>;
  repairs: "never" | "ifRefused" | "always";
}

export function question(asked: string | object, details: Question = {}): Call {
  const { options, multiSelect, recommended, header, allowText, assume, context, ...others } = details;
  const { secret, type, min, max, initial, required, attachments, dialect, ...filing } = others;
  if (options && !Array.isArray(options)) throw new BadCall("`options` must be an array of labels");
  const fields = {
    options: options?.map((option) => (typeof option === "object" ? option : { label: option })),
    ...{ multiSelect, recommended, header, allowText, secret, required, assume, context },
    input: inputOf({ type, min, max, initial }),
    attachments: filesOf(attachments),
    wait: assume === undefined ? undefined : false,
  };
  const given = Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));
  if (typeof asked !== "object") {
    // A program means its labels as they stand, where a model's "1. " is numbering.
    return filed({ question: asked, ...given }, "ifRefused", filing, { dialect });
  }
  const body = { ...asked, ...given };
  for (const name of BESIDE_THE_CALL.filter((name) => name in body)) {
    console.warn(`handraise: \`${name}\` has no effect inside the call: give it in the second argument`);
  }
  return filed(body, "always", filing, { dialect });
}

export function approval(details: Approval<unknown>): Call {
  const { question, tool, input, editable, context, attachments, ...filing } = details;
  if (tool === undefined && (input !== undefined || editable)) {
    throw new BadCall("`input` and `editable` need a `tool`: name what would be run");
  }
  if (tool === undefined && question === undefined) {
    throw new BadCall("say what is to be approved: give a `question`, a `tool` or both");
  }
  const action = tool === undefined ? undefined : { tool, input: input ?? {}, editable };
  const body = { kind: "approval", question, context, action, attachments: filesOf(attachments) };
  // A repair would be a guess at what to run.
  return filed(body, "never", filing, { needs: body.attachments ? "richer" : "approvals" });
}

function inputOf({ type, min, max, initial }: Question): object | undefined {
  return (type ?? min ?? max ?? initial) == null
    ? undefined
    : { type, min, max, initial: initial?.toString() };
}

function filesOf(attachments: Filing["attachments"]): OwnFile[] | undefined {
  if (attachments && !Array.isArray(attachments)) throw new BadCall("`attachments` must be an array");
  return attachments?.length ? attachments.map((it) => (typeof it === "string" ? file(it) : it)) : undefined;
}

// The inbox knows a secret by any of these marks, however it is spelt, and also in JSON inside a string.
const SECRET_FLAG = /((is)?(secret|sensitive|password)|masked|writeonly):(true|yes|1)/;
const SECRET_TYPE = /([a-z]*type|kind|format|input):\[?(null,)?(password|secret)/;
const SECRET = new RegExp(`[{,](${SECRET_FLAG.source}|${SECRET_TYPE.source})[,}\\]]`, "i");
const FILES_AND_SPELLING = /\\+[nrt]|"data":"[^"]*"|[\s\\"'_/-]/g;

export function mayAskSecret(call: Call): boolean {
  const isApproval = "kind" in call.body && call.body.kind === "approval";
  return !isApproval && SECRET.test(encode(call).replace(FILES_AND_SPELLING, ""));
}

/** A server that is too old for these fields would ignore them, and show a secret in clear. */
export function needsOf(call: Call): string | undefined {
  const isRicher = mayAskSecret(call) || /"required":true|"(input|attachments)":[[{]/.test(encode(call));
  return isRicher ? "richer" : undefined;
}

function filed(body: object, repairs: Call["repairs"], filing: Filing, parameters: Call["parameters"]): Call {
  const { key, expireAfter, conversation, rule, requestedBy, ...unknown } = filing;
  refuseUnknown(unknown);
  if (key != null && !String(key).trim()) {
    throw new BadCall("the key is blank: give one that names this question, or leave it out");
  }
  const demands = Object.entries({ rule, requestedBy }).filter(([, name]) => name != null);
  // The inbox reads a blank as absent, but here it is most likely a variable that was not set.
  for (const [field, name] of demands) {
    if (!String(name).trim()) throw new BadCall(`\`${field}\` is blank: give a name, or leave it out`);
  }
  const whole: Record<string, unknown> = { ...body, ...Object.fromEntries(demands) };
  const needs = whole.rule || whole.requestedBy ? { needs: "rules" } : {};
  const seconds = expireAfter && expireAfter / 1000;
  return {
    body: whole,
    key: key?.toString(),
    parameters: { ...parameters, ...needs, expireAfter: seconds, conversation },
    repairs,
  };
}

/** A call that is sent again must be the same, though its files may have changed on the disk. */
const encoded = new WeakMap<object, string>();

export function encode({ body }: Call): string {
  const packer = new Packer();
  // `JSON.stringify` would turn these into `null` or `{}`, and the person would not see what is meant.
  const whole = (name: string, value: unknown): unknown => {
    if (value instanceof OwnFile) return packer.pack(value);
    if (value instanceof Blob) throw new TypeError(`\`${name}\` is a Blob: give \`file(name, bytes)\``);
    const isLost =
      typeof value === "number" ? !Number.isFinite(value) : value instanceof Map || value instanceof Set;
    if (isLost) throw new TypeError(`\`${name}\` is ${value}`);
    return value;
  };
  try {
    const json = encoded.get(body) ?? JSON.stringify(body, whole);
    encoded.set(body, json);
    return json;
  } catch (error) {
    if (error instanceof BadCall) throw error;
    throw new BadCall(`the call cannot be written as JSON: ${(error as Error).message}`);
  }
}

/** A key travels in an HTTP header, which has no control characters and loses spaces at its ends. */
export async function fitForHeader(key: string): Promise<string> {
  return /[^ -~\x80-\uffff]|^ | $/.test(key) ? sha256(key) : key;
}

export async function sha256(text: string): Promise<string> {
  const hash = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text));
  return Array.from(new Uint8Array(hash), (byte) => byte.toString(16).padStart(2, "0")).join("");
}
