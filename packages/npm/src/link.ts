// Finds the inbox as the command does.

import { sharedPipe } from "#local";
import type { Call } from "./calls.js";
import { refuseUnknown } from "./errors.js";
import { http } from "./http.js";
import type { Message, Reply, Transport } from "./transport.js";

/** Says which inbox a client asks, and under what name. */
export interface Settings {
  /**
   * A server's URL or a `postgres://` URL. The default is `HANDRAISE_INBOX`, then the config's `inbox`, and
   * then the local inbox.
   */
  inbox?: string;
  /** The token for that server. The default is `HANDRAISE_TOKEN`, and then the config's. */
  token?: string;
  /** The folder of the config and the local inbox. The default is `HANDRAISE_HOME`, and then `~/.handraise`. */
  home?: string;
  /** The name that people see, which is `node` by default. A server shows the token's name instead. */
  agent?: string;
  /**
   * The project within which keys and remembered answers hold. The default is that of the working folder, and
   * over HTTP there is none. Name one if your program may restart in another folder, or else the person is
   * asked again.
   */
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
