/**
 * The view of a record whose map cannot be read: its path, over a bare grid.
 *
 * @import { WorldContext, WorldView } from './contract.js'
 */

import * as THREE from '/vendor/three.js';

const MARGIN_M = 10;

/**
 * @param {WorldContext<unknown, unknown, unknown>} context
 * @returns {WorldView<unknown, unknown>}
 */
export function createView({ run }) {
  const box = new THREE.Box3().setFromPoints(run.track.map(({ position }) => new THREE.Vector3(...position)));
  box.expandByVector(new THREE.Vector3(MARGIN_M, MARGIN_M, 0));
  return {
    mapNoun: 'Map',
    framing: { min: box.min.toArray(), max: box.max.toArray(), follow: { behindM: 12, aboveM: 6, aheadM: 4 } },
    buildScene({ scene }) {
      const { x, y } = box.getSize(new THREE.Vector3());
      const grid = new THREE.GridHelper(Math.max(x, y), 20, '#34435a', '#34435a').rotateX(Math.PI / 2);
      box.getCenter(grid.position).setZ(0);
      scene.background = new THREE.Color('#0d1420');
      scene.add(grid);
      return { setLayout() {}, draw() {} };
    },
    gauges: () => [],
  };
}
