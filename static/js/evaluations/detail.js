/**
 * One evaluation: its progress while it runs, and what it found.
 *
 * @import { Evaluation, Summary } from './api.js'
 * @import { HuntResult } from './failures.js'
 * @import { PageContext } from '../router.js'
 */

import { html, nothing, render } from '/vendor/lit-html/lit-html.js';
import { getAll, getJson, request, withShareKey } from '../api.js';
import { counted, dateTime, dollars } from '../format.js';
import { navigate } from '../router.js';
import { confirm } from '../shell/confirm.js';
import { icon } from '../shell/icons.js';
import { shareButton } from '../shell/sharing.js';
import { picker } from '../shell/widgets.js';
import { visitor } from '../visitor.js';
import { evaluationApi, evaluationPage, isActive, poll, whileBusy } from './api.js';
import { failureSection, huntSections, waysInto } from './failures.js';
import { frame, stateBadge } from './parts.js';
import { rankingSections } from './ranking.js';

/** @param {Evaluation} evaluation */
function progress({ state, runs, runs_done, message }) {
  if (state === 'done') return nothing;
  if (state === 'stopped') {
    return html`<p class="note reason">${message} Resuming buys no finished run again.</p>`;
  }
  const text =
    state === 'queued'
      ? 'It is waiting for its turn.'
      : runs > 0
        ? `${runs_done} of ${counted(runs, 'run')}.`
        : 'It is starting.';
  return html`<div class="progress">
    <progress aria-label="Runs done" max=${runs || 1} value=${runs_done}></progress>
    <p class="note">${text} It goes on if you close this tab.</p>
  </div>`;
}

/** @param {Summary} summary */
const editionOf = ({ gauntlet }) =>
  gauntlet ? ` · version ${gauntlet.version}${gauntlet.is_whole ? '' : ' · a part, so not on the leaderboard'}` : '';

/** @param {string} id @param {PageContext} context */
export async function showEvaluation(id, { root, signal }) {
  const mayAct = visitor.role === 'operator' || visitor.role === 'user';
  /** @type {Evaluation[]} */
  const all = mayAct ? await getAll('/api/evaluations') : [];
  const others = all.filter((other) => other.id !== id && !isActive(other) && other.order.task.kind !== 'hunt');
  const ways = mayAct ? waysInto(id, signal) : () => nothing;
  let isUnderWay = false;

  async function load() {
    const { evaluation, result } = await getJson(evaluationApi(id), signal);
    isUnderWay = isActive(evaluation);
    document.title = `${evaluation.title} · jevsim`;
    render(view(evaluation, result), root);
  }

  const post = (/** @type {string} */ part) =>
    whileBusy(() => request(evaluationApi(id, part), { method: 'POST' }).then(load));

  async function remove() {
    const consequence = 'Its results go for good. Runs that you have opened stay in Records.';
    if (!(await confirm('Delete this evaluation?', consequence, 'Keep', 'Delete'))) return;
    await request(evaluationApi(id), { method: 'DELETE' });
    navigate('/evaluations', { replace: true });
  }

  /** @param {Evaluation} evaluation @param {boolean} hasResult */
  function tools(evaluation, hasResult) {
    const download = html`<a class="button" href=${withShareKey(evaluationApi(id, '/folder.tar.gz'))} download>
      ${icon('download')}Download
    </a>`;
    if (!mayAct) return hasResult && !isUnderWay ? download : nothing;
    if (isUnderWay)
      return html`<button @click=${post('/stop')}>${icon('stop')}Stop</button>${shareButton('evaluation', id)}`;
    const options = others.map((other) => ({
      value: other.id,
      label: `${other.title}, ${dateTime(other.created_at_ms)}`,
    }));
    const canCompare = hasResult && options.length > 0 && evaluation.order.task.kind !== 'hunt';
    // Ids begin with their time, so sorting puts the earlier evaluation first.
    const compare = (/** @type {string} */ other) =>
      navigate(other < id ? evaluationPage(other, id) : evaluationPage(id, other));
    return html`${evaluation.state === 'stopped' ? html`<button class="primary" @click=${post('/resume')}>${icon('play')}Resume</button>` : nothing}
      ${canCompare ? picker('Compare with', [{ value: '', label: 'Choose…', disabled: true }, ...options], '', compare) : nothing}
      ${hasResult ? download : nothing}${shareButton('evaluation', id)}
      <button class="danger" aria-label="Delete" title="Delete" @click=${whileBusy(remove)}>${icon('trash')}</button>`;
  }

  /** @param {Evaluation} evaluation @param {Summary | HuntResult | null} result */
  function view(evaluation, result) {
    const summary = result && 'ranking' in result ? result : null;
    const header = html`<div class="title">
        <h1>${evaluation.title}</h1>
        <p class="note">
          <span role="status">${stateBadge(evaluation)}</span>
          ${summary ? nothing : `${evaluation.brains.join(', ')} · `}${dateTime(evaluation.created_at_ms)} ·
          ${dollars(evaluation.cost_usd)} spent${summary ? editionOf(summary) : ''}
        </p>
      </div>
      <div class="row">${tools(evaluation, result !== null)}</div>`;
    const found = () => {
      if (!result) return html`<p class="empty">There is no result yet.</p>`;
      return 'ranking' in result ? [rankingSections(result), failureSection(result, ways)] : huntSections(result, ways);
    };
    return frame(header, html`${progress(evaluation)}${found()}`);
  }

  await load();
  poll(load, () => isUnderWay, signal);
}
