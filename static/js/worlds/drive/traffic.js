/**
 * The cars and the signals at an instant between two frames.
 *
 * @import { DriveFrame, DriveLight, DriveSignal } from 'jevsim-protocol'
 * @import { Moment } from '../contract.js'
 * @import { Pose } from './polyline.js'
 */

import { blendAngle } from '../../run/run.js';
import { between, distance } from './polyline.js';

/** @typedef {Pose & {id: number, lamps: number, pitch: number}} Car */

export const LAMPS = { brake: 1, left: 2, right: 4 };
export const LIGHT_COLORS = { red: '#ff3b30', yellow: '#ffb400', green: '#1fe88a' };

/** Upwards is positive. A car that barely moves gives no slope. @param {number[]} from @param {number[]} to */
export const pitchOf = (from, to) => (distance(from, to) > 0.05 ? Math.atan2(to[2] - from[2], distance(from, to)) : 0);

/** @param {Moment<DriveFrame>} moment @returns {Car[]} */
export function otherCars({ from, to, blend }) {
  const earlier = new Map(from.cars.map((car) => [car[0], car]));
  return to.cars.map((car) => {
    const [id, x, y, z, heading] = car;
    const [, fromX, fromY, fromZ, fromHeading, lamps] = earlier.get(id) ?? car;
    return {
      id,
      lamps,
      position: between([fromX, fromY, fromZ], [x, y, z], blend),
      heading: blendAngle(fromHeading, heading, blend),
      pitch: pitchOf([fromX, fromY, fromZ], [x, y, z]),
    };
  });
}

/** The clock that signals go by. @param {Moment<DriveFrame>} moment */
export const cityTime = ({ from, to, blend }) => from.time_s + (to.time_s - from.time_s) * blend;

/** @param {DriveSignal} signal @param {number} timeS @returns {DriveLight} */
export function lightAt({ cycle_s, offset_s, green_s, yellow_s }, timeS) {
  const intoCycleS = (timeS + offset_s) % cycle_s;
  if (intoCycleS < green_s) return 'green';
  return intoCycleS < green_s + yellow_s ? 'yellow' : 'red';
}
