/**
 * The entry point: the top bar, and the page that the address names.
 *
 * @import { WorldItem } from './api.js'
 */

import { html, nothing, render } from '/vendor/lit-html/lit-html.js';
import { getAll, messageOf } from './api.js';
import { words } from './format.js';
import { startRouter } from './router.js';
import { sessionUrl, tabSession } from './run/tab-session.js';
import { icon } from './shell/icons.js';
import { problemPage } from './shell/widgets.js';

/** @type {Record<string, () => Promise<{show: (context: import('./router.js').PageContext) => Promise<void>}>>} */
const PAGES = {
  '/': () => import('./pages/home.js'),
  '/records': () => import('./pages/records.js'),
  '/sessions': () => import('./pages/sessions.js'),
};

const [bar, main] = ['top-bar', 'page'].map((id) => /** @type {HTMLElement} */ (document.getElementById(id)));
let leaving = new AbortController();

/** @param {WorldItem[]} worlds @param {URLSearchParams} query */
function topBar(worlds, query) {
  const section = query.has('record') ? '/records' : location.pathname;
  const session = tabSession();
  const isWaiting = session?.status !== 'idle' && !worlds.some(({ id }) => section === `/${id}`);
  const link = (/** @type {string} */ name) =>
    html`<a href="/${name}" aria-current=${section === `/${name}` ? 'page' : nothing}>${words(name)}</a>`;
  return html`<a class="brand" href="/" aria-label="jevsim home"
      ><img src="/site/icon.svg" alt="" /><span>jevsim</span></a
    >
    <nav aria-label="Pages">${[...worlds.map(({ id }) => id), 'records', 'sessions'].map(link)}</nav>
    ${
      session && isWaiting
        ? html`<a class="button return" href=${sessionUrl(session)} aria-label="Back to the live run">
            <span>Back to the live run</span>${icon('play')}
          </a>`
        : nothing
    }`;
}

/** @param {unknown} error @param {HTMLElement} root */
function showProblem(error, root) {
  const ways = html`<button class="primary" @click=${() => location.reload()}>Try again</button>
    ${location.search ? html`<a class="button" href=${location.pathname}>Start with the defaults</a>` : nothing}`;
  render(problemPage('This page could not be opened', messageOf(error), ways), root);
}

/** @param {WorldItem[]} worlds */
async function showPage(worlds) {
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  const query = new URLSearchParams(location.search);
  const root = Object.assign(document.createElement('div'), { className: 'page' });
  main.replaceChildren(root);
  document.title = location.pathname === '/' ? 'jevsim' : `${words(location.pathname.slice(1))} · jevsim`;
  render(topBar(worlds, query), bar);
  render(html`<p class="interlude loading" role="status">Loading…</p>`, root);
  try {
    const page = await (PAGES[location.pathname] ?? (() => import('./pages/world.js')))();
    if (!signal.aborted) await page.show({ root, query, worlds, signal });
  } catch (error) {
    if (!signal.aborted) showProblem(error, root);
  }
}

try {
  /** @type {WorldItem[]} */
  const worlds = await getAll('/api/worlds');
  startRouter(
    () => showPage(worlds),
    (path) => path in PAGES || worlds.some(({ id }) => path === `/${id}`),
  );
} catch (error) {
  showProblem(error, main);
}
