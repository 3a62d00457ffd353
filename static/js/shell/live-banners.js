/**
 * The message over a live scene when the session needs the user, with the ways forward.
 *
 * @import { RunResult } from 'jevsim-protocol'
 * @import { OwnRun } from '../run/own.js'
 * @import { Workspace } from './workspace.js'
 */

import { html, nothing } from '/vendor/lit-html/lit-html.js';
import { recordUrl } from '../api.js';
import { clock, dollars, figure, outcomeName } from '../format.js';
import { navigate, replayUrl } from '../router.js';
import { icon } from './icons.js';
import { shortfall } from './result.js';
import { brainPicker } from './setup-bar.js';
import { banner, facts } from './widgets.js';

/** @param {() => void} open */
const newSessionButton = (open) => html`<button class="primary" @click=${open}>New session</button>`;

/** @param {Workspace} workspace @param {OwnRun} run @param {RunResult} result @param {string} id */
function ending(workspace, run, result, id) {
  const body = html`${facts([
    ['Score', figure(result.score)],
    ['Time', clock(result.sim_seconds)],
    ['Decisions', result.decisions],
    ['Cost', dollars(result.cost_usd)],
  ])}
  ${shortfall(workspace, result)}
  ${run.saved ? nothing : html`<p><b>This run is unsaved:</b> the server will store it once its disk has room. Export it to be safe.</p>`}`;
  const parent = run.saved ? run.parent?.record : null;
  const newRun = () => (run.isAtRequestCap ? run.change({}) : run.send({ type: 'reset' }));
  const ways = html`<button class="primary" @click=${newRun}>${icon('reset')}New run</button>
    ${run.saved ? html`<a class="button" href=${replayUrl(run.world, id)}>${icon('play')}Replay</a>` : nothing}
    ${run.saved && !result.success && result.outcome !== 'stopped' ? html`<a class="button" href=${replayUrl(run.world, id, { why: 1 })}>Why?</a>` : nothing}
    <button @click=${() => workspace.showTab('Result')}>Result</button>
    ${parent ? html`<a class="button" href=${replayUrl(run.world, parent, { compare: id })}>Compare with parent</a>` : nothing}
    <a class="button" href=${recordUrl(id)} download="${id}.json">${icon('download')}Export</a>`;
  return banner(run.saved ? (result.success ? 'good' : 'warn') : 'bad', outcomeName(result), body, ways);
}

/** @param {Workspace} workspace @param {OwnRun} run */
export function liveBanner(workspace, run) {
  if (run.connection.status === 'lost') {
    // The server may have restarted with other maps and brains, so the page is opened afresh.
    const ways = newSessionButton(() => navigate(`/${run.world}`, { replace: true }));
    return banner('bad', 'The session has closed', html`<p>${run.connection.problem}</p>`, ways);
  }
  if (run.connection.status === 'resuming') {
    return banner(
      'warn',
      'The connection dropped',
      html`<p>The page is reconnecting, and will take up the same run.</p>`,
    );
  }
  if (run.result && run.recordId) return ending(workspace, run, run.result, run.recordId);

  const message = html`<p>${run.pause?.message}</p>`;
  const resume = html`<button class="primary" @click=${() => run.send({ type: 'start' })}>Go on</button>`;
  const useRules = () => {
    run.chooseBrain('rules');
    run.send({ type: 'start' });
  };
  const rules = run.brain === 'rules' ? nothing : html`<button @click=${useRules}>Continue with Rules</button>`;
  const retry = run.isAtRequestCap
    ? newSessionButton(() => run.change({}))
    : html`<button class="primary" @click=${() => run.send({ type: 'retry' })}>Retry</button>`;
  switch (run.pause?.reason) {
    case 'model_failed':
      return banner('bad', 'The model failed', message, [retry, rules]);
    case 'out_of_budget':
      return banner('bad', run.isAtRequestCap ? 'Out of requests' : 'Out of budget', message, [retry, rules]);
    case 'stalled':
      return banner('warn', 'Stalled', message, [resume, rules]);
    case 'disconnected':
      return banner('warn', 'Connected again', message, resume);
    case 'forked': {
      const what = html`<p>
        Hand over to another brain, change the instructions, or pick one of the open moves yourself.
      </p>`;
      const edit = html`<button @click=${() => workspace.showTab('Instructions')}>Edit instructions</button>`;
      return banner('', `Forked before decision ${run.parent?.seq}`, what, [brainPicker(run), edit, resume]);
    }
  }
  if (run.pause && run.pause.reason !== 'user') return banner('warn', 'Paused', message, resume);
  if (run.status !== 'idle' || run.notices.length === 0) return nothing;
  const dismiss = () => {
    run.notices = [];
    workspace.refresh();
  };
  return html`<section class="banner notice" role="status">
    <div class="body" tabindex="0">${run.notices.map((notice) => html`<p>${notice}</p>`)}</div>
    <button class="quiet" aria-label="Dismiss" @click=${dismiss}>${icon('close')}</button>
  </section>`;
}
