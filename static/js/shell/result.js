/**
 * How a run ended, live or recorded.
 *
 * @import { RunResult } from 'jevsim-protocol'
 * @import { Workspace } from './workspace.js'
 */

import { html, nothing } from '/vendor/lit-html/lit-html.js';
import { clock, dollars, figure, measureName, outcomeName, shortId } from '../format.js';
import { replayUrl } from '../router.js';
import { facts } from './widgets.js';

/** Why a run that reached its end is still no success, if its world can tell. @param {Workspace} workspace @param {RunResult} result */
export function shortfall({ view }, result) {
  const faults = result.success ? [] : (view.faults?.(result) ?? []);
  return faults.length > 0 ? html`<p class="note reason">Not a success: ${faults.join(', ')}.</p>` : nothing;
}

/** @param {Workspace} workspace @param {RunResult} result @param {unknown} [footnote] */
export function resultPanel(workspace, result, footnote = nothing) {
  const { world, parent } = workspace.run;
  const metrics = Object.entries(result.metrics ?? {}).filter(([, value]) => typeof value !== 'object');
  const zeros = metrics.filter(([, value]) => value === 0).map(([name]) => measureName(name).toLowerCase());
  const others = metrics.filter(([, value]) => value !== 0);
  const parentLink = parent && replayUrl(world, parent.record, { decision: parent.seq });
  return html`<div class="result">
    ${shortfall(workspace, result)}
    ${result.brains.length > 1 ? html`<p class="note reason">Several brains took part: ${result.brains.join(', then ')}.</p>` : nothing}
    ${parent ? html`<p class="note">Forked from <a href=${parentLink}>decision ${parent.seq} of ${shortId(parent.record)}</a>.</p>` : nothing}
    ${facts([
      ['Outcome', outcomeName(result)],
      ['Success', result.success ? 'Yes' : 'No'],
      ['Score', figure(result.score)],
      ['Time', clock(result.sim_seconds)],
      ['Decided by', result.brain],
      ['Decisions', result.decisions],
    ])}
    ${facts(others.map(([name, value]) => [measureName(name), typeof value === 'number' ? figure(value) : value]))}
    ${zeros.length > 0 ? html`<p class="note">At zero: ${zeros.join(', ')}.</p>` : nothing}
    ${facts([
      ['Held', result.held],
      ['Stale', result.stale],
      ['Failed', result.failed],
      ['Fallbacks', result.fallbacks],
      ['Requests', result.requests],
      ['Tokens', figure(result.input_tokens)],
      ['Cost', dollars(result.cost_usd)],
    ])}
    ${footnote}
  </div>`;
}
