/**
 * Asphalt, kerbs, pavements, bridges and tunnels.
 *
 * @import { Point } from '../../contract.js'
 * @import { GroundPlan } from './ground-plan.js'
 */

import * as THREE from '/vendor/three.js';
import { atHeight, beside, lengthOf, poseAlong, raised, shifted } from '../polyline.js';
import { markings } from './markings.js';
import { Mesher, bandBetween, colors } from './mesher.js';
import { TUNNEL_DEPTH_M, levelOf } from './ground-plan.js';
import { grain, layer, paving } from './surfaces.js';

const [KERB, CONCRETE, TUNNEL_WALL] = colors('#d5d2cb', '#b4b1aa', '#8b8880');
const KERB_M = { width: 0.28, height: 0.13 };
const PARAPET_M = { width: 0.35, height: 0.95 };
const PAVEMENT_M = 3;
const DECK_M = 0.8;
const PIER_EVERY_M = 24;
/** A cutting, and the cars in it, are drawn before the lid that keeps the ground from covering them. */
export const BEFORE_LIDS = -3;

/** @param {Mesher} mesher @param {Point[]} line @param {{width: number, height: number}} size @param {THREE.Color} color */
function ledge(mesher, line, { width, height }, color, below = 0) {
  const [inner, outer] = [line, shifted(line, -width)];
  const up = (/** @type {Point[]} */ points, /** @type {number} */ upM) => points.map((point) => raised(point, upM));
  mesher.wall(inner.toReversed(), up(inner, height).reverse(), color);
  mesher.floor(bandBetween(inner, outer), color, height);
  mesher.wall(up(outer, -below), up(outer, height), color);
}

/** @param {Mesher} mesher @param {Point[]} line */
function pavement(mesher, line) {
  const flat = atHeight(line, 0);
  mesher.floor(bandBetween(shifted(flat, 0.5), shifted(flat, -PAVEMENT_M)));
  // Round ends fill the wedge where two verges meet at an angle.
  for (const position of [flat[0], flat[flat.length - 1]]) {
    mesher.floor([
      Array.from({ length: 12 }, (_, step) => beside({ position, heading: (step * Math.PI) / 6 }, PAVEMENT_M, 0)),
    ]);
  }
}

/** @param {Mesher} mesher @param {Point[]} line @param {GroundPlan} plan */
function bridgeSide(mesher, line, plan) {
  ledge(mesher, line, PARAPET_M, CONCRETE, DECK_M);
  for (let alongM = PIER_EVERY_M / 2; alongM < lengthOf(line); alongM += PIER_EVERY_M) {
    const pose = poseAlong(line, alongM);
    const [x, y, z] = beside(pose, 0, 0.5, -0.2);
    if (!plan.paved.isNear([x, y, 0], 1.2, 1)) mesher.box({ ...pose, position: [x, y, 0] }, [1.4, 0.9, z], CONCRETE);
  }
}

/** @param {GroundPlan} plan */
export function buildStreets(plan) {
  const [asphalt, pavements, kerbs, structures, walls, lids] = Array.from({ length: 6 }, () => new Mesher());
  asphalt.floor(plan.asphalt);
  for (const triangle of plan.asphalt) {
    const levels = triangle.map(([, , z]) => levelOf(z));
    if (levels.includes('cutting')) lids.floor([atHeight(triangle, 0)]);
    if (!levels.includes('bridge')) continue;
    const underside = triangle.map((corner) => raised(corner, -DECK_M));
    for (const corners of [underside, underside.toReversed()]) structures.face(corners, CONCRETE);
  }
  for (const { line, level } of plan.verges) {
    if (level === 'bridge') bridgeSide(structures, line, plan);
    else if (level === 'ground') {
      ledge(kerbs, line, KERB_M, KERB, 0.5);
      pavement(pavements, line);
    } else {
      const top = level === 'cutting' ? atHeight(line, 0) : line.map((point) => raised(point, TUNNEL_DEPTH_M - 0.2));
      walls.wall(line.toReversed(), top.toReversed(), TUNNEL_WALL);
      if (level === 'cutting') ledge(structures, top, PARAPET_M, CONCRETE);
    }
  }

  const road = asphalt.mesh({ map: grain({ tileM: 14, speckle: 0.11, patches: 0.09 }), ...layer('asphalt') });
  const slabs = pavements.mesh({
    map: paving(),
    ...layer('pavement'),
  });
  const sunken = [road, ...markings(plan), walls.mesh()];
  for (const mesh of sunken) mesh.renderOrder = BEFORE_LIDS;
  const lid = new THREE.Mesh(lids.geometry(), new THREE.MeshBasicMaterial({ colorWrite: false }));
  lid.renderOrder = BEFORE_LIDS + 1;
  return {
    roads: new THREE.Group().add(...sunken),
    /** The parts that are taken away to show a tunnel. */
    surface: new THREE.Group().add(lid, slabs, kerbs.mesh(), structures.mesh({}, true)),
    asphalt: road.material,
    pavement: slabs.material,
  };
}
