/**
 * What lies over the scene: the next turn, the limit, the counters and the gauges.
 *
 * @import { DriveFrame, DriveTurn } from 'jevsim-protocol'
 * @import { Gauge } from '../contract.js'
 * @import { DriveRun } from './index.js'
 */

import { html, nothing } from '/vendor/lit-html/lit-html.js';
import { dollars } from '../../format.js';
import { HAZARDS } from './hazards.js';
import { countersOf, kmh, minutes, range, rangeText, usageOf } from './readings.js';

/** @type {Record<DriveTurn | 'arrive', [words: string, path: string]>} */
const TURNS = {
  left: ['Turn left', 'M12 14V9a3 3 0 0 0-3-3H3M6 2.8 2.8 6 6 9.2'],
  right: ['Turn right', 'M4 14V9a3 3 0 0 1 3-3h6M10 2.8 13.2 6 10 9.2'],
  straight: ['Go straight on', 'M8 14V2.5M4.5 6 8 2.5 11.5 6'],
  u_turn: ['Turn round', 'M12.5 14V6a3.5 3.5 0 0 0-7 0v6M2.5 9.2l3 3 3-3'],
  arrive: ['Destination', 'M4 14V2.5h8.5l-2 3 2 3H4'],
};
const HURRY_S = 20;

/** @param {DriveRun} run @returns {Gauge[]} */
export function gauges(run) {
  const { state, layout } = run;
  const { asked, failed, latency, tokens, costUsd } = usageOf(run);
  const leftS = layout.deadline_s - state.time_s;
  const isSpeeding = kmh(state.speed_mps) > kmh(state.limit_mps);
  /** @type {Gauge[]} */
  const ofFailures = failed > 0 ? [{ label: 'Failed', value: `${failed} of ${asked}`, tone: 'bad' }] : [];
  const ofModel = () => [
    { label: 'p50 / p90', ...latency },
    ...ofFailures,
    { label: 'Tokens', value: tokens.toLocaleString('en-US', { notation: 'compact' }) },
    { label: 'Cost', value: dollars(costUsd) },
  ];
  return [
    { label: 'Speed', value: String(kmh(state.speed_mps)), unit: 'km/h', tone: isSpeeding ? 'warn' : undefined },
    { label: 'To go', ...range(state.remaining_m) },
    { label: 'Due in', value: minutes(leftS), tone: leftS < HURRY_S ? 'warn' : undefined },
    ...(asked > 0 ? ofModel() : []),
  ];
}

/** @param {DriveRun} run */
function nextTurn({ state: { next_turn, remaining_m, limit_mps }, layout }) {
  const [words, path] = TURNS[next_turn?.turn ?? 'arrive'];
  const street = next_turn ? next_turn.street : layout.destination_street;
  return html`<section class="next-turn" aria-label="Next turn">
    <svg class="icon" viewBox="0 0 16 16" role="img" aria-label=${words}><path d=${path} /></svg>
    <p><b>${rangeText(next_turn?.in_m ?? remaining_m)}</b><span>${street || words}</span></p>
    <span class="limit" role="img" aria-label="Speed limit ${kmh(limit_mps)} km/h">${kmh(limit_mps)}</span>
  </section>`;
}

/** @param {DriveFrame} state */
function warnings({ autopilot, safety_brake, on_road, hazards }) {
  return html`<div class="row">
    ${autopilot ? nothing : html`<span class="badge info">Driven by hand</span>`}
    ${safety_brake ? html`<span class="badge bad">Safety brake</span>` : nothing}
    ${on_road ? nothing : html`<span class="badge warn">Off the road</span>`}
    ${hazards.map((kind) => html`<span class="badge warn" role="status">Armed: ${HAZARDS[kind].label}</span>`)}
  </div>`;
}

/** @param {DriveRun} run */
export function dashboard(run) {
  return html`<div class="dashboard">
    ${nextTurn(run)}
    <dl class="counters">
      ${countersOf(run).map(
        ({ label, value, tone }) =>
          html`<div class=${tone}>
            <dt>${label}</dt>
            <dd>${value}</dd>
          </div>`,
      )}
    </dl>
    ${warnings(run.state)}
  </div>`;
}
