/**
 * The names of the streets near what the camera looks at.
 *
 * @import { DriveRoad } from 'jevsim-protocol'
 * @import { Point } from '../../contract.js'
 */

import * as THREE from '/vendor/three.js';
import { empty } from '../../../scene/resources.js';
import { label } from '../../../scene/textures.js';
import { distance, lengthOf, poseAlong, raised } from '../polyline.js';

const MOST_SHOWN = 8;
const SHORTEST_NAMED_M = 25;
const SAME_NAME_APART_M = 170;
const OTHER_NAME_APART_M = 35;
const HEIGHT_M = 7.5;

/** @typedef {{name: string, position: Point}} Anchor */

export class StreetNames extends THREE.Group {
  /** @type {Anchor[]} */
  #anchors = [];
  /** Only these have a texture. @type {Map<Anchor, {holder: THREE.Group, tag: THREE.Sprite}>} */
  #shown = new Map();

  /** @param {DriveRoad[]} roads */
  constructor(roads) {
    super();
    for (const { name, lanes, tunnel } of roads) {
      const { path } = lanes[lanes.length - 1];
      if (!name || tunnel || lengthOf(path) < SHORTEST_NAMED_M) continue;
      const position = raised(poseAlong(path, lengthOf(path) / 2).position, HEIGHT_M);
      const crowds = (/** @type {Anchor} */ other) =>
        distance(other.position, position) < (other.name === name ? SAME_NAME_APART_M : OTHER_NAME_APART_M);
      if (!this.#anchors.some(crowds)) this.#anchors.push({ name, position });
    }
  }

  /** @param {THREE.Vector3} focus @param {number} reachM */
  show(focus, reachM) {
    const awayM = (/** @type {Anchor} */ { position }) => Math.hypot(position[0] - focus.x, position[1] - focus.y);
    const near = this.#anchors.filter((anchor) => awayM(anchor) < reachM).sort((a, b) => awayM(a) - awayM(b));
    const fadedAtM = near.length > MOST_SHOWN ? awayM(near[MOST_SHOWN]) : reachM;
    const wanted = near.slice(0, MOST_SHOWN);
    for (const [anchor, { holder }] of this.#shown) {
      if (wanted.includes(anchor)) continue;
      empty(holder.removeFromParent());
      this.#shown.delete(anchor);
    }
    for (const anchor of wanted) {
      const { tag } = this.#shown.get(anchor) ?? this.#raise(anchor);
      tag.material.opacity = Math.min((1 - awayM(anchor) / fadedAtM) * 8, 1);
    }
  }

  /** @param {Anchor} anchor */
  #raise(anchor) {
    const tag = label(anchor.name, { background: '#0b111aa8', size: 0.028 });
    tag.material.depthTest = true;
    tag.position.set(...anchor.position);
    const shown = { holder: new THREE.Group().add(tag), tag };
    this.add(shown.holder);
    this.#shown.set(anchor, shown);
    return shown;
  }
}
