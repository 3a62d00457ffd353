/**
 * Two evaluations ranked together, and the scenarios whose outcome changed between them.
 *
 * @import { Evaluation, Ranked } from './api.js'
 * @import { PageContext } from '../router.js'
 */

import { html, nothing, render } from '/vendor/lit-html/lit-html.js';
import { getJson } from '../api.js';
import { counted, dateTime } from '../format.js';
import { evaluationApi, evaluationPage } from './api.js';
import { frame, section } from './parts.js';
import { rankingSections } from './ranking.js';

/** @typedef {{before: string, after: string, condition: string, map: string, seed: number, reason: string | null}} Change */
/** @typedef {Ranked & {pass_to_fail: Change[], fail_to_pass: Change[], caveats: string[]}} Comparison */

const CHANGES_SHOWN = 50;

/** @param {string} title @param {Change[]} changes */
function changeList(title, changes) {
  const item = (/** @type {Change} */ { before, after, condition, map, seed, reason }) =>
    html`<li>
      <div>
        ${condition} <small>${map}, seed ${seed}</small>
        <p class="note">From ${before} to ${after}${reason ? `: ${reason}` : ''}</p>
      </div>
    </li>`;
  const rest = changes.length > CHANGES_SHOWN ? ` These are the first ${CHANGES_SHOWN}.` : '';
  const list = html`<ul class="cases">
    ${changes.slice(0, CHANGES_SHOWN).map(item)}
  </ul>`;
  return section(title, changes.length > 0 ? list : nothing, `${counted(changes.length, 'scenario')}.${rest}`);
}

/** @param {string} beforeId @param {string} afterId @param {PageContext} context */
export async function showComparison(beforeId, afterId, { root, signal }) {
  /** @type {[Comparison, {evaluation: Evaluation}, {evaluation: Evaluation}]} */
  const [board, before, after] = await Promise.all([
    getJson(evaluationApi(beforeId, `/compare/${encodeURIComponent(afterId)}`), signal),
    getJson(evaluationApi(beforeId), signal),
    getJson(evaluationApi(afterId), signal),
  ]);
  const link = (/** @type {Evaluation} */ { id, title, created_at_ms }) =>
    html`<a href=${evaluationPage(id)}>${title}, ${dateTime(created_at_ms)}</a>`;
  const header = html`<div class="title">
    <h1>Before and after</h1>
    <p class="note">Before: ${link(before.evaluation)} · After: ${link(after.evaluation)}</p>
  </div>`;
  const body = html`${board.caveats.map((caveat) => html`<p class="note reason">${caveat}</p>`)}${rankingSections(board)}
    <div class="pair">
      ${changeList('Passed before, and fails now', board.pass_to_fail)}
      ${changeList('Failed before, and passes now', board.fail_to_pass)}
    </div>`;
  render(frame(header, body), root);
}
