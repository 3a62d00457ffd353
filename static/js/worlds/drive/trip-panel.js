/**
 * The side panel's account of the trip: the routes, what the driver faces, and what the model has taken.
 *
 * @import { DriveRoute, DriveSituation } from 'jevsim-protocol'
 * @import { DriveRun } from './index.js'
 */

import { html, nothing } from '/vendor/lit-html/lit-html.js';
import { dollars, words } from '../../format.js';
import { facts } from '../../shell/widgets.js';
import { kmh, minutes, rangeText, usageOf } from './readings.js';

/** @param {DriveRun} run */
function routes(run) {
  const { route, alternatives, destination_street } = run.layout;
  const figures = (/** @type {DriveRoute} */ { length_m, time_s }) =>
    html`<span title="The time is at the speed limits, with no waiting"
      >${rangeText(length_m)} · ${minutes(time_s)}</span
    >`;
  const take = (/** @type {number} */ index) =>
    html`<button
      aria-label="Take alternative ${index + 1}"
      ?disabled=${!run.takesCommands}
      @click=${() => run.send({ type: 'choose_route', index })}
    >
      Take
    </button>`;
  return html`<h3>To ${destination_street || 'a street with no name'}</h3>
    <ul class="routes">
      <li><b>Route</b>${figures(route)}</li>
      ${alternatives.map(
        (other, index) =>
          html`<li class="alternative">
            <b>Alternative ${index + 1}</b>${figures(other)}${run.live ? take(index) : nothing}
          </li>`,
      )}
    </ul>`;
}

/** @param {DriveSituation} situation */
function ahead({ street, target_mps, target_reason, junction, car_ahead }) {
  const control = junction?.light
    ? `${junction.light} light`
    : junction?.control === 'none'
      ? 'junction'
      : junction?.control;
  return html`<h3>${street ? `On ${street}` : 'At the latest decision'}</h3>
    ${facts([
      ['Target', `${kmh(target_mps)} km/h`],
      ['Set by', words(target_reason)],
      [words(control ?? 'junction'), junction ? rangeText(junction.line_m) : '–'],
      ['Car ahead', car_ahead ? rangeText(car_ahead.gap_m) : '–'],
    ])}`;
}

/** @param {DriveSituation} situation */
function peopleInSight({ people }) {
  if (people.length === 0) return nothing;
  const place = (/** @type {typeof people[number]} */ { ahead_m, left_m }) =>
    `${rangeText(Math.abs(ahead_m))} ${ahead_m < 0 ? 'behind' : 'ahead'}, ${rangeText(Math.abs(left_m))} ${left_m < 0 ? 'right' : 'left'}`;
  return html`<h3>People that the driver sees</h3>
    <ul class="sightings">
      ${people.map((person) => html`<li><b>${words(person.doing)}</b> ${place(person)}</li>`)}
    </ul>`;
}

/** @param {DriveRun} run */
function rejections({ decision }) {
  const rejected = (decision?.candidates ?? []).filter(({ offered }) => !offered);
  if (rejected.length === 0) return nothing;
  const reasons = [...new Set(rejected.map(({ risk }) => risk))];
  const labelsFor = (/** @type {unknown} */ reason) =>
    rejected.filter(({ risk }) => risk === reason).map(({ label }) => label);
  return html`<h3>Rejected before the brain saw them</h3>
    <ul class="rejections">
      ${reasons.map((reason) => html`<li><b>${words(reason ?? 'unsafe')}</b> ${labelsFor(reason).join(' · ')}</li>`)}
    </ul>`;
}

/** @param {DriveRun} run */
function usage(run) {
  const { asked, failed, latency, tokens, costUsd } = usageOf(run);
  if (asked === 0) return nothing;
  return html`<h3>The model so far</h3>
    ${facts([
      ['Asked', asked.toLocaleString('en-US')],
      ['Failed', failed.toLocaleString('en-US')],
      ['p50 / p90', Object.values(latency).join(' ')],
      ['Tokens', tokens.toLocaleString('en-US')],
      ['Cost', dollars(costUsd)],
    ])}`;
}

/** One decision's situation, for the inspector. @param {DriveSituation} situation @param {string | null | undefined} choice */
export function knowledge(situation, choice) {
  const row = (
    /** @type {DriveSituation['options'][number]} */ { id, progress_m, end_speed_mps, speeds, risk, offered },
  ) =>
    html`<tr class=${id === choice ? 'chosen' : offered ? '' : 'rejected'}>
      <th scope="row"><code>${id}</code>${id === choice ? ' (chosen)' : nothing}</th>
      <td>${progress_m.toFixed(1)} m</td>
      <td>${kmh(end_speed_mps)} km/h</td>
      <td>${words(risk ?? (speeds ? 'over the limit' : 'clear'))}${offered ? nothing : ', not offered'}</td>
    </tr>`;
  return html`<div class="drive-panel">
    ${ahead(situation)}
    ${facts([
      ['Speed', `${kmh(situation.speed_mps)} km/h`],
      ['Limit', `${kmh(situation.limit_mps)} km/h`],
      ['Weather', words(situation.weather)],
      ['To go', rangeText(situation.remaining_m)],
    ])}
    ${peopleInSight(situation)}
    <h3>Each manoeuvre, driven for 3 s</h3>
    <table class="rollouts">
      <thead>
        <tr>
          <th>Manoeuvre</th>
          <th>Progress</th>
          <th>End speed</th>
          <th>Outcome</th>
        </tr>
      </thead>
      <tbody>
        ${situation.options.map(row)}
      </tbody>
    </table>
  </div>`;
}

/** @param {DriveRun} run */
export function tripPanel(run) {
  const { situation } = run;
  return html`<div class="drive-panel">
    ${routes(run)}${situation ? [ahead(situation), peopleInSight(situation)] : nothing}${usage(run)}${rejections(run)}
  </div>`;
}
