/**
 * The side panel's settings for the city: its traffic and weather, and how it is drawn.
 *
 * @import { DriveWeather } from 'jevsim-protocol'
 * @import { DriveContext } from './index.js'
 * @import { Picture } from './picture.js'
 */

import { html, nothing } from '/vendor/lit-html/lit-html.js';
import { words } from '../../format.js';
import { picker, segments } from '../../shell/widgets.js';
import { DAYLIGHTS, DETAILS, savePicture } from './picture.js';

/** @type {DriveWeather[]} */
const WEATHERS = ['dry', 'rain', 'fog', 'snow'];
const CAR_COUNTS = [0, 10, 20, 40, 70, 100, 200];

/** @param {DriveContext} context */
function conditions({ run, refresh }) {
  const { cars, weather, notice } = run.layout;
  const isFixed = !run.takesCommands || run.status !== 'idle';
  /** @param {object} change */
  const set = (change) => {
    run.send({ type: 'set_conditions', ...change });
    refresh();
  };
  const counts = [...new Set([...CAR_COUNTS, cars])].sort((a, b) => a - b).map(String);
  const options = (/** @type {string[]} */ values) => values.map((value) => ({ value, label: words(value) }));
  return html`<h3>Conditions</h3>
    <div class="row">
      ${picker('Cars', options(counts), String(cars), (count) => set({ cars: Number(count) }), isFixed)}
      ${picker('Weather', options(WEATHERS), weather, (chosen) => set({ weather: chosen }), isFixed)}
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
    ${context.run.live ? html`<button @click=${addCity}>Add your own neighbourhood…</button>` : nothing}
    ${conditions(context)}
    <h3>Picture</h3>
    <div class="row">
      ${segments('Daylight', DAYLIGHTS, picture.daylight, (daylight) => set({ daylight }), words)}
      ${segments(
        'Detail',
        DETAILS,
        picture.detail,
        (detail) => set({ detail }),
        (detail) => `${words(detail)} detail`,
      )}
    </div>
    <p class="note">These change only the picture. Low detail leaves out shadows and trees, for a slow device.</p>
  </div>`;
}
