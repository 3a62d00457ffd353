/**
 * The ground plan that the scene is built on: what is paved, what is built on, and where the paving ends.
 *
 * @import { DriveRoad, DriveScenery, DriveStrip } from 'jevsim-protocol'
 * @import { Point } from '../../contract.js'
 */

import {
  atHeight,
  beside,
  between,
  distance,
  headingOf,
  lengthOf,
  poseAlong,
  shifted,
  signedArea,
  slice,
} from '../polyline.js';
import { Cover } from './cover.js';
import { bandBetween, trianglesOf } from './mesher.js';

/** @typedef {'tunnel' | 'cutting' | 'ground' | 'bridge'} Level */
/** An edge of the paving, which lies to its left. @typedef {{line: Point[], level: Level, rank: number}} Verge */

/** Neighbouring pieces of road overlap by this much, so that no crack shows between them. */
const OVERLAP_M = 0.12;
/** A strip does not say what kind of street it is on, and is taken for a residential one's. */
const STRIP_RANK = 2;
const TAPER_M = 4.5;
const WIDEST_STRIPS_M = 4;
const VERGE_STEP_M = 1.5;
const VERGE_PROBE_M = 0.3;
export const TUNNEL_DEPTH_M = 3.4;

/** @param {number} z @returns {Level} */
export function levelOf(z) {
  if (z < -TUNNEL_DEPTH_M) return 'tunnel';
  if (z < -0.05) return 'cutting';
  return z > 0.5 ? 'bridge' : 'ground';
}

export class GroundPlan {
  /** The triangles of the road surface. @type {Point[][]} */
  asphalt = [];
  /** @type {Verge[]} */
  verges = [];
  paved = new Cover();
  built = new Cover();
  water = new Cover();

  /** @param {DriveScenery} scenery */
  constructor(scenery) {
    this.scenery = scenery;
    /** 1 if the kerb is on the driver's left, and -1 if on the right. */
    this.kerbSign = scenery.drives_on_left ? 1 : -1;
    const edges = scenery.roads.flatMap((road) => this.#paveRoad(road));
    for (const { outline, islands } of scenery.junctions) {
      this.asphalt.push(...trianglesOf([outline, ...islands]));
      for (const ring of [outline, ...islands]) {
        const line = signedArea(ring) > 0 === (ring === outline) ? ring : ring.toReversed();
        edges.push({ line: [...line, line[0]], rank: 0 });
      }
    }
    this.paved.add(this.asphalt);
    const carriageway = this.asphalt.length;
    for (const strip of scenery.strips) edges.push(this.#paveStrip(strip));
    this.paved.add(this.asphalt.slice(carriageway));
    for (const { line, rank } of edges) this.#keepVerges(line, rank);
    const flat = (/** @type {{outline: number[][], holes: number[][][]}} */ { outline, holes }) =>
      trianglesOf([outline, ...holes].map((ring) => atHeight(ring, 0)));
    this.built.add(scenery.buildings.flatMap(flat));
    this.water.add(scenery.areas.filter(({ kind }) => kind === 'water').flatMap(flat));
  }

  /** Whether something of this radius can stand on the ground here. @param {Point} point @param {number} radiusM */
  isFree(point, radiusM) {
    return !this.paved.isNear(point, radiusM, Infinity) && !this.built.isNear(point, radiusM) && !this.water.has(point);
  }

  /** @param {Point[]} path @param {number} widthM */
  #pave(path, widthM) {
    const line = slice(path, -OVERLAP_M, lengthOf(path) + OVERLAP_M);
    this.asphalt.push(...bandBetween(shifted(line, widthM / 2 + OVERLAP_M), shifted(line, -widthM / 2 - OVERLAP_M)));
  }

  /** Paves a strip, with a wedge at each end that leads back to the lane, and gives its outer edge. @param {DriveStrip} strip */
  #paveStrip({ path, width_m }) {
    this.#pave(path, width_m);
    const laneLeftM = this.#laneBeside(path, width_m);
    const inward = Math.sign(laneLeftM);
    const outer = shifted(path, (-inward * width_m) / 2);
    const [first, last] = [-1, 1].map((way) => {
      const end = poseAlong(path, way > 0 ? lengthOf(path) : 0);
      const [corner, tip] = [beside(end, 0, (-inward * width_m) / 2), beside(end, way * TAPER_M, laneLeftM)];
      // The paving reaches into the lane, because the lane may bend away from the strip.
      const [foot, toe] = [0, way * TAPER_M].map((aheadM) => beside(end, aheadM, laneLeftM + inward));
      this.asphalt.push([corner, tip, foot], [tip, toe, foot]);
      return tip;
    });
    const line = [first, ...outer, last];
    return { line: inward > 0 ? line : line.reverse(), rank: STRIP_RANK };
  }

  /** How far to the left of a strip's middle the nearest lane begins. @param {Point[]} path @param {number} widthM */
  #laneBeside(path, widthM) {
    const middle = poseAlong(path, lengthOf(path) / 2);
    for (let awayM = widthM / 2; awayM < WIDEST_STRIPS_M; awayM += 0.1) {
      const side = [1, -1].find((each) => this.paved.has(beside(middle, 0, each * awayM)));
      if (side) return side * awayM;
    }
    return (-this.kerbSign * widthM) / 2;
  }

  /** Paves a road, and gives its outer edges. @param {DriveRoad} road */
  #paveRoad({ lanes, two_way, rank }) {
    return lanes.flatMap(({ path, width_m }, index) => {
      this.#pave(path, width_m);
      const sides = [
        index === 0 ? [this.kerbSign] : [],
        index === lanes.length - 1 && !two_way ? [-this.kerbSign] : [],
      ];
      return sides.flat().map((side) => {
        const edge = shifted(path, (side * width_m) / 2);
        return { line: side > 0 ? edge.reverse() : edge, rank };
      });
    });
  }

  /** Keeps the stretches of an edge that have no other paving beyond them. @param {Point[]} edge @param {number} rank */
  #keepVerges(edge, rank) {
    /** @type {Verge | null} */
    let verge = null;
    for (let index = 1; index < edge.length; index++) {
      const [from, to] = [edge[index - 1], edge[index]];
      const steps = Math.ceil(distance(from, to) / VERGE_STEP_M);
      for (let step = 0; step < steps; step++) {
        const position = between(from, to, (step + 0.5) / steps);
        const level = levelOf(position[2]);
        if (this.paved.has(beside({ position, heading: headingOf(from, to) }, 0, -VERGE_PROBE_M))) {
          verge = null;
          continue;
        }
        if (verge === null || verge.level !== level) {
          verge = { line: [between(from, to, step / steps)], level, rank };
          this.verges.push(verge);
        } else if (step > 0) verge.line.pop();
        verge.line.push(between(from, to, (step + 1) / steps));
      }
    }
  }
}
