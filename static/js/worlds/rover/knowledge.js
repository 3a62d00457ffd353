/**
 * What the rover knew at one decision. It is drawn from that decision's situation alone, so it never learns anything.
 *
 * @import { RoverOption, RoverScenery, RoverSituation } from 'jevsim-protocol'
 */

import { html } from '/vendor/lit-html/lit-html.js';
import { clock, figure, words } from '../../format.js';
import { facts } from '../../shell/widgets.js';
import { chart } from './chart.js';
import { countOf, sampleList, stormReport } from './mission.js';

/** @param {RoverOption[]} options @param {string | null | undefined} choice */
const estimates = (options, choice) =>
  html`<table class="rover-estimates">
    <caption>
      Estimates, leaving at once
    </caption>
    <thead>
      <tr>
        <th>Action</th>
        <th>Cells</th>
        <th>In storm</th>
        <th>Seconds</th>
        <th>Energy</th>
        <th>Then home</th>
      </tr>
    </thead>
    <tbody>
      ${options.map(
        ({ id, label, offered, distance_cells, storm_cells, travel_s, work_s, energy, home_energy }) =>
          html`<tr class=${id === choice ? 'chosen' : offered ? '' : 'rejected'}>
            <td>${label}${id === choice ? ' (chosen)' : offered ? '' : ' (not offered)'}</td>
            ${[distance_cells, storm_cells, travel_s + work_s, energy, home_energy].map((value) => html`<td>${figure(value)}</td>`)}
          </tr>`,
      )}
    </tbody>
  </table>`;

/** @param {RoverScenery} scenery @param {RoverSituation} situation @param {string | null | undefined} choice */
export function knowledgeAt(scenery, situation, choice) {
  const { triggers, previous, time_s, storm, samples, options } = situation;
  const known = {
    ...situation,
    at: situation.cell,
    sensorCells: situation.sensor_cells,
    route: options.find(({ id }) => id === choice)?.route,
    memory: { nowS: time_s, seenS: situation.ground_seen_s },
  };
  return html`<div class="rover-knowledge">
      ${chart(scenery, known)}
      <div>
        ${facts([
          ['Asked because', triggers.map(words).join(', ')],
          ['Previous action', previous ? `${previous.label}${previous.completed ? '' : ', unfinished'}` : '–'],
          ['Time left', clock(situation.remaining_s)],
          ['Battery', figure(situation.battery)],
          ['Cargo', `${countOf(situation, 'aboard')} / ${scenery.cargo_slots}`],
          ['Sensor range', `${situation.sensor_cells} cells`],
        ])}
        <p class="note">${storm ? stormReport(storm, time_s) : 'No storm is known.'}</p>
        ${sampleList(samples, situation.samples_seen_s, time_s)}
      </div>
    </div>
    ${estimates(options, choice)}`;
}
