/**
 * Who did best: the ranking and its charts, for one evaluation or for two together.
 *
 * @import { Interval, Ranked } from './api.js'
 */

import { html, nothing } from '/vendor/lit-html/lit-html.js';
import { dollars, figure } from '../format.js';
import { abilitiesChart, tradeOffChart } from './charts.js';
import { bar, brainName, colorsOf, latency, range, section } from './parts.js';

/** The gauntlet ranks by its index, and a suite by the percentage of runs that succeed. @param {Ranked} result */
function rowsOf({ ranking, brains }) {
  const hasIndex = ranking.some(({ brain }) => brains[brain].index !== undefined);
  const colorOf = colorsOf(ranking);
  const rows = ranking.map((rank) => {
    const { index, index_ci, abilities } = brains[rank.brain];
    const successes = rank.success_rate === null ? undefined : rank.success_rate * 100;
    const interval = /** @type {Interval} */ (index_ci ?? rank.success_ci.map((end) => end * 100));
    return { ...rank, abilities, interval, score: hasIndex ? index : successes, color: colorOf(rank) };
  });
  return { rows, hasIndex };
}

/** @param {Ranked} result */
export function rankingSections(result) {
  const { rows, hasIndex } = rowsOf(result);
  const measure = hasIndex ? 'Index' : 'Success (%)';
  const table = html`<table class="list ranking">
    <thead>
      <tr>
        <th class="tools">Rank</th>
        <th>Brain</th>
        <th class="measure">${measure}</th>
        <th class="minor number">${hasIndex ? 'Success (%)' : 'Mean score'}</th>
        <th class="minor number">Cost a run</th>
        <th class="minor number">Latency</th>
      </tr>
    </thead>
    <tbody>
      ${rows.map((row) => {
        const other = hasIndex ? row.success_rate && row.success_rate * 100 : row.score_mean;
        return html`<tr class=${row.kind === 'model' ? 'selected' : ''}>
          <td>${row.rank ?? '–'}</td>
          <th scope="row">${brainName(row.brain, row.kind)}</th>
          <td>${row.score === undefined ? 'Too few runs so far' : scoreCell(row.score, row.interval, row.color)}</td>
          <td class="minor number">${other === null ? '–' : figure(other)}</td>
          <td class="minor number">${row.kind === 'model' ? dollars(row.cost_per_run_usd ?? 0) : '–'}</td>
          <td class="minor number">${latency(row.latency_p50_ms)}</td>
        </tr>`;
      })}
    </tbody>
  </table>`;
  const models = rows.filter(({ kind }) => kind === 'model');
  const verdicts = html`<ul class="verdicts" aria-label="Verdicts">
    ${models.map(({ brain, color, sentence }) => html`<li .style=${`--color: ${color}`}><b>${brain}</b> ${sentence}</li>`)}
  </ul>`;
  const scored = rows.flatMap((row) => (row.score === undefined ? [] : [{ ...row, score: row.score }]));
  const against = (/** @type {'cost_per_run_usd' | 'latency_p50_ms'} */ key) =>
    scored.map((row) => ({ ...row, x: row[key] ?? 0 }));
  const tradeOffs = () =>
    html`<div class="pair">
      ${tradeOffChart(against('cost_per_run_usd'), `${measure} against the cost of a run`, dollars)}
      ${tradeOffChart(against('latency_p50_ms'), `${measure} against median latency`, (ms) => `${figure(ms)} ms`)}
    </div>`;
  return html`${models.length > 0 ? verdicts : nothing}
  ${section('Ranking', table, 'A whisker is the 95% interval. Brains that cannot be told apart share a rank.')}
  ${hasIndex ? section('Abilities', abilitiesChart(rows)) : nothing}
  ${scored.some(({ kind }) => kind === 'model') ? section('Cost and latency', tradeOffs()) : nothing}`;
}

/** @param {number} score @param {Interval} interval @param {string} color */
export const scoreCell = (score, interval, color) =>
  html`<div class="score">
    <b>${Math.round(score)}</b>${bar(score, interval, color)}<small>${range(interval)}</small>
  </div>`;
