/**
 * The visitor's sessions, or for an operator everyone's and the server's load. One can be followed, watched, shared,
 * paused or ended.
 *
 * @import { PageContext } from '../router.js'
 */

import { repeat } from '/vendor/lit-html/directives/repeat.js';
import { html, nothing, render } from '/vendor/lit-html/lit-html.js';
import { messageOf, request, withQuery } from '../api.js';
import { counted, dateTime, dollars, figure, shortId, words } from '../format.js';
import { tabSession } from '../run/tab-session.js';
import { confirm } from '../shell/confirm.js';
import { icon } from '../shell/icons.js';
import { shareButton } from '../shell/sharing.js';
import { notify } from '../shell/toasts.js';
import { segments } from '../shell/widgets.js';
import { refreshVisitor, visitor } from '../visitor.js';
import { Pager } from './pager.js';
import { ServerLoad } from './server-load.js';
import { SessionLog } from './session-log.js';

const POLL_EVERY_MS = 1000;
/** The server samples its load every five seconds. */
const POLLS_PER_LOAD = 4;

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
  const chosen = query.get('session');
  let log = chosen ? new SessionLog(chosen) : null;
  let problem = '';
  let listed = 'Open';
  const refresh = () => void (signal.aborted || render(view(), root));
  const load = visitor.role === 'operator' ? new ServerLoad(refresh, signal) : null;
  const showsOwners = visitor.role === 'operator' && visitor.account !== null;

  /** @type {Pager<Session>} */
  const pager = new Pager({
    path: '/api/sessions',
    query: () => ({ closed: String(listed === 'Closed') }),
    refresh,
    signal,
  });

  async function update(withLoad = false) {
    await pager.load();
    try {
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
    pager.load([]);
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
        ${repeat(pager.items, ({ id }) => id, row)}
      </tbody>
    </table>`;

  /** @param {Session} session */
  function controls(session) {
    const { id, world } = session;
    const consequence = 'Its tab is disconnected. A run that has started is stopped and kept in Records.';
    const end = async () =>
      (await confirm('End this session?', consequence, 'Leave it', 'End it')) && order('DELETE', id);
    return html`<a class="button" href=${withQuery(`/${world}`, { watch: id })}>${icon('eye')}Watch</a>
      ${shareButton('session', id)}
      <button aria-label="Pause" ?disabled=${!isMoving(session)} @click=${() => order('POST', `${id}/pause`)}>
        ${icon('pause')}<span class="roomy">Pause</span>
      </button>
      <button class="danger" @click=${end}>End</button>`;
  }

  /** @param {SessionLog} shown */
  function logSheet(shown) {
    const open = pager.items.find(({ id, status }) => id === shown.session && status !== 'closed');
    return html`<div class="row log-heading">
        <h2>
          Log of ${shortId(shown.session)}
          <span class="badge ${shown.isLive ? 'good' : ''}">${shown.isLive ? 'Live' : 'Closed'}</span>
        </h2>
        <span class="spacer"></span>${open ? controls(open) : nothing}
      </div>
      ${shown.render(refresh)}`;
  }

  function listing() {
    if (listed === 'Users') return load?.accounts();
    return pager.list(table, `There are no ${listed.toLowerCase()} sessions.`);
  }

  const view = () =>
    html`<div class="library sessions">
      <header>
        <h1>Sessions</h1>
        ${segments('Sessions', ['Open', 'Closed', ...(load?.hasAccounts ? ['Users'] : [])], listed, list, String)}
      </header>
      <div class="overview">
        ${load?.plots()}
        <p class="note ${problem ? 'reason' : ''}" role="status">${problem || summary()}</p>
      </div>
      <div class="split ${log ? '' : 'no-log'}">
        <section class="sheet" aria-label="List" tabindex="0">${listing()}</section>
        <section class="sheet padded" aria-label="Log" tabindex="0">
          ${log ? logSheet(log) : html`<p class="empty">Choose a session's log to follow, watch, pause or end it.</p>`}
        </section>
      </div>
      <footer>${listed === 'Users' ? nothing : pager.buttons()}</footer>
    </div>`;

  for (let polls = 0; !signal.aborted;) {
    if (!document.hidden) await update(polls++ % POLLS_PER_LOAD === 0);
    await new Promise((resolve) => setTimeout(resolve, POLL_EVERY_MS));
  }
}
