/**
 * Two records side by side.
 *
 * @import { Comparison, Decision, Playback, Row } from 'jevsim-protocol'
 * @import { ReplayRun } from '../run/replay.js'
 */

import { html, nothing } from '/vendor/lit-html/lit-html.js';
import { clock, counted, measureName, percent, shortId } from '../format.js';
import { replayUrl } from '../router.js';
import { deciderOf, labelOf } from './decision-panel.js';
import { outcomeBadge } from './widgets.js';

const SIDES = ['A', 'B'];

/** @param {string} caption @param {Row[]} rows @param {string} [remark] */
function table(caption, rows, remark) {
  const row = (/** @type {Row} */ { name, values, same }) =>
    html`<tr class=${same ? 'same' : 'differs'}>
      <th scope="row">${measureName(name)}${same ? nothing : html` <span role="img" aria-label="differs">≠</span>`}</th>
      ${values.map((value) => html`<td>${value}</td>`)}
    </tr>`;
  return html`<table class="versus">
    <caption>
      ${caption}
      <small>${remark}</small>
    </caption>
    <thead class="unseen">
      <tr>
        <td></td>
        ${SIDES.map((side) => html`<th scope="col">${side}</th>`)}
      </tr>
    </thead>
    <tbody>
      ${rows.map(row)}
    </tbody>
  </table>`;
}

/** @param {Decision | null} decision @param {Playback} record */
function partingSide(decision, { header }) {
  if (!decision) return html`<p class="note">This run had no more decisions.</p>`;
  const probability = decision.probabilities?.[decision.choice ?? ''];
  return html`<p>
    <b>${labelOf(decision)}</b>${probability === undefined ? nothing : ` at ${percent(probability)}`}
    <small
      >Decision ${decision.seq}, ${clock(decision.tick / header.steps_per_second)}, ${deciderOf(decision)},
      ${decision.status}</small
    >
  </p>`;
}

/** @param {ReplayRun} run @param {Playback} other @param {Comparison} comparison */
export function comparisonPanel(run, other, { conditions, results, costs, parting, mixed_brains }) {
  const records = [run.playback, other];
  const head = (/** @type {Playback} */ { id, header, result }, /** @type {number} */ side) =>
    html`<div class="side-${side}">
      <a href=${replayUrl(header.world, id)}><b>${SIDES[side]}</b> ${result.brain} <small>${shortId(id)}</small></a>
      ${outcomeBadge(result)} ${mixed_brains[side] ? html`<span class="badge warn">Several brains</span>` : nothing}
    </div>`;
  const [first] = parting?.decisions ?? [];
  const goThere = () => run.showDecision(run.playback.decisions.findIndex(({ seq }) => seq === first?.seq));
  const differing = conditions.filter(({ same }) => !same).length;
  return html`<div class="comparison">
    <div class="pair">${records.map(head)}</div>
    <h2>Where they part ${first ? html`<button @click=${goThere}>Go there</button>` : nothing}</h2>
    ${
      parting
        ? html`<div class="pair">${records.map((record, side) => partingSide(parting.decisions[side], record))}</div>`
        : html`<p class="note">They made the same choices throughout.</p>`
    }
    ${table('Results', results)}${table('Cost and latency', costs)}
    ${table('Conditions', conditions, differing ? counted(differing, 'difference') : 'all match')}
  </div>`;
}
