/**
 * Follows one session's log from its first line, and filters it.
 *
 * @import { Page } from '../api.js'
 */

import { guard } from '/vendor/lit-html/directives/guard.js';
import { html, nothing } from '/vendor/lit-html/lit-html.js';
import { getJson, withQuery } from '../api.js';
import { logLines, picker, valueOf } from '../shell/widgets.js';

const LINES_SHOWN = 500;
/** The server keeps this many lines too. */
const LINES_KEPT = 20_000;
const LEVELS = [
  { value: 'info', label: 'All' },
  { value: 'warn', label: 'Warnings and errors' },
  { value: 'error', label: 'Errors' },
];

/** @typedef {{id: string, at_ms: number, level: string, message: string}} LogLine */

const rankOf = (/** @type {string} */ level) => LEVELS.findIndex(({ value }) => value === level);

export class SessionLog {
  isLive = true;
  /** @type {LogLine[]} */
  #lines = [];
  #level = 'info';
  #text = '';
  /** @type {Promise<void> | null} */
  #reading = null;

  /** @param {string} session */
  constructor(session) {
    this.session = session;
  }

  /** @param {AbortSignal} signal */
  catchUp(signal) {
    return (this.#reading ??= this.#read(signal).finally(() => (this.#reading = null)));
  }

  /** @param {AbortSignal} signal */
  async #read(signal) {
    const path = `/api/sessions/${encodeURIComponent(this.session)}/logs`;
    for (let hasMore = this.isLive; hasMore;) {
      /** @type {Page<LogLine> & {live: boolean}} */
      const page = await getJson(withQuery(path, { after: this.#lines.at(-1)?.id }), signal);
      if (page.items.length) this.#lines = [...this.#lines, ...page.items].slice(-LINES_KEPT);
      hasMore = Boolean(page.next) && page.items.length > 0;
      this.isLive = page.live || hasMore;
    }
  }

  #matches() {
    const text = this.#text.trim().toLowerCase();
    const found = this.#lines.filter(
      ({ level, message }) => rankOf(level) >= rankOf(this.#level) && message.toLowerCase().includes(text),
    );
    if (found.length === 0 && this.#lines.length > 0) return html`<p class="empty">No line matches.</p>`;
    return html`${logLines(found.slice(-LINES_SHOWN))}
    ${found.length > LINES_SHOWN ? html`<p class="empty">For earlier lines, filter, or run <code>jevsim logs ${this.session}</code></p>` : nothing}`;
  }

  /** @param {() => void} refresh */
  render(refresh) {
    const setLevel = (/** @type {string} */ level) => {
      this.#level = level;
      refresh();
    };
    const setText = (/** @type {Event} */ event) => {
      this.#text = valueOf(event);
      refresh();
    };
    return html`<div class="row log-filters">
        ${picker('Level', LEVELS, this.#level, setLevel)}
        <input type="search" aria-label="Find in the log" placeholder="Find" .value=${this.#text} @input=${setText} />
      </div>
      ${guard([this.#lines, this.#level, this.#text], () => this.#matches())}`;
  }
}
