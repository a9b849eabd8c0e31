// Notes what a page throws, from its first line on. WebDriver can neither read WebKit's console nor run a
// script before the page's own, so a proxy adds one to the HTML and passes everything else through.

import { once } from "node:events";
import { createServer, request } from "node:http";
import { pipeline } from "node:stream";
import { text } from "node:stream/consumers";

const SCRIPT = "/witness.js";

/** Runs in the page. Its notes are in the tab's storage, so that they outlive a reload. */
function noteFaults() {
  sessionStorage.faults ??= "";
  const note = (fault) => sessionStorage.setItem("faults", `${sessionStorage.faults}${fault}\n`);
  addEventListener("error", ({ message, filename, lineno }) => note(`${message} at ${filename}:${lineno}`));
  addEventListener("unhandledrejection", ({ reason }) => note(`${reason} at ${reason?.stack}`));
  addEventListener("securitypolicyviolation", (event) => note(`the page broke ${event.violatedDirective}`));
}

export class Witness {
  #proxy = createServer((asked, response) => this.#forward(asked, response));
  #serverUrl;

  async start(serverUrl) {
    this.#serverUrl = serverUrl;
    await once(this.#proxy.listen(0, "127.0.0.1"), "listening");
    this.url = `http://127.0.0.1:${this.#proxy.address().port}`;
  }

  stop() {
    this.#proxy.close().closeAllConnections();
  }

  /** Gives one line for each fault, or null if the page was not watched. */
  faults(driver) {
    return driver.executeScript("return sessionStorage.getItem('faults')");
  }

  #forward(asked, response) {
    const { url, method, headers } = asked;
    if (url === SCRIPT) {
      response.writeHead(200, { "content-type": "text/javascript" }).end(`(${noteFaults})();`);
      return;
    }
    const onward = request(this.#serverUrl + url, { method, headers, agent: false });
    onward.on("response", (reply) => relay(reply, response));
    onward.on("error", () => response.destroy());
    asked.pipe(onward);
  }
}

async function relay(reply, response) {
  const { "content-length": _, ...headers } = reply.headers;
  response.writeHead(reply.statusCode, headers).flushHeaders();
  if (headers["content-type"]?.startsWith("text/html"))
    response.end((await text(reply)).replace("<script", `<script src="${SCRIPT}"></script><script`));
  else pipeline(reply, response, () => {});
}
