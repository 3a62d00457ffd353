/**
 * The tab's one live session. It is paused, not closed, while the tab shows another page.
 *
 * @import { LiveRun } from './live.js'
 */

import { withQuery } from '../api.js';

/** @type {LiveRun | null} */
let current = null;

export const tabSession = () => (current?.connection === 'lost' ? null : current);

/** @param {LiveRun} run */
export function adoptSession(run) {
  current?.close();
  current = run;
}

/** The address of a session like `run`. @param {LiveRun} run @param {Record<string, string>} [changes] */
export function sessionUrl({ world, map, brain, seed, assist }, changes = {}) {
  return withQuery(`/${world}`, { map, brain, seed, assist, ...changes });
}

// A browser may keep a page that was left, and cut its socket unannounced. The server would then wait for a resume.
addEventListener('pagehide', () => current?.close());
addEventListener('pageshow', ({ persisted }) => persisted && location.reload());
document.addEventListener('visibilitychange', () => document.hidden && current?.pauseIfMoving());
