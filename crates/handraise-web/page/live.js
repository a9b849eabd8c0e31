// Follows the server's events, and reconnects by itself.
//
// A browser allows six connections to a server, so hidden tabs give their streams up to the tab
// that connected last, which passes on what it hears.

import { asProblem, call, fetchAsPerson, Problem } from "./api.js";

/** The server sends something every 15 seconds. */
const [LATE, SILENCE] = [17_000, 40_000];
/** How often the page looks while the stream brings nothing, as behind a proxy that buffers it. */
const POLL = 3000;
const [FIRST_RETRY, LAST_RETRY] = [250, 5000];

export class Live {
  #tabs = new BroadcastChannel(`handraise:${location.pathname}`);
  /** @type {AbortController | null} Null while another tab has the stream. */
  #stream = null;
  #since = 0;
  #retry = FIRST_RETRY;
  #timer = 0;
  #pollTimer = 0;
  #started = false;
  #look;
  #online;

  /**
   * @param {() => void} look Called whenever something may have changed.
   * @param {(online: boolean) => void} online
   */
  constructor(look, online) {
    this.#look = look;
    this.#online = online;
    this.#tabs.onmessage = ({ data }) => this.#hear(data);
    const wake = () => this.#started && !document.hidden && this.start();
    document.addEventListener("visibilitychange", wake);
    addEventListener("online", wake);
    addEventListener("offline", wake);
    addEventListener("pagehide", () => this.#stream && this.#tabs.postMessage({ left: true }));
  }

  start() {
    this.#started = true;
    this.#connect();
    this.#pollIn(POLL);
  }

  stop() {
    this.#started = false;
    this.#drop();
    clearTimeout(this.#timer);
    clearTimeout(this.#pollTimer);
  }

  /** @param {{ since?: number, left?: boolean }} message */
  #hear({ since = 0, left }) {
    if (!this.#started) return;
    if (left) {
      if (!this.#stream) this.#connectIn(Math.random() * 500);
      return;
    }
    if (document.hidden && since > this.#since) this.#drop();
    if (this.#stream) return;
    this.#online(true);
    this.#connectIn(SILENCE);
    this.#pollIn(SILENCE);
    this.#look();
  }

  async #connect() {
    this.#drop();
    const stream = new AbortController();
    [this.#stream, this.#since] = [stream, Date.now()];
    this.#connectIn(SILENCE);
    try {
      const response = await fetchAsPerson("v1/events", { signal: stream.signal });
      if (response.ok && response.body) await this.#read(response.body.getReader());
    } catch {
      // However it ended, the cure is to connect again.
    }
    if (this.#stream !== stream) return;
    // A restart that is over at once is not worth a warning.
    if (this.#retry === 2 * FIRST_RETRY) this.#pollIn(0);
    this.#connectIn(this.#retry);
    this.#retry = Math.min(this.#retry * 2, LAST_RETRY);
  }

  /** @param {ReadableStreamDefaultReader<Uint8Array>} reader */
  async #read(reader) {
    // Heartbeats count too, so that a read which failed is soon tried again.
    while (!(await reader.read()).done) {
      this.#retry = FIRST_RETRY;
      this.#connectIn(SILENCE);
      this.#pollIn(LATE);
      this.#tell();
    }
  }

  /** Only this says that the page is offline, since a server may be reached where its stream is not. */
  async #poll() {
    this.#pollIn(POLL);
    /** @type {{ name: string } | Problem} */
    const reply = await call("GET", "v1/me").catch(asProblem);
    if (!this.#started) return;
    if (reply instanceof Problem && reply.code !== "unauthorized") this.#online(false);
    else this.#tell();
  }

  #tell() {
    if (this.#stream) this.#tabs.postMessage({ since: this.#since });
    this.#online(true);
    this.#look();
  }

  /** @param {number} delay */
  #pollIn(delay) {
    clearTimeout(this.#pollTimer);
    this.#pollTimer = setTimeout(() => this.#poll(), delay);
  }

  /** @param {number} delay */
  #connectIn(delay) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#connect(), delay);
  }

  #drop() {
    this.#stream?.abort();
    this.#stream = null;
  }
}
