/**
 * Trees in woods and parks, and along streets where there is room. They are decoration: a map places none.
 *
 * @import { Point } from '../../contract.js'
 * @import { GroundPlan } from './ground-plan.js'
 */

import * as THREE from '/vendor/three.js';
import { mergeGeometries } from '/vendor/three/utils/BufferGeometryUtils.js';
import { atHeight, beside, between, lengthOf, poseAlong, signedArea } from '../polyline.js';
import { chance, colors, oneOf, trianglesOf } from './mesher.js';

const MOST_TREES = 6000;
const GROUND_PER_TREE_M2 = { park: 260, wood: 70, water: Infinity };
const STREET_TREE_EVERY_M = 15;
const CROWN_M = 2.6;
/** The trees are drawn in this many groups each way, so that those out of view cost nothing. */
const TILES = 4;
const LEAVES = colors('#5f9445', '#6fa04a', '#4f8545', '#86a84c', '#5a8f55', '#a3ad4b');

function treeGeometry() {
  /** @param {THREE.BufferGeometry} part @param {(z: number) => number[]} shade */
  const shaded = (part, shade) => {
    const { position } = part.attributes;
    const shades = Array.from({ length: position.count }, (_, index) => shade(position.getZ(index)));
    return part.setAttribute('color', new THREE.Float32BufferAttribute(shades.flat(), 3));
  };
  const trunk = new THREE.CylinderGeometry(0.13, 0.22, 3.6, 5, 1, true).rotateX(Math.PI / 2).translate(0, 0, 1.8);
  const clumps = [
    new THREE.DodecahedronGeometry(2.1).translate(0, 0, 5.3),
    new THREE.IcosahedronGeometry(1.6).rotateZ(1).translate(1.1, 0.4, 4.1),
    new THREE.IcosahedronGeometry(1.5).rotateX(1).translate(-0.9, -0.7, 4.2),
  ];
  return mergeGeometries([
    shaded(trunk.toNonIndexed(), () => [0.7, 0.2, 0.45]),
    ...clumps.map((clump) => shaded(clump, (z) => Array(3).fill(0.2 + z * 0.15))),
  ]);
}

/** @param {GroundPlan} plan @param {boolean} isDowntown */
function sites(plan, isDowntown) {
  /** @type {Point[]} */
  const found = [];
  for (const { line, level, rank } of plan.verges) {
    if (level !== 'ground' || rank === 0 || (isDowntown && chance(...line[0]) < 0.45)) continue;
    for (let alongM = 9; alongM < lengthOf(line) - 9; alongM += STREET_TREE_EVERY_M) {
      found.push(beside(poseAlong(line, alongM), 0, isDowntown ? -CROWN_M - 0.2 : -CROWN_M - 1.4));
    }
  }
  const patches = plan.scenery.areas.flatMap(({ kind, outline, holes }) =>
    trianglesOf([outline, ...holes].map((ring) => atHeight(ring, 0))).map((corners) => ({
      corners,
      trees: Math.abs(signedArea(corners)) / GROUND_PER_TREE_M2[kind],
    })),
  );
  const share = Math.min(MOST_TREES / patches.reduce((sum, { trees }) => sum + trees, 0), 1);
  for (const {
    corners: [a, b, c],
    trees,
  } of patches) {
    for (let tree = chance(...b); tree < trees * share; tree++) {
      found.push(between(a, between(b, c, chance(tree, ...a)), Math.sqrt(chance(tree, ...c, 1))));
    }
  }
  return found.filter((site) => chance(...site, 2) < MOST_TREES / found.length && plan.isFree(site, CROWN_M));
}

/** @param {GroundPlan} plan @param {boolean} isDowntown */
export function buildTrees(plan, isDowntown) {
  const [min, max] = plan.scenery.bounds;
  const tileOf = (/** @type {Point} */ site) =>
    [0, 1].map((axis) =>
      THREE.MathUtils.clamp(Math.floor(((site[axis] - min[axis]) / (max[axis] - min[axis])) * TILES), 0, TILES - 1),
    );
  const [geometry, material] = [treeGeometry(), new THREE.MeshLambertMaterial({ vertexColors: true })];
  const group = new THREE.Group();
  for (const tile of Map.groupBy(sites(plan, isDowntown), (site) => tileOf(site).join()).values()) {
    const trees = new THREE.InstancedMesh(geometry, material, tile.length);
    tile.forEach(([x, y], index) => {
      const size = 0.8 + chance(x, y) * 0.45;
      const stature = new THREE.Vector3(size, size, size * (0.9 + chance(y, x) * 0.35));
      trees.setMatrixAt(
        index,
        new THREE.Matrix4()
          .makeRotationZ(x * y)
          .scale(stature)
          .setPosition(x, y, 0),
      );
      trees.setColorAt(index, oneOf(LEAVES, x, y, 1));
    });
    group.add(Object.assign(trees, { castShadow: true, receiveShadow: true }));
  }
  return { group, leaves: material };
}
