/**
 * The workspace for someone who watches another's live session: a live mode with nothing that changes the run.
 *
 * @import { LiveRun } from '../run/live.js'
 * @import { Mode, Workspace } from './workspace.js'
 */

import { html, nothing } from '/vendor/lit-html/lit-html.js';
import { figure, shortId, words } from '../format.js';
import { banner } from './live-banners.js';
import { liveMode } from './live-mode.js';

/** @param {LiveRun} run */
function watchBanner({ connection, problem, result, pause }) {
  if (connection === 'lost') return banner('bad', 'No longer watching', html`<p>${problem}</p>`);
  if (connection === 'resuming')
    return banner('warn', 'The connection dropped', html`<p>The page is reconnecting.</p>`);
  if (result) {
    const body = html`<p>The score is ${figure(result.score)}. The next run will show here.</p>`;
    return banner(result.success ? 'good' : 'warn', words(result.outcome), body);
  }
  return pause && pause.reason !== 'user'
    ? banner('warn', words(pause.reason), html`<p>${pause.message}</p>`)
    : nothing;
}

/** @param {Workspace} workspace @param {LiveRun} run @returns {Mode} */
export function watchMode(workspace, run) {
  const live = liveMode(workspace, run, []);
  const about = () => ({ Session: shortId(run.session), Brain: run.brain, Assist: words(run.assist), Seed: run.seed });
  const instructions = () =>
    run.instructions ? html`<p class="verbatim">${run.instructions}</p>` : html`<p class="empty">There are none.</p>`;
  return {
    ...live,
    toolbarTitle: 'Session',
    toolbar: () =>
      html`<span class="badge info">Watching</span>
        <dl class="budget about">
          ${Object.entries(about()).map(
            ([name, value]) =>
              html`<div>
                <dt>${name}</dt>
                <dd>${value}</dd>
              </div>`,
          )}
        </dl>
        <span class="spacer"></span>`,
    banner: () => watchBanner(run),
    transport: () => html`<p class="note spacer">You are watching at ${run.speed}×. Only its own tab can steer.</p>`,
    tabs: () => live.tabs().map((tab) => (tab.title === 'Instructions' ? { ...tab, render: instructions } : tab)),
    pick: undefined,
    shortcuts: [],
  };
}
