/**
 * The server's sessions, and the log of one of them as it is written.
 *
 * @import { Page } from '../api.js'
 * @import { PageContext } from '../router.js'
 */

import { guard } from '/vendor/lit-html/directives/guard.js';
import { repeat } from '/vendor/lit-html/directives/repeat.js';
import { html, nothing, render } from '/vendor/lit-html/lit-html.js';
import { getJson, messageOf, withQuery } from '../api.js';
import { dateTime, dollars, shortId, words } from '../format.js';
import { tabSession } from '../run/tab-session.js';
import { logLines, segments } from '../shell/widgets.js';

const POLL_EVERY_MS = 1000;
const PAGE_SIZE = 50;
const LOG_LINES_KEPT = 2000;

/**
 * @typedef {object} Session
 * @property {string} id
 * @property {string} world
 * @property {string} map
 * @property {string} brain
 * @property {string} status
 * @property {number} started_at_ms
 * @property {boolean} connected
 * @property {number} cost_usd
 */
/** @typedef {{id: string, at_ms: number, level: string, message: string}} LogLine */

/** Follows one session's log from its first line. */
class Log {
  /** @type {LogLine[]} */
  lines = [];
  isLive = true;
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
      const page = await getJson(withQuery(path, { after: this.lines.at(-1)?.id }), signal);
      if (page.items.length) this.lines = [...this.lines, ...page.items].slice(-LOG_LINES_KEPT);
      hasMore = Boolean(page.next) && page.items.length > 0;
      this.isLive = page.live || hasMore;
    }
  }
}

/** @param {PageContext} context */
export async function show({ root, query, signal }) {
  /** @type {Page<Session>} */
  let page = { items: [], next: null };
  /** @type {(string | null)[]} */
  const cursors = [];
  const chosen = query.get('session');
  let log = chosen ? new Log(chosen) : null;
  let problem = '';
  let closed = false;

  async function update() {
    try {
      page = await getJson(
        withQuery('/api/sessions', { closed: String(closed), limit: PAGE_SIZE, after: cursors.at(-1) }),
        signal,
      );
      await log?.catchUp(signal);
      problem = '';
    } catch (error) {
      problem = messageOf(error);
    }
    render(view(), root);
  }

  /** @param {string} session */
  function watch(session) {
    log = new Log(session);
    history.replaceState(null, '', withQuery('/sessions', { session }));
    update();
  }

  /** @param {boolean} wantsClosed */
  function list(wantsClosed) {
    closed = wantsClosed;
    cursors.length = 0;
    update();
  }

  /** @param {Session} session */
  const row = ({ id, world, map, brain, status, started_at_ms, connected, cost_usd }) =>
    html`<tr class=${id === log?.session ? 'selected' : ''} data-id=${id}>
      <th scope="row">
        ${words(world)} · ${map}
        ${id === tabSession()?.session ? html`<span class="badge info">This tab</span>` : nothing}
        <small>${dateTime(started_at_ms)}<span class="minor"> · ${shortId(id)}</span></small>
      </th>
      <td class="brain">${brain}</td>
      <td>
        <span class="badge ${status === 'running' && !closed ? 'good' : ''}">${closed ? 'Closed' : words(status)}</span>
        ${connected || closed ? nothing : html`<small>Not connected</small>`}
      </td>
      <td class="number minor">${dollars(cost_usd)}</td>
      <td class="tools">
        <button aria-label="Log of ${shortId(id)}" aria-pressed=${id === log?.session} @click=${() => watch(id)}>
          Log
        </button>
      </td>
    </tr>`;

  const table = () =>
    html`<table class="list">
      <thead>
        <tr>
          <th>Session</th>
          <th>Brain</th>
          <th>Status</th>
          <th class="number minor">Cost</th>
          <th><span class="unseen">Log</span></th>
        </tr>
      </thead>
      <tbody>
        ${repeat(page.items, ({ id }) => id, row)}
      </tbody>
    </table>`;

  /** @param {Log} shown */
  const logSheet = ({ session, isLive, lines }) =>
    html`<h2>
        Log of ${shortId(session)} <span class="badge ${isLive ? 'good' : ''}">${isLive ? 'Live' : 'Closed'}</span>
      </h2>
      ${guard([lines], () => logLines(lines))}
      ${lines.length < LOG_LINES_KEPT ? nothing : html`<p class="empty">For earlier lines, run <code>jevsim logs ${session}</code></p>`}`;

  const turn = (/** @type {() => unknown} */ change) => () => {
    change();
    update();
  };

  const view = () =>
    html`<div class="library">
      <header>
        <h1>Sessions</h1>
        ${segments('Sessions', [false, true], closed, list, (value) => (value ? 'Closed' : 'Open'))}
      </header>
      <p class="note ${problem ? 'reason' : ''}" role="status">
        ${problem || 'Each tab on a world is a session, with a log of its own.'}
      </p>
      <div class="split">
        <div class="sheet">
          ${page.items.length ? table() : html`<p class="empty">There are no ${closed ? 'closed' : 'open'} sessions.</p>`}
        </div>
        <section class="sheet padded" aria-label="Log" tabindex="0">
          ${log ? logSheet(log) : html`<p class="empty">Choose a session to follow its log.</p>`}
        </section>
      </div>
      <footer>
        <button ?disabled=${cursors.length === 0} @click=${turn(() => cursors.pop())}>Newer</button>
        <button ?disabled=${!page.next} @click=${turn(() => cursors.includes(page.next) || cursors.push(page.next))}>
          Older
        </button>
      </footer>
    </div>`;

  while (!signal.aborted) {
    if (!document.hidden) await update();
    await new Promise((resolve) => setTimeout(resolve, POLL_EVERY_MS));
  }
}
