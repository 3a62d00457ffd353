/**
 * The workspace for someone who watches another's live session. Nothing in it changes the run.
 *
 * @import { LiveRun } from '../run/live.js'
 * @import { Mode, Workspace } from './workspace.js'
 */

import { html, nothing } from '/vendor/lit-html/lit-html.js';
import { dollars, figure, outcomeName, shortId, words } from '../format.js';
import { sessionMode } from './session-mode.js';
import { banner, toolbarFacts } from './widgets.js';

/** @param {LiveRun} run */
function watchBanner({ connection, result, pause }) {
  if (connection.status === 'lost') return banner('bad', 'No longer watching', html`<p>${connection.problem}</p>`);
  if (connection.status === 'resuming') {
    return banner('warn', 'The connection dropped', html`<p>The page is reconnecting.</p>`);
  }
  if (result) {
    const body = html`<p>The score is ${figure(result.score)}. The next run will show here.</p>`;
    return banner(result.success ? 'good' : 'warn', outcomeName(result), body);
  }
  return pause && pause.reason !== 'user' ? banner('warn', 'Paused', html`<p>${pause.message}</p>`) : nothing;
}

/** @param {LiveRun} run */
const toolbar = ({ session, brain, assist, seed, budget }) =>
  html`<span class="badge info">Watching</span> ${toolbarFacts({
      Session: shortId(session),
      Brain: brain,
      Assist: words(assist),
      Seed: seed,
      Spent: dollars(budget?.session_usd ?? 0),
      Requests: budget?.requests ?? 0,
    })}`;

/** @param {Workspace} workspace @param {LiveRun} run @returns {Mode} */
export function watchMode(workspace, run) {
  const instructions = () =>
    run.instructions ? html`<p class="verbatim">${run.instructions}</p>` : html`<p class="empty">There are none.</p>`;
  return {
    ...sessionMode(workspace, run, instructions),
    toolbarTitle: 'Session',
    toolbar: () => toolbar(run),
    banner: () => watchBanner(run),
    transport: () => html`<p class="note spacer">You are watching at ${run.speed}×. Only its own tab can steer.</p>`,
    shortcuts: [],
  };
}
