/**
 * The names of the streets near what the camera looks at.
 *
 * @import { Point } from '../../contract.js'
 * @import { View } from './city.js'
 * @import { GroundPlan } from './ground-plan.js'
 */

import * as THREE from '/vendor/three.js';
import { empty } from '../../../scene/resources.js';
import { label } from '../../../scene/textures.js';
import { between, distance, lengthOf, poseAlong, raised } from '../polyline.js';

const MOST_SHOWN = 8;
const SHORTEST_NAMED_M = 25;
const SAME_NAME_APART_M = 170;
const OTHER_NAME_APART_M = 35;
const HEIGHT_M = 8;
const SIGHT_STEP_M = 2;
const HIDDEN_BEHIND_M = 6;

/** @typedef {{name: string, position: Point}} Anchor */

export class StreetNames extends THREE.Group {
  /** @type {Anchor[]} */
  #anchors = [];
  /** The names that are in view. Only they have a texture. @type {Map<Anchor, {holder: THREE.Group, tag: THREE.Sprite}>} */
  #shown = new Map();

  #built;

  /** @param {GroundPlan} plan */
  constructor({ scenery, built }) {
    super();
    this.#built = built;
    for (const { name, lanes, tunnel } of scenery.roads) {
      const { path } = lanes[lanes.length - 1];
      if (!name || tunnel || lengthOf(path) < SHORTEST_NAMED_M) continue;
      const position = raised(poseAlong(path, lengthOf(path) / 2).position, HEIGHT_M);
      const crowds = (/** @type {Anchor} */ other) =>
        distance(other.position, position) < (other.name === name ? SAME_NAME_APART_M : OTHER_NAME_APART_M);
      if (!this.#anchors.some(crowds)) this.#anchors.push({ name, position });
    }
  }

  /** @param {View} view */
  show({ eye, focus, reachM, isAloft }) {
    const awayM = (/** @type {Anchor} */ { position }) => Math.hypot(position[0] - focus.x, position[1] - focus.y);
    const inReach = this.#anchors.filter((anchor) => awayM(anchor) < reachM).sort((a, b) => awayM(a) - awayM(b));
    // Seen along a street, its names would stand one over the other.
    const near = inReach.filter((anchor) => isAloft || anchor === inReach.find(({ name }) => name === anchor.name));
    const fadedAtM = near.length > MOST_SHOWN ? awayM(near[MOST_SHOWN]) : reachM;
    const wanted = near.slice(0, MOST_SHOWN);
    for (const [anchor, { holder }] of this.#shown) {
      if (wanted.includes(anchor)) continue;
      empty(holder.removeFromParent());
      this.#shown.delete(anchor);
    }
    for (const anchor of wanted) {
      const { tag } = this.#shown.get(anchor) ?? this.#raise(anchor);
      const clearness = isAloft ? 1 : 1 - this.#hiddenM(eye.toArray(), anchor.position) / HIDDEN_BEHIND_M;
      tag.material.opacity = THREE.MathUtils.clamp(Math.min((1 - awayM(anchor) / fadedAtM) * 8, clearness), 0, 1);
    }
  }

  /** How much building lies between two points. A name fades behind it, as half a name cannot be read. @param {Point} from @param {Point} to */
  #hiddenM(from, to) {
    const steps = Math.ceil(distance(from, to) / SIGHT_STEP_M);
    const spots = Array.from({ length: steps }, (_, step) => between(to, from, step / steps));
    return spots.filter((spot) => this.#built.has(spot, Infinity)).length * SIGHT_STEP_M;
  }

  /** @param {Anchor} anchor */
  #raise(anchor) {
    const tag = label(anchor.name, { background: '#0b111aa8', size: 0.028 });
    tag.position.set(...anchor.position);
    const shown = { holder: new THREE.Group().add(tag), tag };
    this.add(shown.holder);
    this.#shown.set(anchor, shown);
    return shown;
  }
}
