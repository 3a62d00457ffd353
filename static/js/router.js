/** Moves between pages without loading the document again, so that the tab's live session survives. */

import { shareKey, withQuery } from './api.js';

/**
 * @typedef {object} PageContext
 * @property {HTMLElement} root
 * @property {URLSearchParams} query
 * @property {import('./api.js').WorldItem[]} worlds
 * @property {AbortSignal} signal Fires when the user leaves the page.
 */

/** @param {string} url @param {{replace?: boolean}} [how] */
export function navigate(url, { replace = false } = {}) {
  history[replace ? 'replaceState' : 'pushState'](null, '', url);
  dispatchEvent(new PopStateEvent('popstate'));
}

/** Makes the address describe what the page shows, without opening anything. @param {string} url */
export function mirrorInAddress(url) {
  if (!isMirror() || url !== location.pathname + location.search) history.replaceState({ isMirror: true }, '', url);
}

/** Whether the page wrote this address itself, so that the user has come back to it and has not asked for it. */
export const isMirror = () => Boolean(history.state?.isMirror);

/** @param {string} world @param {string} record @param {Record<string, string | number | null | undefined>} [more] */
export const replayUrl = (world, record, more = {}) =>
  withQuery(`/${encodeURIComponent(world)}`, { record, ...more, share: shareKey() });

/** @param {() => void} show @param {(path: string) => boolean} isPage */
export function startRouter(show, isPage) {
  addEventListener('popstate', show);
  document.addEventListener('click', (event) => {
    const link = /** @type {Element} */ (event.target).closest('a');
    const wantsNewTab = event.ctrlKey || event.metaKey || event.shiftKey || event.altKey || link?.target;
    if (!link || wantsNewTab || link.origin !== location.origin || !isPage(link.pathname)) return;
    event.preventDefault();
    navigate(link.href);
  });
  show();
}
