/**
 * The charts of a result: the abilities, and the score against cost and latency.
 *
 * @import { BrainKind } from 'jevsim-protocol'
 * @import { Abilities } from './api.js'
 */

import { html, nothing, svg } from '/vendor/lit-html/lit-html.js';
import { words } from '../format.js';
import { bar, range } from './parts.js';

/** @typedef {{brain: string, kind: BrainKind, color: string, abilities?: Abilities}} Series */

/** @param {Series[]} all */
export function abilitiesChart(all) {
  const group = (/** @type {string} */ ability) =>
    html`<div>
      <h3>${words(ability)}</h3>
      <ul>
        ${all.map(({ brain, kind, color, abilities }) => {
          if (!abilities?.[ability]) return nothing;
          const { score, ci, passed, puzzles } = abilities[ability];
          return html`<li class=${kind} title="${passed} of ${puzzles} puzzles; 95% interval ${range(ci)}">
            <span>${brain}</span>${bar(score, ci, color)}<b>${Math.round(score)}</b>
          </li>`;
        })}
      </ul>
    </div>`;
  const names = new Set(all.flatMap(({ abilities }) => Object.keys(abilities ?? {})));
  return html`<div class="abilities">${[...names].map(group)}</div>`;
}

const PLOT = { left: 30, right: 330, top: 12, bottom: 172 };
const LABEL_HEIGHT = 12;
const MAX_LABEL_CHARS = 18;

/**
 * Models are dots. A control has no cost and no latency, so it is a level line to measure them by.
 * @param {(Series & {score: number, x: number})[]} all Scores run from 0 to 100.
 * @param {string} title
 * @param {(x: number) => string} format
 */
export function tradeOffChart(all, title, format) {
  const { left, right, top, bottom } = PLOT;
  const models = all.filter(({ kind }) => kind === 'model');
  const most = Math.max(...models.map(({ x }) => x)) * 1.25 || 1;
  const xOf = (/** @type {number} */ x) => left + (x / most) * (right - left);
  const yOf = (/** @type {number} */ score) => bottom - (score / 100) * (bottom - top);
  let lastLabelY = -Infinity;
  // The names stand in a column at the right, where equal scores cannot cover each other.
  const marks = all
    .toSorted((first, second) => second.score - first.score)
    .map(({ brain, kind, color, score, x }, index) => {
      const y = yOf(score);
      const lowestY = bottom - (all.length - 1 - index) * LABEL_HEIGHT;
      lastLabelY = Math.max(Math.min(y, lowestY), lastLabelY + LABEL_HEIGHT);
      const name = brain.length > MAX_LABEL_CHARS ? `${brain.slice(0, MAX_LABEL_CHARS - 1)}…` : brain;
      const isModel = kind === 'model';
      return svg`<path class=${isModel ? 'leader' : 'level'} stroke=${color}
          d="M${isModel ? xOf(x) : left} ${y}H${right}L${right + 8} ${lastLabelY}" />
        ${isModel ? svg`<circle cx=${xOf(x)} cy=${y} r="5" fill=${color} />` : nothing}
        <text class=${kind} x=${right + 11} y=${lastLabelY + 3}>${name}</text>`;
    });
  const level = (/** @type {number} */ score) =>
    svg`<path class="grid" d="M${left} ${yOf(score)}H${right}" /><text x=${left - 6} y=${yOf(score) + 3} text-anchor="end">${score}</text>`;
  const tick = (/** @type {number} */ share) =>
    svg`<text x=${xOf(most * share)} y=${bottom + 16} text-anchor="middle">${format(most * share)}</text>`;
  const said = models.map(({ brain, score, x }) => `${brain}: ${Math.round(score)} at ${format(x)}`).join('; ');
  return html`<figure class="trade-off">
    <figcaption>${title}</figcaption>
    <svg viewBox="0 0 440 196" role="img" aria-label="${title}. ${said}">
      ${[0, 25, 50, 75, 100].map(level)}${[0, 0.4, 0.8].map(tick)}${marks}
    </svg>
  </figure>`;
}
