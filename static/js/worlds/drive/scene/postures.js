/**
 * Where the joints of a person and the tubes of a bicycle are, as `[ahead, left, up]` in metres from the ground below.
 *
 * @import { Point } from '../../contract.js'
 */

/** @typedef {Record<'hip' | 'knee' | 'ankle' | 'shoulder' | 'elbow' | 'hand', Point>} Side */
/** @typedef {{pelvis: Point, chest: Point, head: Point, sides: Side[]}} Posture */

const THIGH_M = 0.44;
const SHIN_M = 0.43;
const ARM_HALF_M = 0.29;
const ANKLE_M = 0.07;
const SIDES = [1, -1];

/** The end of a bone that hangs from `joint`, swung forwards by `angle`. @param {Point} joint @param {number} angle @param {number} lengthM @returns {Point} */
const hanging = ([x, y, z], angle, lengthM) => [x + Math.sin(angle) * lengthM, y, z - Math.cos(angle) * lengthM];

/** @param {number} phase One turn is two steps. @param {number} stride From 0, standing, to 1. @returns {Posture} */
export function walking(phase, stride) {
  const swing = Math.sin(phase) * stride * 0.45;
  const hipM = ANKLE_M + (THIGH_M + SHIN_M) * Math.cos(swing * 0.8);
  const leanM = stride * 0.04;
  const sides = SIDES.map((side) => {
    // The knee bends while its leg comes forward.
    const bend = stride * (0.12 + Math.max(Math.cos(phase) * side, 0) * 0.85);
    const [hip, shoulder] = /** @type {Point[]} */ ([[0, side * 0.09, hipM], [leanM, side * 0.22, hipM + 0.49]]); // prettier-ignore
    const knee = hanging(hip, swing * side + bend * 0.35, THIGH_M);
    const elbow = hanging([leanM, side * 0.26, shoulder[2]], -swing * side - 0.05, ARM_HALF_M);
    const ankle = hanging(knee, swing * side - bend * 0.65, SHIN_M);
    return { hip, knee, ankle, shoulder, elbow, hand: hanging(elbow, -swing * side + 0.2 + stride * 0.3, ARM_HALF_M) };
  });
  return { pelvis: [0, 0, hipM - 0.04], chest: [leanM, 0, hipM + 0.56], head: [leanM * 1.5, 0, hipM + 0.69], sides };
}

export const BICYCLE_WHEEL_M = 0.34;

/** @satisfies {Record<string, Point>} */
export const BICYCLE = {
  rearHub: [-0.53, 0, BICYCLE_WHEEL_M],
  frontHub: [0.55, 0, BICYCLE_WHEEL_M],
  crank: [-0.08, 0, 0.29],
  saddle: [-0.28, 0, 0.92],
  seatLug: [-0.24, 0, 0.78],
  headTube: [0.39, 0, 0.82],
  stem: [0.34, 0, 1.04],
};
const CRANK_M = 0.17;
export const GRIP_LEFT_M = 0.27;

/** @param {number} phase Of the left pedal, forwards from the bottom. @returns {Posture} */
export function pedalling(phase) {
  const [saddleX, , saddleZ] = BICYCLE.saddle;
  const sides = SIDES.map((side) => {
    /** @type {Point} */
    const hip = [saddleX, side * 0.1, saddleZ + 0.07];
    const ankle = hanging([BICYCLE.crank[0], side * 0.13, BICYCLE.crank[2] + ANKLE_M], -phase, CRANK_M * side);
    const [aheadM, downM] = [ankle[0] - hip[0], hip[2] - ankle[2]];
    const bend = Math.acos(Math.min(Math.hypot(aheadM, downM) / (THIGH_M + SHIN_M), 1));
    return /** @type {Side} */ ({
      hip,
      knee: hanging(hip, Math.atan2(aheadM, downM) + bend, THIGH_M),
      ankle,
      shoulder: [0, side * 0.21, 1.42],
      elbow: [0.12, side * 0.28, 1.19],
      hand: [BICYCLE.stem[0], side * GRIP_LEFT_M, BICYCLE.stem[2]],
    });
  });
  return { pelvis: [saddleX - 0.03, 0, saddleZ + 0.03], chest: [0.04, 0, 1.48], head: [0.13, 0, 1.6], sides };
}
