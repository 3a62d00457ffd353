/**
 * The side panel's settings for the city: its traffic, people and weather, and how it is drawn.
 *
 * @import { DriveWeather } from 'jevsim-protocol'
 * @import { DriveContext } from './index.js'
 * @import { Picture } from './picture.js'
 */

import { html, nothing } from '/vendor/lit-html/lit-html.js';
import { words } from '../../format.js';
import { picker, segments } from '../../shell/widgets.js';
import { visitor } from '../../visitor.js';
import { DAYLIGHTS, DETAILS, savePicture } from './picture.js';

/** @type {DriveWeather[]} */
const WEATHERS = ['dry', 'rain', 'fog', 'snow'];
const DENSITIES = /** @type {const} */ ([
  { field: 'cars', label: 'Cars', unit: '', steps: [0, 10, 20, 40, 70, 100, 200] },
  { field: 'parked_percent', label: 'Parking taken', unit: '%', steps: [0, 25, 50, 75, 100] },
  { field: 'pedestrians', label: 'Pedestrians', unit: '', steps: [0, 10, 30, 80, 150, 300, 500] },
  { field: 'cyclists', label: 'Cyclists', unit: '', steps: [0, 5, 10, 20, 50, 100, 200] },
]);

const detailName = (/** @type {string} */ detail) => (detail === 'auto' ? 'Auto' : `${words(detail)} detail`);

/** @param {DriveContext} context */
function conditions({ run, refresh }) {
  const { weather, notice } = run.layout;
  const isFixed = !run.takesCommands || run.status !== 'idle';
  /** @param {object} change */
  const set = (change) => {
    const command = { type: 'set_conditions', ...change };
    run.send(command);
    run.keep(command);
    refresh();
  };
  /** @param {typeof DENSITIES[number]} density */
  const densityPicker = ({ field, label, unit, steps }) => {
    const now = run.layout[field];
    const amounts = [...new Set([...steps, now])].sort((a, b) => a - b);
    const options = amounts.map((amount) => ({ value: String(amount), label: amount + unit }));
    return picker(label, options, String(now), (amount) => set({ [field]: Number(amount) }), isFixed);
  };
  const weathers = WEATHERS.map((value) => ({ value, label: words(value) }));
  return html`<h3>Conditions</h3>
    <div class="conditions">
      ${DENSITIES.map(densityPicker)}
      ${picker('Weather', weathers, weather, (chosen) => set({ weather: chosen }), isFixed)}
    </div>
    ${notice ? html`<p class="note reason">${notice}</p>` : nothing}
    ${run.live && isFixed ? html`<p class="note">These are set before a run starts. Reset to change them.</p>` : nothing}`;
}

/** @param {DriveContext} context @param {Picture} picture @param {() => void} addCity */
export function cityPanel(context, picture, addCity) {
  /** @param {Partial<Picture>} change */
  const set = (change) => {
    savePicture(Object.assign(picture, change));
    context.refresh();
  };
  return html`<div class="drive-panel">
    ${context.run.live && visitor.role === 'operator' ? html`<button @click=${addCity}>Add your own neighbourhood…</button>` : nothing}
    ${conditions(context)}
    <h3>Picture</h3>
    <div class="row">
      ${segments('Daylight', DAYLIGHTS, picture.daylight, (daylight) => set({ daylight }), words)}
      ${segments('Detail', DETAILS, picture.detail, (detail) => set({ detail }), detailName)}
    </div>
    <p class="note">
      These change only the picture. Low detail leaves out shadows, trees and far parked cars. Auto turns to it when
      frames are slow.
    </p>
  </div>`;
}
