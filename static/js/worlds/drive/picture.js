/** How the city is drawn. None of it changes a run, so it is kept in the browser and not in the record. */

import { readStored, store } from '../../storage.js';

export const DAYLIGHTS = /** @type {const} */ (['day', 'dusk', 'night']);
export const DETAILS = /** @type {const} */ (['auto', 'full', 'low']);

/** @typedef {typeof DAYLIGHTS[number]} Daylight */
/** @typedef {{daylight: Daylight, detail: typeof DETAILS[number]}} Picture */

/** @template {string} Value @param {string} name @param {readonly Value[]} values */
const kept = (name, values) =>
  values.find((value) => value === readStored('localStorage', `drive.${name}`)) ?? values[0];

/** @returns {Picture} */
export const loadPicture = () => ({ daylight: kept('daylight', DAYLIGHTS), detail: kept('detail', DETAILS) });

/** @param {Picture} picture */
export function savePicture(picture) {
  for (const [name, value] of Object.entries(picture)) store('localStorage', `drive.${name}`, value);
}
