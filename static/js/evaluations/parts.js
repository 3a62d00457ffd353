/**
 * Small pieces that the views of evaluations share.
 *
 * @import { BrainKind } from 'jevsim-protocol'
 * @import { Evaluation, Interval } from './api.js'
 */

import { html, nothing } from '/vendor/lit-html/lit-html.js';
import { words } from '../format.js';

const STATE_TONES = { queued: '', running: 'info', stopped: 'warn', done: 'good' };
const MODEL_COLORS = ['#5ee0ff', '#ff9ad5', '#ffcd70', '#b9a2ff', '#ffa36e', '#7fb0ff'];
const CONTROL_COLORS = { oracle: '#8dffb8', rules: '#d3dcea', matcher: '#93a1b6', random: '#66758b' };

/** @param {Evaluation} evaluation */
export const stateBadge = ({ state }) => html`<span class="badge ${STATE_TONES[state]}">${words(state)}</span>`;

/** @param {string} brain @param {BrainKind} kind */
export const brainName = (brain, kind) =>
  html`${brain}${kind === 'model' ? nothing : html` <span class="badge">control</span>`}`;

/** Gives each model a colour of its own, and each control the same one everywhere. @param {{brain: string, kind: BrainKind}[]} rows */
export function colorsOf(rows) {
  const models = rows.flatMap(({ brain, kind }) => (kind === 'model' ? [brain] : [])).sort();
  return (/** @type {{brain: string, kind: BrainKind}} */ { brain, kind }) =>
    kind === 'model' ? MODEL_COLORS[models.indexOf(brain) % MODEL_COLORS.length] : CONTROL_COLORS[kind];
}

/** A value from 0 to 100 as a bar, with its interval as a whisker. @param {number} value @param {Interval} interval @param {string} color */
export const bar = (value, [low, high], color) =>
  html`<span class="score-bar" aria-hidden="true" .style=${`--color: ${color}`}>
    <span class="value" .style=${`width: ${value}%`}></span>
    <span class="whisker" .style=${`left: ${low}%; width: ${high - low}%`}></span>
  </span>`;

/** @param {Interval} interval */
export const range = (interval) => interval.map(Math.round).join(' to ');

/** @param {number | null | undefined} latencyMs */
export const latency = (latencyMs) => (typeof latencyMs === 'number' ? `${latencyMs} ms` : '–');

/** @param {string} title @param {unknown} body @param {string} [note] */
export const section = (title, body, note) =>
  html`<section class="part" aria-label=${title}>
    <h2>${title}</h2>
    ${note ? html`<p class="note">${note}</p>` : nothing}${body}
  </section>`;

/** @param {unknown} header @param {unknown} body */
export const frame = (header, body) =>
  html`<link rel="stylesheet" href="/css/evaluations.css" />
    <div class="evaluations">
      <div>
        <header>${header}</header>
        ${body}
      </div>
    </div>`;
