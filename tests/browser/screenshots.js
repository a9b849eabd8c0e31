// Takes the README's pictures from the real binary. `scripts/screenshots` runs it.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { eventually, read, scenario, sees } from "./harness.js";
import { AHEAD, APPROVAL, MIGRATION, PUSH, SESSIONS } from "./samples.js";

const picture = (name) => fileURLToPath(new URL(`../../docs/images/${name}.png`, import.meta.url));
const xterm = (file) => fileURLToPath(import.meta.resolve(`@xterm/xterm/${file}`));

/** Asks and goes on waiting, as an agent does. */
async function waiting(desk, call, agent, project, branch = "main") {
  const id = await desk.ask(call, { agent, project, branch });
  desk.result(id, agent).catch(() => {});
  await eventually("it waits", async () => (await desk.record(id)).waiting);
  return id;
}

scenario("page", async (desk, page) => {
  const id = await waiting(desk, APPROVAL, "ci", "infra");
  await waiting(desk, SESSIONS, "claude-code", "shop", "fix-logins");
  await waiting(desk, MIGRATION, "codex", "billing");
  await desk.ask(AHEAD, { agent: "gemini", project: "cli", branch: "flags" });
  await page.setViewportSize({ width: 1200, height: 710 });
  await desk.open(id);
  await read();
  await page.screenshot({ path: picture("page") });
});

scenario("phone", async (desk) => {
  await desk.run("away");
  const id = await waiting(desk, PUSH, "claude-code", "shop");
  const phone = await desk.device({ width: 400, height: 790 }, id);
  await read();
  const screens = [await phone.screenshot()];
  await phone.getByRole("button", { name: "Allow", exact: true }).click();
  await sees(phone, "Collected by the agent");
  await phone.evaluate(() => scrollTo(0, 0));
  screens.push(await phone.screenshot());

  const frame = "width: 400px; margin: 10px; border: 8px solid #38383f; border-radius: 32px";
  const frames = screens.map(
    (it) => `<img style="${frame}" src="data:image/png;base64,${it.toString("base64")}">`,
  );
  await desk.page.setContent(`<main style="display: inline-flex">${frames.join("")}</main>`);
  await desk.page.locator("main").screenshot({ path: picture("phone"), omitBackground: true });
});

scenario("terminal", async (desk, page) => {
  const context = "Checkout writes `total` in cents, but the nightly import writes **dollars**.";
  await waiting(desk, { ...MIGRATION, context }, "claude-code", "billing", "totals");
  await waiting(desk, PUSH, "codex", "shop");
  await waiting(desk, SESSIONS, "opencode", "login");

  const [cols, rows] = [128, 17];
  await page.setContent('<main style="display: inline-block; padding: 12px; background: #1e1f22"></main>');
  await page.addStyleTag({ path: xterm("css/xterm.css") });
  await page.addScriptTag({ path: xterm("lib/xterm.js") });
  const line = `stty cols ${cols} rows ${rows}; exec "${process.env.HANDRAISE_BIN}"`;
  const env = { ...desk.env, PATH: process.env.PATH, TERM: "xterm-256color" };
  const inbox = spawn("script", ["--quiet", "--command", line, "/dev/null"], { env });
  await page.exposeFunction("type", (keys) => void inbox.stdin.write(keys));
  await page.evaluate(
    (size) => {
      const theme = { background: "#1e1f22", red: "#f47983", green: "#98c990", magenta: "#c9a6e0" };
      globalThis.terminal = new Terminal({ ...size, theme, fontFamily: "DejaVu Sans Mono" });
      terminal.open(document.querySelector("main"));
      terminal.onData(type);
    },
    { cols, rows },
  );
  inbox.stdout.on("data", (bytes) => page.evaluate((it) => terminal.write(new Uint8Array(it)), [...bytes]));
  await sees(page, "Pending 3");
  await read();
  inbox.stdin.write("\r");
  await sees(page, "own words");
  await read();
  await page.locator("main").screenshot({ path: picture("terminal") });
  inbox.stdout.removeAllListeners("data");
  inbox.stdin.write("\x03");
  await once(inbox, "exit");
});
