/**
 * The paint on the roads: lane lines, stop lines, arrows, crossings, cycle lanes and parking bays.
 *
 * @import { DriveControl, DriveLane, DriveTurn } from 'jevsim-protocol'
 * @import { Point } from '../../contract.js'
 * @import { Pose } from '../polyline.js'
 * @import { GroundPlan } from './ground-plan.js'
 */

import { beside, distance, headingOf, lengthOf, poseAlong, shifted, slice } from '../polyline.js';
import { Mesher, bandBetween, colors } from './mesher.js';
import { layer } from './surfaces.js';

const [WHITE, YELLOW] = colors('#e9e9e4', '#e6bd4c');
const [CYCLE_LANE, FADED] = colors('#84564f', '#a9abad');
const LIFT_M = 0.012;
const LINE_M = 0.13;
const DASH_M = 2.5;
const DASH_EVERY_M = 7;
/** Lane lines turn solid this far before a stop line. */
const SOLID_APPROACH_M = 12;
const ARROW_BEFORE_LINE_M = 9;
const LOWEST_MARKED_RANK = 2;
const LOWEST_MAIN_RANK = 5;
const CROSSING_WIDTH_M = 2.8;
const BAY_M = { length: 6, width: 1.9 };
const BICYCLE_SIGN_EVERY_M = 35;
/** The frame and the handlebar, as `[along, up]` on a bicycle seen from the side. */
const BICYCLE_SIGN = [
  [[-0.27, 0], [-0.1, 0.3], [0.18, 0.3], [0, 0], [-0.27, 0]],
  [[0.27, 0], [0.15, 0.44], [0.05, 0.44]],
]; // prettier-ignore

/**
 * Each arrow's shaft, as `[ahead, left]` in metres, with its turn to the left. The head goes on from its end.
 * @type {Record<string, number[][]>}
 */
const SHAFTS = {
  straight: [[0, 0], [2.6, 0]],
  turn: [[0, 0], [1.3, 0], [1.8, 0.4]],
}; // prettier-ignore

/** @param {Mesher} paint @param {Point[]} line @param {number} widthM */
function stroke(paint, line, widthM, color = WHITE) {
  paint.floor(bandBetween(shifted(line, widthM / 2), shifted(line, -widthM / 2)), color, LIFT_M);
}

/** @param {Mesher} paint @param {Point[]} line @param {number} untilM */
function dashes(paint, line, untilM, color = WHITE) {
  for (let alongM = 1; alongM + DASH_M < untilM; alongM += DASH_EVERY_M) {
    stroke(paint, slice(line, alongM, alongM + DASH_M), LINE_M, color);
  }
}

/** @param {Mesher} paint @param {DriveLane} lane @param {DriveTurn} turn */
function arrow(paint, { path }, turn) {
  if (turn === 'u_turn') return;
  const pose = poseAlong(path, lengthOf(path) - ARROW_BEFORE_LINE_M);
  const side = turn === 'right' ? -1 : 1;
  const shaft = SHAFTS[turn === 'straight' ? turn : 'turn'].map(([ahead, left]) => beside(pose, ahead, left * side));
  const [neck, end] = shaft.slice(-2);
  const head = { position: end, heading: headingOf(neck, end) };
  stroke(paint, shaft, 0.17);
  paint.floor([[beside(head, 0, 0.36), beside(head, 0, -0.36), beside(head, 1.1, 0)]], WHITE, LIFT_M);
}

/** @param {Mesher} paint @param {DriveLane} lane @param {DriveControl} control */
function stopLine(paint, { path, width_m }, control) {
  const end = poseAlong(path, lengthOf(path));
  if (control !== 'give_way') {
    stroke(paint, [beside(end, -0.2, width_m / 2), beside(end, -0.2, -width_m / 2)], 0.4);
    return;
  }
  for (let leftM = 0.2 - width_m / 2; leftM + 0.5 < width_m / 2; leftM += 0.72) {
    paint.floor([[beside(end, 0, leftM), beside(end, 0, leftM + 0.5), beside(end, -0.7, leftM + 0.25)]], WHITE, LIFT_M);
  }
}

