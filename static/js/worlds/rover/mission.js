/**
 * The Mission panel: the objective, the battery, the weather and what has been found.
 *
 * @import { RoverFrame, RoverLayout, RoverObjective, RoverSample, RoverScenery, RoverStorm } from 'jevsim-protocol'
 * @import { Run } from '../../run/run.js'
 */

import { html, nothing } from '/vendor/lit-html/lit-html.js';
import { clock, counted, figure } from '../../format.js';

/** @type {Record<RoverObjective, string>} */
export const OBJECTIVES = { water: 'Investigate past water', minerals: 'Find unusual minerals' };

/** @param {{samples: RoverSample[]}} known @param {RoverSample['status']} wanted */
export const countOf = ({ samples }, wanted) => samples.filter(({ status }) => status === wanted).length;

/** @param {number} seenS @param {number} nowS */
export const sighting = (seenS, nowS) => (seenS >= nowS ? 'in view' : `seen ${clock(seenS)}`);

/** @param {number} battery */
export const batteryTone = (battery) => (battery < 20 ? 'bad' : battery < 40 ? 'warn' : undefined);

/** @param {RoverStorm} storm @param {number} nowS */
export function stormReport({ center, radius_cells, remaining_s, ends_s, seen_s, rover_inside }, nowS) {
  if (remaining_s === 0) return `The storm blew over at ${clock(ends_s)}.`;
  const where = `Storm at (${center.join(', ')}), radius ${figure(radius_cells)} cells, ${sighting(seen_s, nowS)}`;
  const effect = `${rover_inside ? 'The rover is inside' : 'Inside it'}: triple energy, half the sensor range`;
  return `${where}. Ends in ${Math.ceil(remaining_s)} s. ${effect}.`;
}

/** Lists the samples, newest first. @param {RoverSample[]} samples @param {number[]} seenS @param {number} nowS @param {boolean} [isOver] */
export function sampleList(samples, seenS, nowS, isOver = false) {
  if (samples.length === 0) return html`<p class="empty">No sample has been discovered.</p>`;
  const rows = samples.map(({ name, cell, status, properties, points }, index) => {
    const [tone, standing] = {
      on_ground: ['', sighting(seenS[index] ?? nowS, nowS)],
      aboard: isOver ? ['warn', 'aboard, not credited'] : ['info', 'aboard'],
      delivered: [points ? 'good' : '', `delivered, ${counted(points ?? 0, 'point')}`],
    }[status];
    return html`<li>
      <span class="name"><b>${name}</b> <small>(${cell.join(', ')})</small></span>
      <span class="badge ${tone}">${standing}</span>
      <p class="note">${properties ? properties.join('; ') || 'Nothing of note' : 'Not inspected'}</p>
    </li>`;
  });
  return html`<ul class="rover-samples" aria-label="Discoveries">
    ${rows.reverse()}
  </ul>`;
}

/** @param {string} name @param {number} share @param {string} text @param {string} [tone] */
const meter = (name, share, text, tone = '') =>
  html`<div class="rover-meter ${tone}">
    <span>${name}</span><b>${text}</b>
    <div><div .style=${`width: ${share * 100}%`}></div></div>
  </div>`;

/** @param {RoverScenery} scenery @param {Run<RoverLayout, RoverFrame>} run */
export function missionPanel(scenery, { state, layout, status }) {
  const duration_s = layout.duration_s ?? scenery.duration_s;
  const { objective, battery, energy_used, time_s, task, storm, storm_introduced, stranded, sensor_cells } = state;
  const unsensed = storm_introduced ? 'A storm was introduced, and the rover has not sensed it.' : 'No storm is known.';
  const doing = task && `${task.label}${task.progress === null ? ', driving' : ''}`;
  return html`<div class="rover-mission">
    <header>
      <h2>${OBJECTIVES[objective]}</h2>
      <span class="badge ${state.science ? 'good' : ''}">${counted(state.science, 'point')}</span>
    </header>
    <div class="meters">
      ${meter('Battery', battery / 100, `${battery.toFixed(0)} · ${energy_used.toFixed(1)} used`, batteryTone(battery))}
      ${meter('Time left', 1 - time_s / duration_s, clock(duration_s - time_s))}
    </div>
    ${stranded ? html`<p class="note reason">Stranded: the battery ran out away from the base.</p>` : nothing}
    <p class="note">${doing ?? 'Standing by'}. Sensors reach ${sensor_cells} cells.</p>
    <p class="note weather ${storm?.remaining_s ? 'reason' : ''}">${storm ? stormReport(storm, time_s) : unsensed}</p>
    ${sampleList(layout.samples, state.samples_seen_s, time_s, status === 'ended')}
  </div>`;
}
