/**
 * The charging pad. All that stands on it is at the cell's corners, clear of the four ways out.
 *
 * @import { RoverFrame } from 'jevsim-protocol'
 */

import * as THREE from '/vendor/three.js';
import { glow, label } from '../../scene/textures.js';
import { box, dish, drum, joint, materials, part, strut } from './parts.js';

const CORNER_M = 1.12;
const SHELF_PLACES = 4;
export const PAD = { radiusM: 1.5, heightM: 0.07 };

export class Base extends THREE.Group {
  #ring = new THREE.MeshBasicMaterial({ toneMapped: false });
  #shelf;

  constructor() {
    super();
    const { white, steel, dark, gold, orange, solar, sample } = materials();
    const array = (/** @type {number} */ x, /** @type {number} */ y) => {
      const panel = box([1.15, 0.8, 0.03], solar, [0, 0, 1.75]);
      panel.rotation.set(0.55, 0, 0.95, 'ZYX');
      return joint([x, y, 0], strut([0, 0, 0], [0, 0, 1.72], 0.04, white), drum(0.14, 0.4, gold, [0, 0, 0.2]), panel);
    };
    const [antenna, beacon, name] = [
      dish(0.46, white, [0.1, -0.12, 2.35]),
      glow('#ff7a5c', 1.1),
      label('Base', { size: 0.03 }),
    ];
    antenna.rotation.set(0.8, 0.4, 0);
    beacon.position.z = name.position.z = 3.2;
    name.center.set(0.5, -0.4);
    const legs = [0, 2.1, 4.2].map((turn) =>
      strut([0.28 * Math.cos(turn), 0.28 * Math.sin(turn), 0], [0, 0, 2.4], 0.025, white),
    );
    const mast = joint(
      [-CORNER_M, CORNER_M, 0],
      ...legs,
      strut([0, 0, 2.3], [0, 0, 3.2], 0.015, steel),
      antenna,
      beacon,
      name,
    );
    this.#shelf = Array.from({ length: SHELF_PLACES }, (_, place) =>
      drum(0.06, 0.2, sample, [place % 2 ? 0.1 : -0.1, place < 2 ? 0.1 : -0.1, 0.68]),
    );
    const locker = [box([0.5, 0.5, 0.55], white, [0, 0, 0.3]), box([0.52, 0.52, 0.1], orange, [0, 0, 0.42])];
    this.add(
      drum(PAD.radiusM + 0.12, 0.4, dark, [0, 0, PAD.heightM - 0.23], 8).rotateZ(Math.PI / 8),
      drum(PAD.radiusM, 0.4, steel, [0, 0, PAD.heightM - 0.2], 8).rotateZ(Math.PI / 8),
      part(new THREE.RingGeometry(1.14, 1.22, 48), this.#ring, [0, 0, PAD.heightM + 0.01]),
      mast,
      array(CORNER_M, CORNER_M),
      joint([-CORNER_M, -CORNER_M, 0], ...locker, ...this.#shelf),
      joint([CORNER_M, -CORNER_M, 0], drum(0.2, 0.5, gold, [0, 0, 0.25]), drum(0.21, 0.05, this.#ring, [0, 0, 0.4])),
    );
  }

  /** @param {RoverFrame} frame @param {number} delivered */
  pose({ task }, delivered) {
    this.#ring.color.set(task?.action === 'recharge' ? '#8dffb8' : '#4cc3e6');
    this.#shelf.forEach((canister, place) => (canister.visible = place < delivered));
  }
}
