// Usage: pick_and_paste.js LINK LABEL
// A person opens a request, picks an option, pastes a screenshot and sends. It prints the size of
// each picture that they saw.

import { createRequire } from "node:module";
import { setTimeout as sleep } from "node:timers/promises";

// Only `require` looks in NODE_PATH, where the suite's packages are.
const { chromium } = createRequire(import.meta.url)("playwright-core");
const [link, label] = process.argv.slice(2);

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
const page = await browser.newPage({ permissions: ["clipboard-read", "clipboard-write"] });
page.setDefaultTimeout(60_000);
await page.goto(link);
const option = page.getByRole("radio", { name: label });
await option.waitFor();
for (const picture of await page.locator("article img").all()) {
  console.log(
    await picture.evaluate((it) => it.decode().then(() => `${it.naturalWidth}x${it.naturalHeight}`)),
  );
}
await option.check();

const screenshot = await page.screenshot({ clip: { x: 0, y: 0, width: 400, height: 250 } });
await page.evaluate((bytes) => {
  const picture = new Blob([new Uint8Array(bytes)], { type: "image/png" });
  return navigator.clipboard.write([new ClipboardItem({ "image/png": picture })]);
}, Array.from(screenshot));
await Promise.all([page.waitForResponse(/\/attachments\?/), page.keyboard.press("Control+V")]);

// The page sends nothing in its first moments, which a person spends reading.
await sleep(1500);
await Promise.all([page.waitForResponse(/\/answer$/), page.getByRole("button", { name: /^Send/ }).click()]);
await browser.close();
