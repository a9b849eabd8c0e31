#!/usr/bin/env node
// Runs this package's binary, and stands in for it: with its streams, its signals and its end.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { ownBinary } from "../dist/binary.js";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"];

try {
  const [code, signal] = await run();
  if (signal) {
    process.removeAllListeners(signal);
    process.kill(process.pid, signal);
  }
  // Node outlives a few signals, such as SIGPIPE.
  process.exitCode = code ?? 128 + constants.signals[signal];
} catch (error) {
  console.error(`error: cannot start handraise: ${error.message}`);
  process.exitCode = 1;
}

function run() {
  // Windows gives Ctrl-C to the binary too, and `kill` would end it there before it had withdrawn its request.
  if (process.platform === "win32") process.on("SIGINT", () => {});
  else for (const signal of SIGNALS) process.on(signal, () => binary.kill(signal));

  const binary = spawn(ownBinary(), process.argv.slice(2), { stdio: "inherit" });
  return once(binary, "exit");
}
