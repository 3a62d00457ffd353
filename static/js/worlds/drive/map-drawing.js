/**
 * Paints the minimap. The context's units are metres, with north up.
 *
 * @import { DriveFrame, DriveLayout, DriveScenery } from 'jevsim-protocol'
 * @import { Moment } from '../contract.js'
 * @import { Pose } from './polyline.js'
 */

import { boxAround, lengthOf, slice } from './polyline.js';
import { cyclists, otherCars, pedestrians } from './traffic.js';

export const ROUTE_COLORS = { route: '#3d9bff', alternative: '#c3b0ff', destination: '#ffcd70', car: '#5ee0ff' };
const FILLS = { park: '#16301f', wood: '#14301f', water: '#12314d', building: '#1d2735', junction: '#46546a' };
const ROADS = { scenery: '#2c3747', minor: '#46546a', main: '#667791' };
const MARKS = {
  car: { outline: 'M-2.2-1.2h4.4v2.4h-4.4z', fill: '#e8eef6' },
  cyclist: { outline: 'M2.6 0-1.8 1.7v-3.4z', fill: '#8dffb8' },
  pedestrian: { outline: 'M-1.4 0a1.4 1.4 0 1 0 2.8 0 1.4 1.4 0 1 0-2.8 0', fill: '#ff9ad5' },
};
const LOWEST_MAIN_RANK = 4;
const LANE_M = 3.4;

/** @param {readonly (readonly number[])[]} line */
function trace(line, path = new Path2D()) {
  line.forEach(([x, y], index) => (index ? path.lineTo(x, y) : path.moveTo(x, y)));
  return path;
}

/** Gives a function that paints all that never moves. @param {DriveScenery} scenery */
export function streetPainter({ areas, buildings, junctions, roads }) {
  /** @param {string} fill @param {number[][][]} rings */
  const shape = (fill, rings) => ({ fill, rings, box: boxAround(rings[0]) });
  const shapes = [
    ...areas.map(({ kind, outline, holes }) => shape(FILLS[kind], [outline, ...holes])),
    ...buildings.map(({ outline, holes }) => shape(FILLS.building, [outline, ...holes])),
    ...junctions.map(({ outline, islands }) => shape(FILLS.junction, [outline, ...islands])),
  ];
  const lanes = Object.fromEntries(Object.values(ROADS).map((color) => [color, new Path2D()]));
  for (const road of roads) {
    const color = road.rank >= LOWEST_MAIN_RANK ? ROADS.main : ROADS.minor;
    for (const { path, drivable } of road.lanes) trace(path, lanes[drivable ? color : ROADS.scenery]);
  }
  /** @param {CanvasRenderingContext2D} context @param {number} pixelM */
  return (context, pixelM) => {
    const fromPixels = context.getTransform().inverse();
    const { x: west, y: north } = fromPixels.transformPoint({ x: 0, y: 0 });
    const { x: east, y: south } = fromPixels.transformPoint({ x: context.canvas.width, y: context.canvas.height });
    for (const { fill, rings, box } of shapes) {
      const [[left, bottom], [right, top]] = box;
      const isSeen = left < east && right > west && bottom < north && top > south && right - left > pixelM;
      if (!isSeen) continue;
      context.fillStyle = fill;
      context.fill(
        rings.reduce((path, ring) => trace(ring, path), new Path2D()),
        'evenodd',
      );
    }
    Object.assign(context, { lineWidth: Math.max(LANE_M, pixelM * 1.1), lineCap: 'square', lineJoin: 'round' });
    for (const [color, path] of Object.entries(lanes)) Object.assign(context, { strokeStyle: color }).stroke(path);
  };
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {number} pixelM
 * @param {DriveLayout} layout
 * @param {Moment<DriveFrame>} moment
 */
export function paintTrip(context, pixelM, { route, alternatives, destination }, moment) {
  /** @param {readonly (readonly number[])[]} line @param {string} strokeStyle @param {number} widthPx @param {number[]} dashesPx */
  const stroke = (line, strokeStyle, widthPx, dashesPx = []) => {
    context.setLineDash(dashesPx.map((pixels) => pixels * pixelM));
    Object.assign(context, { strokeStyle, lineWidth: widthPx * pixelM, lineCap: 'round', lineJoin: 'round' }).stroke(
      trace(line),
    );
    context.setLineDash([]);
  };
  /** @param {readonly number[]} at @param {number} heading @param {string} outline In pixels. @param {string} fillStyle */
  const mark = ([x, y], heading, outline, fillStyle) => {
    const path = new Path2D(outline);
    context.save();
    context.translate(x, y);
    context.rotate(heading);
    context.scale(pixelM, pixelM);
    Object.assign(context, { fillStyle, strokeStyle: '#0b111a', lineWidth: 2 }).stroke(path);
    context.fill(path);
    context.restore();
  };
  for (const { path } of alternatives) stroke(path, ROUTE_COLORS.alternative, 1.6, [3, 4]);
  if (route.path.length > 1) {
    const lengthM = lengthOf(route.path);
    stroke(route.path, `${ROUTE_COLORS.route}55`, 3);
    stroke(slice(route.path, Math.max(lengthM - moment.to.remaining_m, 0), lengthM), ROUTE_COLORS.route, 3.2);
  }
  /** @param {Pose[]} poses @param {{outline: string, fill: string}} look */
  const markAll = (poses, { outline, fill }) =>
    poses.forEach(({ position, heading }) => mark(position, heading, outline, fill));
  markAll(pedestrians(moment), MARKS.pedestrian);
  markAll(cyclists(moment), MARKS.cyclist);
  markAll(otherCars(moment), MARKS.car);
  mark(destination, 0, 'M0 0-4.6 8a5.4 5.4 0 1 0 9.2 0z', ROUTE_COLORS.destination);
  mark(moment.position, moment.heading, 'M8 0-5 5.5-2.5 0-5-5.5z', ROUTE_COLORS.car);
}
