/**
 * The visitor's sessions, or for an operator everyone's and the server's load. One can be followed, watched, shared,
 * paused or ended.
 *
 * @import { Page } from '../api.js'
 * @import { PageContext } from '../router.js'
 */

import { repeat } from '/vendor/lit-html/directives/repeat.js';
import { html, nothing, render } from '/vendor/lit-html/lit-html.js';
import { getJson, messageOf, request, withQuery } from '../api.js';
import { counted, dateTime, dollars, figure, shortId, words } from '../format.js';
import { tabSession } from '../run/tab-session.js';
import { icon } from '../shell/icons.js';
import { shareButton } from '../shell/sharing.js';
import { notify } from '../shell/toasts.js';
import { dialogContent, segments } from '../shell/widgets.js';
import { refreshVisitor, visitor } from '../visitor.js';
import { ServerLoad } from './server-load.js';
import { SessionLog } from './session-log.js';

const POLL_EVERY_MS = 1000;
/** The server samples its load every five seconds. */
const POLLS_PER_LOAD = 4;
const PAGE_SIZE = 50;

/**
 * @typedef {object} Session
 * @property {string} id
 * @property {string | null} owner
 * @property {string} world
 * @property {string} map
 * @property {string} brain
 * @property {string} status
 * @property {number} started_at_ms
 * @property {boolean} connected
 * @property {number} cost_usd
 * @property {number} lateness_ms
 */

const isMoving = (/** @type {Session} */ { status }) => status === 'running' || status === 'deciding';

/** @param {Session} session */
const ownerName = ({ owner }) => (owner?.startsWith('guest.') ? `guest ${owner.slice(-4)}` : (owner ?? 'operator'));

function summary() {
  const { account, role } = visitor;
  if (!account || role === 'operator') return 'Each tab on a world is a session, with a log of its own.';
  const budget = account.daily_usd === null ? '' : ` of ${dollars(account.daily_usd)}`;
  const sessions = counted(account.sessions, 'open session');
  return `${role === 'guest' ? 'Guests together' : 'You'} have ${sessions}, and have spent ${dollars(account.today_usd)}${budget} today.`;
}

