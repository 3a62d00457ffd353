/**
 * The cars, the people and the signals at an instant between two frames.
 *
 * @import { DriveFrame, DriveLight, DriveSignal } from 'jevsim-protocol'
 * @import { Moment } from '../contract.js'
 * @import { Pose } from './polyline.js'
 */

import { blendAngle } from '../../run/run.js';
import { between, distance } from './polyline.js';

/** @typedef {Pose & {id: number, lamps: number, pitch: number}} Car */
/** @typedef {Pose & {id: number, state: typeof PEDESTRIAN_STATES[number]}} Pedestrian */
/** @typedef {Pose & {id: number, pitch: number, isMoving: boolean}} Cyclist */

const PEDESTRIAN_STATES = /** @type {const} */ (['standing', 'walking', 'knocked_down']);
/** Whoever moves faster than this between two frames was placed anew, and must not be seen to glide there. */
const LEAP_MPS = 70;
export const LAMPS = { brake: 1, left: 2, right: 4 };
export const LIGHT_COLORS = { red: '#ff3b30', yellow: '#ffb400', green: '#1fe88a' };

/** The slope between two positions, positive uphill. A car that barely moves gives no slope. @param {number[]} from @param {number[]} to */
export const pitchOf = (from, to) => (distance(from, to) > 0.05 ? Math.atan2(to[2] - from[2], distance(from, to)) : 0);

/**
 * Poses each row of a list in the frame, between where it was and where it will be.
 * @template {[id: number, ...rest: number[]]} Row
 * @param {Moment<DriveFrame>} moment
 * @param {(frame: DriveFrame) => Row[]} rowsOf
 * @param {(row: Row) => Pose} poseOf
 */
function moving({ from, to, blend }, rowsOf, poseOf) {
  const earlier = new Map(rowsOf(from).map((row) => [row[0], row]));
  const leapM = LEAP_MPS * Math.max(to.time_s - from.time_s, 0.1);
  return rowsOf(to).map((next) => {
    const [known, end] = [earlier.get(next[0]), poseOf(next)];
    const row = known && distance(poseOf(known).position, end.position) < leapM ? known : next;
    const start = poseOf(row);
    return {
      row,
      id: row[0],
      position: between(start.position, end.position, blend),
      heading: blendAngle(start.heading, end.heading, blend),
      pitch: pitchOf(start.position, end.position),
      isMoving: distance(start.position, end.position) > 0,
    };
  });
}

/** @param {number[]} row @returns {Pose} */
const poseOnRoad = ([, x, y, z, heading]) => ({ position: [x, y, z], heading });

/** @param {number[]} row @returns {Pose} */
const poseOnGround = ([, x, y, heading]) => ({ position: [x, y, 0], heading });

/** @param {Moment<DriveFrame>} moment @returns {Car[]} */
export const otherCars = (moment) =>
  moving(moment, ({ cars }) => cars, poseOnRoad).map((car) => ({ ...car, lamps: car.row[5] }));

/** @param {Moment<DriveFrame>} moment @returns {Cyclist[]} */
export const cyclists = (moment) => moving(moment, (frame) => frame.cyclists, poseOnRoad);

/** @param {Moment<DriveFrame>} moment @returns {Pedestrian[]} */
export const pedestrians = (moment) =>
  moving(moment, ({ people }) => people, poseOnGround).map((person) => ({
    ...person,
    state: PEDESTRIAN_STATES[person.row[4]],
  }));

/** The clock that signals go by. @param {Moment<DriveFrame>} moment */
export const cityTime = ({ from, to, blend }) => from.time_s + (to.time_s - from.time_s) * blend;

/** @param {DriveSignal} signal @param {number} timeS @returns {DriveLight} */
export function lightAt({ cycle_s, offset_s, green_s, yellow_s }, timeS) {
  const intoCycleS = (timeS + offset_s) % cycle_s;
  if (intoCycleS < green_s) return 'green';
  return intoCycleS < green_s + yellow_s ? 'yellow' : 'red';
}
