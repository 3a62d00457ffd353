/**
 * The ground, with its parks, woods and water.
 *
 * @import { DriveScenery } from 'jevsim-protocol'
 */

import * as THREE from '/vendor/three.js';
import { atHeight, signedArea } from '../polyline.js';
import { Mesher, trianglesOf } from './mesher.js';
import { grain, layer, paving } from './surfaces.js';

const BEYOND_MAP_M = 4000;
/** Long, thin triangles are too coarse in depth for the layers to keep their order. */
const GROUND_TILES = 24;
/** Where buildings cover more of the map than this, the ground between them is paved, and elsewhere it is grass. */
const DOWNTOWN_SHARE = 0.2;

/** @param {DriveScenery} scenery */
export function isDowntown({ bounds: [[west, south], [east, north]], buildings }) {
  const builtM2 = buildings.reduce((sum, { outline }) => sum + signedArea(outline), 0);
  return builtM2 > (east - west) * (north - south) * DOWNTOWN_SHARE;
}

/** @param {DriveScenery} scenery */
export function buildLand(scenery) {
  const [[west, south], [east, north]] = scenery.bounds;
  const [ground, green, water] = [new Mesher(), new Mesher(), new Mesher()];
  const tileM = (Math.max(east - west, north - south) + 2 * BEYOND_MAP_M) / GROUND_TILES;
  for (let tile = 0; tile < GROUND_TILES ** 2; tile++) {
    const corners = [0, 1, 2, 3].map((corner) => [
      west - BEYOND_MAP_M + ((tile % GROUND_TILES) + Number(corner === 1 || corner === 2)) * tileM,
      south - BEYOND_MAP_M + (Math.floor(tile / GROUND_TILES) + Number(corner > 1)) * tileM,
    ]);
    ground.floor([atHeight(corners, 0)]);
  }
  for (const { kind, outline, holes } of scenery.areas) {
    (kind === 'water' ? water : green).floor(trianglesOf([outline, ...holes].map((ring) => atHeight(ring, 0))));
  }
  const soil = grain({ tileM: 40, speckle: 0.07, patches: 0.1 });
  const ripples = grain({ tileM: 30, speckle: 0.05, patches: 0.12 });
  const gloss = { color: '#3f7c9c', specular: '#8fa6b5', shininess: 70, map: ripples, ...layer('water') };
  const meshes = {
    ground: ground.mesh({ map: isDowntown(scenery) ? paving() : soil, ...layer('ground') }),
    green: green.mesh({ map: soil, ...layer('green') }),
    water: Object.assign(new THREE.Mesh(water.geometry(), new THREE.MeshPhongMaterial(gloss)), { receiveShadow: true }),
  };
  // The ground is drawn after what stands on it, so that hidden pixels are not shaded.
  meshes.ground.renderOrder = 0.5;
  return {
    group: new THREE.Group().add(...Object.values(meshes)),
    ground: meshes.ground.material,
    green: meshes.green.material,
  };
}
