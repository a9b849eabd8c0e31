// Runs one set of flows in each engine.

import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { Desk, PATIENCE } from "../desk.js";
import { Browser, ENGINES } from "./browser.js";
import { Person } from "./person.js";
import { Witness } from "./witness.js";

export const PHONE = 360;
export const DESKTOP = 1280;

/** Calls `define` for each engine, with a function that declares a flow: `flow(name, body, { width })`. */
export function inEachEngine(define) {
  for (const engine of ENGINES) {
    describe(engine.name, () => {
      const browser = new Browser();
      // WebKit's driver waits for ever for a browser that has failed to start.
      before(() => browser.start(engine), { timeout: 2 * PATIENCE });
      after(() => browser.stop());
      define((name, body, { width = DESKTOP } = {}) => {
        const title = `${engine.name}: ${name}`;
        test(title, () => run(browser, title, body, width));
      });
    });
  }
}

/** A flow has a desk of its own. It fails if the page throws or breaks its policy. */
async function run(browser, title, body, width) {
  const { driver } = browser;
  const [desk, person] = [new WatchedDesk(driver), new Person(driver)];
  try {
    await desk.setUp();
    await browser.resize(width);
    await body(desk, person);
    assert.equal(await desk.faults(), "");
  } catch (failure) {
    const shown = await person.text().catch(String);
    console.error(`The page showed:\n${shown}\n\nIt threw:\n${await desk.faults().catch(String)}`);
    throw failure;
  } finally {
    await photograph(driver, title).finally(() => desk.tearDown());
  }
}

/** Keeps a picture of the flow's last screen, if SCREENSHOTS names a folder. */
async function photograph(driver, title) {
  const folder = process.env.SCREENSHOTS;
  if (!folder) return;
  await writeFile(join(folder, `${title.replace(/\W+/g, "-")}.png`), await driver.takeScreenshot(), "base64");
}

class WatchedDesk extends Desk {
  #witness = new Witness();
  #driver;

  constructor(driver) {
    super();
    this.#driver = driver;
  }

  async setUp() {
    await super.setUp();
    await this.#witness.start(this.url);
  }

  async tearDown() {
    this.#witness.stop();
    await super.tearDown();
    // Cookies are shared between ports, so the next desk would get this one's.
    await this.#driver.manage().deleteAllCookies();
    await this.#driver.get("about:blank");
  }

  faults() {
    return this.#witness.faults(this.#driver);
  }

  /** Opens the page without signing in. */
  visit() {
    return this.#driver.get(this.#witness.url);
  }

  /** Signs in with the server's link, on a request if one is named. */
  open(id) {
    const link = this.link.replace(this.url, this.#witness.url);
    return this.#driver.get(id ? `${link}&request=${id}` : link);
  }
}