/** @param {PageContext} context */
export async function show({ root, query, signal }) {
  /** @type {Page<Session>} */
  let page = { items: [], next: null };
  /** @type {(string | null)[]} */
  const cursors = [];
  const chosen = query.get('session');
  let log = chosen ? new SessionLog(chosen) : null;
  let problem = '';
  let listed = 'Open';
  const refresh = () => void (signal.aborted || render(view(), root));
  const load = visitor.role === 'operator' ? new ServerLoad(refresh, signal) : null;
  const showsOwners = visitor.role === 'operator' && visitor.account !== null;

  async function update(withLoad = false) {
    const address = () =>
      withQuery('/api/sessions', { closed: String(listed === 'Closed'), limit: PAGE_SIZE, after: cursors.at(-1) });
    try {
      const asked = address();
      const answer = await getJson(asked, signal);
      if (asked === address()) page = answer;
      if (withLoad) await (load?.update() ?? refreshVisitor(signal));
      await log?.catchUp(signal);
      problem = load?.isOverloaded ? 'The clock is running late, so new sessions are refused for now.' : '';
    } catch (error) {
      problem = messageOf(error);
    }
    refresh();
  }

  /** @param {string} session */
  function follow(session) {
    log = new SessionLog(session);
    history.replaceState(null, '', withQuery('/sessions', { session }));
    update();
  }

  /** @param {string} wanted */
  function list(wanted) {
    listed = wanted;
    cursors.length = 0;
    update();
  }

  /** @param {string} method @param {string} path */
  const order = (method, path) =>
    request(`/api/sessions/${path}`, { method }).catch((error) => notify(messageOf(error), 'bad'));

  /** @param {Session} session */
  function row(session) {
    const { id, world, map, brain, status, started_at_ms, connected, cost_usd, lateness_ms } = session;
    return html`<tr class=${id === log?.session ? 'selected' : ''} data-id=${id}>
      <th scope="row">
        ${showsOwners ? `${ownerName(session)} · ` : nothing}${words(world)} · ${map}
        ${id === tabSession()?.session ? html`<span class="badge info">This tab</span>` : nothing}
        <small>${dateTime(started_at_ms)}<span class="minor"> · ${shortId(id)}</span></small>
      </th>
      <td class="brain">${brain}</td>
      <td>
        <span class="badge ${isMoving(session) ? 'good' : ''}">${words(status)}</span>
        ${connected || status === 'closed' ? nothing : html`<small>Not connected</small>`}
      </td>
      <td class="number minor">${dollars(cost_usd)}</td>
      <td class="number minor">${isMoving(session) ? `${figure(lateness_ms)} ms` : '–'}</td>
      <td class="tools">
        <button aria-label="Log of ${shortId(id)}" aria-pressed=${id === log?.session} @click=${() => follow(id)}>
          Log
        </button>
      </td>
    </tr>`;
  }

  const table = () =>
    html`<table class="list">
      <thead>
        <tr>
          <th>Session</th>
          <th>Brain</th>
          <th>Status</th>
          <th class="number minor">Cost</th>
          <th class="number minor">Lateness</th>
          <th><span class="unseen">Log</span></th>
        </tr>
      </thead>
      <tbody>
        ${repeat(page.items, ({ id }) => id, row)}
      </tbody>
    </table>`;

  /** @param {Session} session */
  function controls(session) {
    const { id, world } = session;
    const question = html`<form method="dialog" class="confirm">
      <p>Its tab is disconnected. A run that has started is stopped and kept in Records.</p>
      <div class="row">
        <button>Leave it</button><button class="danger" @click=${() => order('DELETE', id)}>End it</button>
      </div>
    </form>`;
    return html`<a class="button" href=${withQuery(`/${world}`, { watch: id })}>${icon('eye')}Watch</a>
      ${shareButton('session', id)}
      <button aria-label="Pause" ?disabled=${!isMoving(session)} @click=${() => order('POST', `${id}/pause`)}>
        ${icon('pause')}<span class="roomy">Pause</span>
      </button>
      <button class="danger" @click=${() => root.querySelector('dialog')?.showModal()}>End</button>
      <dialog aria-label="End a session">${dialogContent('End this session?', question)}</dialog>`;
  }

  /** @param {SessionLog} shown */
  function logSheet(shown) {
    const open = page.items.find(({ id, status }) => id === shown.session && status !== 'closed');
    return html`<div class="row log-heading">
        <h2>
          Log of ${shortId(shown.session)}
          <span class="badge ${shown.isLive ? 'good' : ''}">${shown.isLive ? 'Live' : 'Closed'}</span>
        </h2>
        <span class="spacer"></span>${open ? controls(open) : nothing}
      </div>
      ${shown.render(refresh)}`;
  }

  const turn = (/** @type {() => unknown} */ change) => () => {
    change();
    update();
  };

  function listing() {
    if (listed === 'Users') return load?.accounts();
    return page.items.length ? table() : html`<p class="empty">There are no ${listed.toLowerCase()} sessions.</p>`;
  }

  const view = () =>
    html`<div class="library">
      <header>
        <h1>Sessions</h1>
        ${segments('Sessions', ['Open', 'Closed', ...(load?.hasAccounts ? ['Users'] : [])], listed, list, String)}
      </header>
      <div>
        ${load?.plots()}
        <p class="note ${problem ? 'reason' : ''}" role="status">${problem || summary()}</p>
      </div>
      <div class="split">
        <section class="sheet" aria-label="List" tabindex="0">${listing()}</section>
        <section class="sheet padded" aria-label="Log" tabindex="0">
          ${log ? logSheet(log) : html`<p class="empty">Choose a session's log to follow, watch, pause or end it.</p>`}
        </section>
      </div>
      <footer>
        <button ?disabled=${cursors.length === 0} @click=${turn(() => cursors.pop())}>Newer</button>
        <button
          ?disabled=${!page.next || listed === 'Users'}
          @click=${turn(() => cursors.includes(page.next) || cursors.push(page.next))}
        >
          Older
        </button>
      </footer>
    </div>`;

  for (let polls = 0; !signal.aborted;) {
    if (!document.hidden) await update(polls++ % POLLS_PER_LOAD === 0);
    await new Promise((resolve) => setTimeout(resolve, POLL_EVERY_MS));
  }
}
