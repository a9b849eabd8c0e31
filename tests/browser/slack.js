// The fake Slack of the Rust tests, as a second place in which to answer a desk's requests.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { appendFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";

/**
 * Adds Slack and these `people` to a desk's config, and restarts its server. The result calls a
 * method of crates/handraise-notify/examples/fake_slack.rs.
 */
export async function joinSlack(desk, people) {
  const program = join(dirname(process.env.HANDRAISE_BIN), "examples", "fake_slack");
  const fake = spawn(program, { stdio: ["pipe", "pipe", "inherit"] });
  after(() => fake.kill());
  const results = createInterface(fake.stdout)[Symbol.asyncIterator]();
  async function call(...command) {
    fake.stdin.write(`${JSON.stringify(command)}\n`);
    const { value } = await results.next();
    return JSON.parse(value ?? assert.fail(`the fake Slack has failed in ${command[0]}`));
  }
  const { table } = await call("settings");
  await appendFile(join(desk.home, "config.toml"), `\n${table}${people}\n`);
  await desk.stop("SIGKILL");
  await desk.serve();
  return call;
}
