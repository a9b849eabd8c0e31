// The way to any inbox but a server's: through the binary that came with this package.

import { type ChildProcessByStdio, spawn } from "node:child_process";
import type { Socket } from "node:net";
import { binaryPath } from "./binary.js";
import { type Message, NO_REPLY, type Problem, type Reply } from "./transport.js";

/** Carries any number of messages to one `handraise pipe`, which ends when it is idle and is started again. */
export class Pipe {
  readonly #folder: string;
  readonly #environment: NodeJS.ProcessEnv;
  readonly #open = new Map<number, (reply: Reply) => void>();
  #child?: ChildProcessByStdio<Socket, Socket, null>;
  #lastId = 0;

  constructor(folder: string, environment: NodeJS.ProcessEnv) {
    this.#folder = folder;
    this.#environment = environment;
  }

  send = (message: Message, signal: AbortSignal): Promise<Reply> =>
    new Promise((resolve) => {
      if (signal.aborted) return resolve(NO_REPLY);
      this.#child ??= this.#start();
      const id = ++this.#lastId;
      const cancel = () => {
        this.#write({ cancel: id });
        settle(NO_REPLY);
      };
      const settle = (reply: Reply) => {
        signal.removeEventListener("abort", cancel);
        this.#open.delete(id);
        this.#keepAliveWhileOpen();
        resolve(reply);
      };
      signal.addEventListener("abort", cancel);
      this.#open.set(id, settle);
      this.#keepAliveWhileOpen();
      this.#write({ id, ...message });
    });

  close(): void {
    this.#child?.stdin.end();
  }

  #write(line: object): void {
    this.#child?.stdin.write(`${JSON.stringify(line)}\n`);
  }

  #keepAliveWhileOpen(): void {
    for (const handle of [this.#child, this.#child?.stdin, this.#child?.stdout]) {
      if (this.#open.size > 0) handle?.ref();
      else handle?.unref();
    }
  }

  #start(): ChildProcessByStdio<Socket, Socket, null> {
    const program = binaryPath();
    const child = spawn(program, ["pipe"], {
      cwd: this.#folder,
      env: this.#environment,
      stdio: ["pipe", "pipe", "inherit"],
      // Ctrl-C must not reach it, since it has to carry a withdrawal that may follow.
      detached: process.platform !== "win32",
      windowsHide: true,
    }) as ChildProcessByStdio<Socket, Socket, null>;

    let failure: Problem | undefined;
    let rest = "";
    // `readline` would also end a line at U+2028, which a person's answer may hold.
    child.stdout.setEncoding("utf8").on("data", (chunk: string) => {
      // Only the new text is searched, since a line that holds a file comes in hundreds of chunks.
      const lines = chunk.split("\n");
      lines[0] = rest + lines[0];
      rest = lines.pop() ?? "";
      for (const line of lines.map((text) => JSON.parse(text))) {
        if (line.id === undefined) failure = line;
        else this.#open.get(line.id)?.(replyOf(line));
      }
    });
    // A write fails when the process has ended, and its end reports that.
    child.stdin.on("error", () => {});
    child.on("error", (error) => {
      failure = { code: "failed", detail: `cannot start ${program}: ${error.message}` };
    });
    child.on("close", (code, signal) => {
      this.#child = undefined;
      failure ??= {
        code: code ? "failed" : "unavailable",
        detail: `\`handraise pipe\` ended with ${code ?? signal}`,
      };
      for (const settle of this.#open.values()) settle(failure);
    });
    return child;
  }
}

function replyOf(line: { body: string } | { data: string }): Reply {
  return "data" in line ? { bytes: new Uint8Array(Buffer.from(line.data, "base64")) } : JSON.parse(line.body);
}