/** @param {Mesher} paint @param {Pose} pose */
function bicycleSign(paint, pose) {
  // The sign is drawn long, because a driver sees it at a slant.
  const at = (/** @type {number[]} */ [along, up]) => beside(pose, up * 1.7, -along);
  for (const hub of [-0.27, 0.27]) {
    const rim = Array.from({ length: 9 }, (_, step) =>
      at([hub + Math.cos((step * Math.PI) / 4) * 0.17, Math.sin((step * Math.PI) / 4) * 0.17]),
    );
    stroke(paint, rim, 0.05);
  }
  for (const tubes of BICYCLE_SIGN) stroke(paint, tubes.map(at), 0.05);
}

/** @param {Mesher} paint @param {Mesher} tint @param {GroundPlan} plan */
function kerbside(paint, tint, { scenery: { strips, bays }, kerbSign }) {
  for (const { kind, path, width_m } of strips) {
    if (kind !== 'cycle_lane') continue;
    tint.floor(bandBetween(shifted(path, width_m / 2), shifted(path, -width_m / 2)), CYCLE_LANE, LIFT_M / 2);
    stroke(paint, shifted(path, (-kerbSign * width_m) / 2), LINE_M);
    for (let alongM = 6; alongM < lengthOf(path) - 3; alongM += BICYCLE_SIGN_EVERY_M)
      bicycleSign(paint, poseAlong(path, alongM));
  }
  for (const [x, y, heading] of bays) {
    /** @type {Pose} */
    const bay = { position: [x, y, 0], heading };
    for (const end of [1, -1]) {
      const corners = [[0.85, 1], [1, 1], [1, -1], [0.85, -1]]; // prettier-ignore
      stroke(
        paint,
        corners.map(([ahead, left]) => beside(bay, (end * ahead * BAY_M.length) / 2, (left * BAY_M.width) / 2)),
        0.08,
        FADED,
      );
    }
  }
}

/** @param {GroundPlan} plan */
export function markings(plan) {
  const { scenery, kerbSign, paved } = plan;
  const [paint, tint] = [new Mesher(), new Mesher()];
  kerbside(paint, tint, plan);
  for (const { lanes, two_way, rank, control } of scenery.roads) {
    lanes.forEach((lane, index) => {
      const inner = shifted(lane.path, (-kerbSign * lane.width_m) / 2);
      const lengthM = lengthOf(inner);
      if (index < lanes.length - 1) {
        const solidFromM = control === 'none' ? lengthM : Math.max(lengthM - SOLID_APPROACH_M, 0);
        dashes(paint, inner, solidFromM);
        if (solidFromM < lengthM) stroke(paint, slice(inner, solidFromM, lengthM), LINE_M);
      } else if (two_way && rank >= LOWEST_MAIN_RANK) {
        // Each direction paints its own half of the double line.
        stroke(paint, shifted(inner, kerbSign * LINE_M), LINE_M, YELLOW);
      } else if (two_way && rank >= LOWEST_MARKED_RANK && headingOf(inner[0], inner[inner.length - 1]) > 0) {
        // Only one of the two directions runs northwards, so the dashes are painted once.
        dashes(paint, inner, lengthM);
      }
      if (control !== 'none') stopLine(paint, lane, control);
      const hasRoom = lengthM > ARROW_BEFORE_LINE_M + 2;
      if (hasRoom && (lanes.length > 1 || control === 'signal'))
        for (const turn of lane.turns) arrow(paint, lane, turn);
    });
  }
  for (const { from, to } of scenery.crossings) {
    for (let alongM = 0.6; alongM < distance(from, to) - 0.3; alongM += 1) {
      const stripe = poseAlong([from, to], alongM);
      const ends = [beside(stripe, 0, CROSSING_WIDTH_M / 2), beside(stripe, 0, -CROSSING_WIDTH_M / 2)];
      if (ends.every((end) => paved.has(end))) stroke(paint, ends, 0.5);
    }
  }
  return [paint.mesh(layer('paint')), tint.mesh(layer('tint'))];
}
