/**
 * The entry point: the top bar, and the page that the address names.
 *
 * @import { WorldItem } from './api.js'
 */

import { html, nothing, render } from '/vendor/lit-html/lit-html.js';
import { getAll, messageOf } from './api.js';
import { words } from './format.js';
import { startRouter } from './router.js';
import { remember, setup } from './run/setup.js';
import { tabSession } from './run/tab-session.js';
import { confirm } from './shell/confirm.js';
import { icon } from './shell/icons.js';
import { notify } from './shell/toasts.js';
import { problemPage } from './shell/widgets.js';
import { refreshVisitor, setSignIn, visitor } from './visitor.js';

/** @type {Record<string, () => Promise<{show: (context: import('./router.js').PageContext) => Promise<void>}>>} */
const PAGES = {
  '/': () => import('./pages/home.js'),
  '/evaluations': () => import('./pages/evaluations.js'),
  '/records': () => import('./pages/records.js'),
  '/sessions': () => import('./pages/sessions.js'),
  '/sign-in': () => import('./pages/sign-in.js'),
};

const [bar, main] = ['top-bar', 'page'].map((id) => /** @type {HTMLElement} */ (document.getElementById(id)));
let leaving = new AbortController();

/** @type {WorldItem[]} */
let worlds = [];

async function signOut() {
  const run = tabSession();
  const warning = `That ends the ${run?.world} run. It is then kept in Records, as abandoned.`;
  if (run?.isInProgress && !(await confirm('Sign out?', warning, 'Stay', 'End it and sign out'))) return;
  try {
    await setSignIn();
    run?.connection.close();
    // The next person to sign in here must not find this one's instructions.
    remember(setup, { worlds: {}, fork: undefined });
    location.assign('/');
  } catch (error) {
    notify(messageOf(error), 'bad');
  }
}

function accountButton() {
  const name = visitor.account?.name;
  if (visitor.role === 'guest') return html`<a class="button account" href="/sign-in">Sign in</a>`;
  if (!name) return nothing;
  return html`<button class="account" title="Sign out" aria-label="Sign out ${name}" @click=${signOut}>
    <span class="roomy">${name}</span>${icon('leave')}
  </button>`;
}

/** @param {URLSearchParams} query */
function topBar(query) {
  const hasPages = visitor.role !== 'stranger' && visitor.role !== 'link';
  const section = query.has('record') ? '/records' : location.pathname;
  const session = tabSession();
  const isWaiting =
    session?.status !== 'idle' && session?.status !== 'ended' && !worlds.some(({ id }) => section === `/${id}`);
  const link = (/** @type {string} */ name) =>
    html`<a href="/${name}" aria-current=${section === `/${name}` ? 'page' : nothing}>${words(name)}</a>`;
  return html`<a class="brand" href="/" aria-label="jevsim home"
      ><img src="/site/icon.svg" alt="" /><span>jevsim</span></a
    >
    <nav aria-label="Pages">
      ${hasPages ? [...worlds.map(({ id }) => id), 'evaluations', 'records', 'sessions'].map(link) : nothing}
    </nav>
    ${
      session && isWaiting
        ? html`<a class="button return" href="/${session.world}" aria-label="Back to the live run">
            <span>Back to the live run</span>${icon('arrow')}
          </a>`
        : nothing
    }${accountButton()}`;
}

/** @param {unknown} error @param {HTMLElement} root */
function showProblem(error, root) {
  const ways = html`<button class="primary" @click=${() => location.reload()}>Try again</button>
    ${location.search ? html`<a class="button" href=${location.pathname}>Start with the defaults</a>` : nothing}`;
  render(problemPage('This page could not be opened', messageOf(error), ways), root);
}

async function showPage() {
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  const query = new URLSearchParams(location.search);
  const root = Object.assign(document.createElement('div'), { className: 'page' });
  main.replaceChildren(root);
  document.title = location.pathname === '/' ? 'jevsim' : `${words(location.pathname.slice(1))} · jevsim`;
  render(html`<p class="interlude loading" role="status">Loading…</p>`, root);
  try {
    await refreshVisitor(signal);
    const isStranger = visitor.role === 'stranger';
    if (!isStranger && worlds.length === 0) worlds = await getAll('/api/worlds');
    if (!signal.aborted) render(topBar(query), bar);
    const page = await (PAGES[isStranger ? '/sign-in' : location.pathname] ?? (() => import('./pages/world.js')))();
    if (!signal.aborted) await page.show({ root, query, worlds, signal });
  } catch (error) {
    if (!signal.aborted) showProblem(error, root);
  }
}

startRouter(showPage, (path) => path in PAGES || worlds.some(({ id }) => path === `/${id}`));
