/**
 * The tab's one live session. It is paused, not closed, while the user cannot see it.
 *
 * @import { OwnRun } from './own.js'
 */

import { notify } from '../shell/toasts.js';
import { remember, setup } from './setup.js';

/** @type {OwnRun | null} */
let current = null;
/** The signal of the page that shows the session, or last showed it. */
let shownBy = AbortSignal.abort();

export const tabSession = () => (current?.connection.status === 'lost' ? null : current);

function pauseIfUnseen() {
  if (current?.isMoving && (shownBy.aborted || document.hidden)) current.send({ type: 'pause' });
}

/** @param {OwnRun} run @param {AbortSignal} signal Fires when the page no longer shows the run. */
export function showSession(run, signal) {
  if (run !== current) current?.connection.close();
  [current, shownBy] = [run, signal];
  // A pause can cross a start on the way, or be lost in a drop, so every change is checked.
  run.addEventListener('change', pauseIfUnseen);
  signal.addEventListener('abort', pauseIfUnseen);
}

document.addEventListener('visibilitychange', pauseIfUnseen);
addEventListener('beforeunload', (event) => current?.isInProgress && event.preventDefault());
addEventListener('pagehide', () => {
  if (current?.isInProgress) remember(setup, { wasInterrupted: true });
  // A browser may keep a page that was left, and cut its socket unannounced. The server would then wait for a resume.
  current?.connection.close();
});
addEventListener('pageshow', ({ persisted }) => persisted && location.reload());

// Phones do not ask before they leave a page, so the word comes afterwards too.
if (setup.wasInterrupted) notify('Leaving the page ended its run, which is kept in Records, as abandoned.');
remember(setup, { wasInterrupted: false });
