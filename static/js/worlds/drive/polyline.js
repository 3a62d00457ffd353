/**
 * Measuring and shifting lines of points.
 *
 * @import { Point } from '../contract.js'
 */

/** @typedef {{position: Point, heading: number}} Pose */

/** A sharp corner would otherwise throw its shifted point far away. */
const LONGEST_MITRE = 2;

/** The distance between two points, ignoring their heights. @param {readonly number[]} a @param {readonly number[]} b */
export const distance = (a, b) => Math.hypot(b[0] - a[0], b[1] - a[1]);

/** @param {readonly number[]} a @param {readonly number[]} b */
export const headingOf = (a, b) => Math.atan2(b[1] - a[1], b[0] - a[0]);

/** @param {Point} a @param {Point} b @param {number} share @returns {Point} */
export const between = (a, b, share) => [
  a[0] + (b[0] - a[0]) * share,
  a[1] + (b[1] - a[1]) * share,
  a[2] + (b[2] - a[2]) * share,
];

/** @param {Point} point @param {number} upM @returns {Point} */
export const raised = ([x, y, z], upM) => [x, y, z + upM];

/** A point given in a pose's own frame. @param {Pose} pose @param {number} aheadM @param {number} leftM @returns {Point} */
export function beside({ position: [x, y, z], heading }, aheadM, leftM, upM = 0) {
  const [cos, sin] = [Math.cos(heading), Math.sin(heading)];
  return [x + cos * aheadM - sin * leftM, y + sin * aheadM + cos * leftM, z + upM];
}

/** How far along the line each of its points is. @param {Point[]} line */
export function stations(line) {
  let sum = 0;
  return line.map((point, index) => (sum += index ? distance(line[index - 1], point) : 0));
}

/** @param {Point[]} line */
export const lengthOf = (line) => stations(line).at(-1) ?? 0;

/** The pose at a distance along the line. Past either end, the line goes straight on. @param {Point[]} line Two points or more. @param {number} alongM @returns {Pose} */
export function poseAlong(line, alongM) {
  let index = 1;
  while (index < line.length - 1 && alongM > distance(line[index - 1], line[index])) {
    alongM -= distance(line[index - 1], line[index]);
    index++;
  }
  const [a, b] = [line[index - 1], line[index]];
  return { position: between(a, b, alongM / (distance(a, b) || 1)), heading: headingOf(a, b) };
}

/** @param {Point[]} line @param {number} fromM @param {number} toM */
export function slice(line, fromM, toM) {
  const along = stations(line);
  const inner = line.filter((_, index) => along[index] > fromM + 0.01 && along[index] < toM - 0.01);
  return [poseAlong(line, fromM).position, ...inner, poseAlong(line, toM).position];
}

/** The parallel line, point for point. @param {Point[]} line @param {number} leftM @returns {Point[]} */
export function shifted(line, leftM, isRing = false) {
  return line.map((point, index) => {
    const before = isRing ? line[(index + line.length - 1) % line.length] : line[index - 1];
    const after = isRing ? line[(index + 1) % line.length] : line[index + 1];
    const arriving = before ? headingOf(before, point) : headingOf(point, after);
    const bend = (after ? headingOf(point, after) : arriving) - arriving;
    const halfBend = Math.atan2(Math.sin(bend), Math.cos(bend)) / 2;
    const mitre = Math.min(1 / Math.cos(halfBend), LONGEST_MITRE);
    return beside({ position: point, heading: arriving + halfBend }, 0, leftM * mitre);
  });
}

/** The area is positive if the ring runs anticlockwise. @param {readonly (readonly number[])[]} ring */
export function signedArea(ring) {
  return ring.reduce((sum, [x, y], index) => {
    const [nextX, nextY] = ring[(index + 1) % ring.length];
    return sum + (x * nextY - nextX * y) / 2;
  }, 0);
}

/** @param {readonly (readonly number[])[]} ring @param {number} z @returns {Point[]} */
export const atHeight = (ring, z) => ring.map(([x, y]) => [x, y, z]);

/** Gives the south-west and north-east corners. @param {readonly (readonly number[])[]} points */
export function boxAround(points) {
  const corner = (/** @type {(a: number, b: number) => number} */ pick) =>
    [0, 1].map((axis) => points.reduce((best, point) => pick(best, point[axis]), points[0][axis]));
  return [corner(Math.min), corner(Math.max)];
}
