/**
 * The first view of evaluations: the form, the leaderboard, and those that have been run.
 *
 * @import { BrainKind } from 'jevsim-protocol'
 * @import { Evaluation, Interval } from './api.js'
 * @import { PageContext } from '../router.js'
 */

import { html, nothing, render } from '/vendor/lit-html/lit-html.js';
import { getAll, getJson } from '../api.js';
import { dateTime, dollars } from '../format.js';
import { visitor } from '../visitor.js';
import { evaluationPage, isActive, poll } from './api.js';
import { importButtons } from './import.js';
import { OrderForm } from './order-form.js';
import { brainName, colorsOf, frame, latency, section, stateBadge } from './parts.js';
import { scoreCell } from './ranking.js';

/**
 * @typedef {object} Standing
 * @property {string} brain
 * @property {BrainKind} kind
 * @property {number} index
 * @property {Interval} index_ci
 * @property {number} cost_usd
 * @property {number | null} latency_ms
 * @property {{draw: number}} edition
 * @property {string | null} evaluation Its id, if the visitor may open it.
 */
/** @typedef {{version: number, items: Standing[]}} Leaderboard */

/** @param {Leaderboard} board */
function leaderboard({ version, items }) {
  const colorOf = colorsOf(items);
  /** @param {Standing} standing */
  const row = (standing) => {
    const { brain, kind, index, index_ci, cost_usd, latency_ms, edition, evaluation } = standing;
    const name = brainName(brain, kind);
    const price = kind === 'model' ? `, ${dollars(cost_usd)}, ${latency(latency_ms)}` : '';
    return html`<tr class=${kind === 'model' ? 'selected' : ''}>
      <th scope="row">
        ${evaluation ? html`<a href=${evaluationPage(evaluation)}>${name}</a>` : name}<small
          >Draw ${edition.draw}${price}</small
        >
      </th>
      <td>${scoreCell(index, index_ci, colorOf(standing))}</td>
    </tr>`;
  };
  const table = html`<table class="list ranking">
    <thead>
      <tr>
        <th>Brain</th>
        <th class="measure">Index</th>
      </tr>
    </thead>
    <tbody>
      ${items.map(row)}
    </tbody>
  </table>`;
  const none = html`<p class="empty">No whole gauntlet has been run here yet. The controls alone cost nothing.</p>`;
  return section(
    'Leaderboard',
    items.length > 0 ? table : none,
    `Each brain's latest whole gauntlet of version ${version} on this server.`,
  );
}

/** @param {Evaluation[]} evaluations */
function history(evaluations) {
  /** @param {Evaluation} evaluation */
  const row = (evaluation) => {
    const { id, title, brains, created_at_ms, cost_usd, state, runs, runs_done } = evaluation;
    return html`<tr>
      <th scope="row"><a href=${evaluationPage(id)}>${title}</a><small>${brains.join(', ')}</small></th>
      <td class="minor">${dateTime(created_at_ms)}</td>
      <td>${stateBadge(evaluation)}${state === 'running' ? html`<small>${runs_done} of ${runs}</small>` : nothing}</td>
      <td class="number">${dollars(cost_usd)}</td>
    </tr>`;
  };
  const table = html`<table class="list">
    <thead>
      <tr>
        <th>Evaluation</th>
        <th class="minor">Started</th>
        <th>State</th>
        <th class="number">Spent</th>
      </tr>
    </thead>
    <tbody>
      ${evaluations.map(row)}
    </tbody>
  </table>`;
  return section(
    'History',
    evaluations.length > 0 ? table : html`<p class="empty">Nothing has been evaluated yet.</p>`,
  );
}

/** @param {PageContext} context */
export async function showOverview({ root, query, worlds, signal }) {
  const mayStart = visitor.role !== 'guest';
  /** @type {Evaluation[]} */
  let evaluations = [];
  /** @type {Leaderboard} */
  let board;
  async function load() {
    evaluations = await getAll('/api/evaluations');
    board = await getJson('/api/leaderboard', signal);
  }
  const [brains, suites, maps] = await Promise.all([
    getAll('/api/brains'),
    getAll('/api/suites'),
    getAll('/api/maps'),
    load(),
  ]);
  const form = mayStart && new OrderForm({ brains, suites, maps, worlds }, query.getAll('brain'), draw, signal);

  function draw() {
    const header = html`<div class="title">
        <h1>Evaluations</h1>
        <p class="note">Measure a brain against the controls, and see where it fails.</p>
      </div>
      <div class="row">${mayStart ? importButtons(signal) : nothing}</div>`;
    const start = form ? form.render() : html`<p class="empty"><a href="/sign-in">Sign in</a> to start one.</p>`;
    const body = html`<div class="pair">${section('New evaluation', start)}${leaderboard(board)}</div>
      ${mayStart ? history(evaluations) : nothing}`;
    render(frame(header, body), root);
  }

  draw();
  poll(
    () => load().then(draw),
    () => evaluations.some(isActive),
    signal,
  );
}
