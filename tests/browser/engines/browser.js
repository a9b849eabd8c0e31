// Starts a browser under its WebDriver server, in a throwaway home.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { Builder } from "selenium-webdriver";
import { findFreePort } from "selenium-webdriver/net/portprober.js";
import { eventually } from "../desk.js";

/** Each engine's `slimToolbar` is a style sheet in its home, without which no window is as narrow as a phone. */
export const ENGINES = [
  {
    name: "Firefox",
    server: "geckodriver",
    slimToolbar: { path: "profile/chrome/userChrome.css", css: ":root { min-width: 0 !important; }" },
    capabilities: (home) => ({
      browserName: "firefox",
      "moz:firefoxOptions": {
        args: ["--headless", "--profile", join(home, "profile")],
        // The driver itself turns off updates, telemetry and Safe Browsing.
        prefs: {
          "dom.push.connection.enabled": false,
          "network.captive-portal-service.enabled": false,
          "network.connectivity-service.enabled": false,
          "network.dns.disabled": true,
          "toolkit.legacyUserProfileCustomizations.stylesheets": true,
        },
      },
    }),
  },
  {
    name: "WebKit",
    server: "WebKitWebDriver",
    slimToolbar: { path: ".config/gtk-3.0/gtk.css", css: "* { min-width: 0; margin: 0; padding: 0; }" },
    capabilities: () => ({ browserName: "MiniBrowser" }),
  },
];

export class Browser {
  #home;
  #server;

  async start({ server, slimToolbar, capabilities }) {
    this.#home = await mkdtemp(join(tmpdir(), "handraise-browser-"));
    const style = join(this.#home, slimToolbar.path);
    await mkdir(dirname(style), { recursive: true });
    await writeFile(style, slimToolbar.css);

    const { PATH, DISPLAY, XAUTHORITY } = process.env;
    const env = { PATH, DISPLAY, XAUTHORITY, HOME: this.#home, TMPDIR: this.#home, LANG: "C.UTF-8" };
    const port = await findFreePort("127.0.0.1");
    this.#server = spawn(server, ["--host=127.0.0.1", `--port=${port}`], { env, stdio: "ignore" });
    await once(this.#server, "spawn");

    const url = `http://127.0.0.1:${port}`;
    await eventually(`${server} listens`, () => fetch(`${url}/status`).catch(() => null));
    this.driver = await new Builder()
      .disableEnvironmentOverrides()
      .usingServer(url)
      .withCapabilities(capabilities(this.#home))
      .build();
  }

  async stop() {
    try {
      await this.driver?.quit();
    } finally {
      if (this.#server?.kill()) await once(this.#server, "exit");
      await rm(this.#home, { recursive: true, maxRetries: 10 });
    }
  }

  /** Makes the page exactly this wide. */
  async resize(width) {
    await this.driver.manage().window().setRect({ width, height: 900 });
    const isResized = async () => (await this.driver.executeScript("return innerWidth")) === width;
    await eventually(`the page is ${width} px wide`, isResized);
  }
}
