/**
 * The part of the map that is built in 3D: all of a neighbourhood, and of a larger map the square around the car.
 *
 * @import { DriveScenery } from 'jevsim-protocol'
 * @import { Point } from '../../contract.js'
 */

import { boxAround } from '../polyline.js';

const WIDEST_WHOLE_MAP_M = 2600;
const HALF_WIDTH_M = 1000;
/** The square moves once the car is this far from its middle. */
const SLACK_M = 450;

/** @param {DriveScenery} scenery */
const fitsWhole = ({ bounds: [min, max] }) => Math.max(max[0] - min[0], max[1] - min[1]) <= WIDEST_WHOLE_MAP_M;

/** Whether the district built around `middle` will still do. @param {DriveScenery} scenery @param {Point} middle @param {Point} car */
export const serves = (scenery, middle, car) =>
  fitsWhole(scenery) || Math.max(Math.abs(car[0] - middle[0]), Math.abs(car[1] - middle[1])) < SLACK_M;

/** @param {DriveScenery} scenery @param {Point} middle @returns {DriveScenery} */
export function districtAround(scenery, [x, y]) {
  if (fitsWhole(scenery)) return scenery;
  const [west, south, east, north] = [x - HALF_WIDTH_M, y - HALF_WIDTH_M, x + HALF_WIDTH_M, y + HALF_WIDTH_M];
  /** @param {number[][]} points */
  const reaches = (points) => {
    const [min, max] = boxAround(points);
    return min[0] < east && max[0] > west && min[1] < north && max[1] > south;
  };
  return {
    ...scenery,
    bounds: [
      [west, south],
      [east, north],
    ],
    roads: scenery.roads.filter(({ lanes }) => reaches(lanes[0].path)),
    strips: scenery.strips.filter(({ path }) => reaches(path)),
    bays: scenery.bays.filter(([x, y]) => reaches([[x, y]])),
    junctions: scenery.junctions.filter(({ outline }) => reaches(outline)),
    crossings: scenery.crossings.filter(({ from, to }) => reaches([from, to])),
    buildings: scenery.buildings.filter(({ outline }) => reaches(outline)),
    areas: scenery.areas.filter(({ outline }) => reaches(outline)),
  };
}
