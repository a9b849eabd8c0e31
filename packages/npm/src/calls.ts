// Turns a method's arguments into a call. The inbox alone judges it.

import { BadCall, refuseUnknown } from "./errors.js";
import { file, OwnFile, Packer } from "./files.js";

/** An option that has more than a label. */
export interface Option {
  label: string;
  description?: string;
  /** Markdown, shown while the option is in focus. */
  preview?: string;
  /** Pictures are shown side by side with those of the other options. */
  attachments?: readonly OwnFile[];
}

interface Filing {
  /** Markdown, shown with the question. */
  context?: string;
  /** Pictures and other files to show with the question. A path is read by this process. */
  attachments?: readonly (string | OwnFile)[];
  /** The same key gives the same request, and so the same answer, across restarts and at any age. */
  key?: string;
  /** Ends the request as `expired` if nobody has answered after so many milliseconds. */
  expireAfter?: number;
  /** Names the run that asks, in the inbox and in webhooks. */
  conversation?: string;
  /** Refuses the call unless the inbox puts it under the rule of this name. */
  rule?: string;
  /** The person who wants this. Under a rule they have no vote on it. */
  requestedBy?: string;
}

export interface Question extends Filing {
  options?: readonly (string | Option)[];
  multiSelect?: boolean;
  /** A label or an index. It is only shown. */
  recommended?: string | number;
  /** A word or two that name the question. */
  header?: string;
  /** False limits the answer to the options. */
  allowText?: boolean;
  /** Masks what the person types. Only this asker gets it, and only once. */
  secret?: boolean;
  /** Checks the answer, and gives it in one form, as in `1500.5` or `2027-03-01`. */
  type?: "text" | "number" | "integer" | "date";
  /** The least number, the earliest date or the fewest characters, by `type`. A date is as in `2027-03-01`. */
  min?: number | string;
  max?: number | string;
  /** Text for the person to edit. */
  initial?: string | number;
  /** Keeps the question from being skipped. */
  required?: boolean;
  /** What the asker goes on with meanwhile. It is for `submit`. */
  assume?: string;
  /** Gives the result also as the text that this harness takes. That is for a model, so a secret goes to a file. */
  dialect?: string;
}

export interface Approval<Input = Record<string, unknown>> extends Filing {
  question?: string;
  /** The name of what would be run. */
  tool?: string;
  /** What that tool would get. Run it with the decision's `input`. */
  input?: Input;
  /** Lets the person change the values of `input`. */
  editable?: boolean;
}

/** A model may have written a whole call, so these are not obeyed inside one. */
const BESIDE_THE_CALL = ["key", "timeout", "signal", "expireAfter", "conversation"] as const;

/** A call as a model sends it. Its key and its waiting are given beside it. */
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
