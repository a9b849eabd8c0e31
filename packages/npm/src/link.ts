// Finds the inbox as the command does.

import { sharedPipe } from "#local";
import type { Call } from "./calls.js";
import { refuseUnknown } from "./errors.js";
import { http } from "./http.js";
import type { Message, Reply, Transport } from "./transport.js";

export interface Settings {
  /** A server's URL or a PostgreSQL URL, in place of `HANDRAISE_INBOX`. */
  inbox?: string;
  /** A server's token, in place of `HANDRAISE_TOKEN`. */
  token?: string;
  /** The folder of the config and the local inbox, in place of `HANDRAISE_HOME`. */
  home?: string;
  /** The name that people see. A server shows the token's name instead. */
  agent?: string;
  /** Keys and remembered answers hold within one project. */
  project?: string;
}

/** One agent's way to one inbox. */
export class Link {
  /** Takes the place of every inbox while a `FakeInbox` is open. */
  static fake?: Transport;

  readonly project?: string;
  readonly #agent: string;
  readonly #transport: Transport;
  readonly #isHttp: boolean;

  constructor({ inbox, token, home, agent = "node", project, ...unknown }: Settings) {
    refuseUnknown(unknown);
    this.#agent = agent;
    this.project = project;
    const environment = { ...globalThis.process?.env };
    const given = { HANDRAISE_INBOX: inbox, HANDRAISE_TOKEN: token, HANDRAISE_HOME: home };
    for (const [name, value] of Object.entries(given)) if (value !== undefined) environment[name] = value;
    const [url = "", secret = ""] = [
      environment.HANDRAISE_INBOX?.trim(),
      environment.HANDRAISE_TOKEN?.trim(),
    ];
    this.#isHttp = secret !== "" && /^https?:\/\//i.test(url);
    this.#transport = this.#isHttp ? http(url, secret) : sharedPipe(environment);
  }

  get canLoseReplies(): boolean {
    return this.#isHttp && !Link.fake;
  }

  send(message: Message, signal: AbortSignal): Promise<Reply> {
    return (Link.fake ?? this.#transport)(message, signal);
  }

  message(method: Message["method"], route: string, parameters: Call["parameters"] = {}): Message {
    const query = new URLSearchParams();
    for (const [name, value] of Object.entries(parameters)) if (value != null) query.set(name, String(value));
    return { agent: this.#agent, method, path: `/v1/requests${route}?${query}` };
  }
}
