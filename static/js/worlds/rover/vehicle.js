/**
 * The rover: six wheels on rockers and bogies, a camera mast, an arm and two cargo slots. Its motion is for the eye.
 *
 * @import { RoverFrame } from 'jevsim-protocol'
 * @import { TrackPoint } from '../../run/run.js'
 * @import { Moment } from '../contract.js'
 */

import * as THREE from '/vendor/three.js';
import { mergeGeometries } from '/vendor/three/utils/BufferGeometryUtils.js';
import { blendAngle, countUpTo } from '../../run/run.js';
import { glow } from '../../scene/textures.js';
import { box, dish, drum, joint, materials, part, strut } from './parts.js';

const { lerp, smoothstep } = THREE.MathUtils;
const WHEEL_M = 0.2;
const [AXLE_M, HALF_TRACK_M] = [0.62, 0.6];
/** The rocker's pivot, above the axles. */
const PIVOT_M = 0.36;
/** The simulation turns on the spot. The picture spreads that over this much driving. */
const TURN_M = 0.7;

/** The heading to draw, and how hard the wheels are steered. @param {TrackPoint[]} track @param {Moment<RoverFrame>} moment */
function steering(track, { position, tick, to }) {
  let [later, drivenM, before] = [position, 0, 0];
  for (let index = countUpTo(track, tick) - 1; index >= 0 && drivenM < TURN_M; index--) {
    const earlier = track[index].position;
    const [east, north] = [later[0] - earlier[0], later[1] - earlier[1]];
    const stepM = Math.hypot(east, north);
    if (stepM > 1e-6 && Math.cos(Math.atan2(north, east) - to.heading) < 0.5) {
      before = Math.atan2(north, east);
      break;
    }
    [later, drivenM] = [earlier, drivenM + stepM];
  }
  const turned = smoothstep(drivenM, 0, TURN_M);
  const whole = blendAngle(before, to.heading, 1) - before;
  return {
    heading: before + whole * turned,
    steer: Math.sign(whole) * Math.min(Math.abs(whole), 0.7) * Math.sin(Math.PI * turned),
  };
}

export class Vehicle extends THREE.Group {
  #made = materials();
  #status = new THREE.MeshBasicMaterial({ toneMapped: false });
  #sides = [1, -1].map((side) => this.#suspension(side));
  #head = this.#mastHead();
  #tool = glow('#9ff0ff', 0.9);
  #forearm = joint([0.42, 0, 0], strut([0, 0, 0], [0.4, 0, 0], 0.025, this.#made.white));
  #arm = joint([0.56, -0.14, 0], strut([0, 0, 0], [0.42, 0, 0], 0.03, this.#made.white), this.#forearm);
  #cargo = [0.13, -0.13].map((y) => drum(0.07, 0.2, this.#made.sample, [0.08, y, 0.3]));
  #body = this.#chassis();

  constructor() {
    super();
    const { steel, orange } = this.#made;
    this.#tool.position.x = 0.5;
    this.#forearm.add(
      box([0.09, 0.1, 0.09], orange, [0, 0, 0]),
      box([0.14, 0.14, 0.11], steel, [0.42, 0, 0]),
      this.#tool,
    );
    this.add(this.#body, ...this.#sides.map(({ rocker }) => rocker));
  }

  /**
   * @param {Moment<RoverFrame>} moment
   * @param {{track: TrackPoint[], cargo: number, heightAt: (x: number, y: number) => number}} around
   */
  pose(moment, { track, cargo, heightAt }) {
    const { from, to, blend, seconds, reducedMotion } = moment;
    const { heading, steer } = steering(track, moment);
    this.position.set(...moment.position);
    this.rotation.z = heading;
    this.updateMatrix();
    const rolled = lerp(from.distance_m, to.distance_m, blend) / WHEEL_M;
    const [left, right] = this.#sides.map(({ side, rocker, bogie, wheels }) => {
      const [front, middle, rear] = [AXLE_M, 0, -AXLE_M].map((ahead) => {
        const { x, y } = new THREE.Vector3(ahead, side * HALF_TRACK_M, 0).applyMatrix4(this.matrix);
        return heightAt(x, y);
      });
      const back = (middle + rear) / 2;
      rocker.position.z = lerp(back, front, 1 / 3) + WHEEL_M + PIVOT_M;
      rocker.rotation.y = Math.atan2(back - front, AXLE_M * 1.5);
      bogie.rotation.y = Math.atan2(rear - middle, AXLE_M) - rocker.rotation.y;
      wheels.forEach(({ fork, wheel }, index) => {
        fork.rotation.z = steer * (1 - index);
        wheel.rotation.y = rolled;
      });
      return rocker;
    });
    this.#body.position.z = (left.position.z + right.position.z) / 2;
    const roll = Math.atan2(left.position.z - right.position.z, 2 * HALF_TRACK_M);
    this.#body.rotation.set(roll, (left.rotation.y + right.rotation.y) / 2, 0);

    const atSample = ['inspect', 'collect'].includes(to.task?.action ?? '') ? (to.task?.progress ?? 0) : 0;
    const progress = atSample && lerp(Math.min(from.task?.progress ?? 0, atSample), atSample, blend);
    const reach = smoothstep(progress, 0, 0.25) * (1 - smoothstep(progress, 0.8, 1));
    this.#arm.rotation.y = lerp(-1.15, -0.15, reach);
    this.#forearm.rotation.y = lerp(2.6, 1.45, reach);
    this.#tool.material.opacity = reach;
    this.#head.rotation.set(
      0,
      0.12 + 0.5 * reach,
      reducedMotion ? 0 : 0.6 * Math.sin(seconds * 0.5) * (1 - reach),
      'ZYX',
    );
    this.#cargo.forEach((canister, slot) => (canister.visible = slot < cargo));
    this.#status.color.set(
      to.stranded ? '#401512' : to.battery < 20 ? '#ff6a5c' : to.battery < 40 ? '#ffcd70' : '#6fe6ff',
    );
  }

  #chassis() {
    const { white, steel, dark, gold, orange, solar, lamp } = this.#made;
    const antenna = dish(0.16, white, [0.3, -0.24, 0.42]);
    antenna.rotation.set(0.5, -0.4, 0);
    const wing = (/** @type {number} */ side) => {
      const panel = box([0.62, 0.4, 0.02], solar, [0, side * 0.2, 0]);
      return joint([-0.36, side * 0.26, 0.24], panel).rotateX(side * 0.16);
    };
    return new THREE.Group().add(
      box([1.02, 0.66, 0.26], gold, [0, 0, -0.04]),
      box([1.14, 0.76, 0.13], white, [0, 0, 0.13]),
      box([0.1, 0.77, 0.135], orange, [0.24, 0, 0.13]),
      box([0.62, 0.48, 0.03], solar, [-0.36, 0, 0.23]),
      box([0.04, 0.5, 0.04], this.#status, [-0.57, 0, 0.12]),
      ...[1, -1].flatMap((side) => [
        wing(side),
        box([0.04, 0.12, 0.05], lamp, [0.57, side * 0.26, 0.13]),
        drum(0.095, 0.08, dark, [0.08, side * 0.13, 0.22]),
      ]),
      strut([0, -0.46, 0], [0, 0.46, 0], 0.04, dark),
      strut([0.42, 0.22, 0.15], [0.42, 0.22, 0.78], 0.035, white),
      strut([0.3, -0.24, 0.15], [0.3, -0.24, 0.42], 0.02, steel),
      strut([-0.52, 0.2, 0.2], [-0.56, 0.2, 0.8], 0.008, steel),
      antenna,
      this.#head,
      this.#arm,
      ...this.#cargo,
    );
  }

  #mastHead() {
    const { white, dark, cyan } = this.#made;
    const eyes = [0.08, -0.08].map((y) => part(new THREE.SphereGeometry(0.035, 10, 8), cyan, [0.1, y, 0]));
    return joint(
      [0.42, 0.22, 0.84],
      box([0.18, 0.34, 0.15], white, [0, 0, 0]),
      box([0.04, 0.29, 0.1], dark, [0.085, 0, 0]),
      ...eyes,
    );
  }

  /** The rocker holds the front wheel and the bogie, which holds the other two. @param {number} side */
  #suspension(side) {
    const { steel, dark, orange } = this.#made;
    const [inset, bogieDropM] = [side * 0.15, 0.16];
    const around = (/** @type {number} */ count, /** @type {() => THREE.BufferGeometry} */ shape) =>
      Array.from({ length: count }, (_, index) => shape().rotateY((index / count) * Math.PI * 2));
    const tyre = new THREE.CylinderGeometry(WHEEL_M - 0.015, WHEEL_M - 0.015, 0.17, 18);
    const treads = around(12, () => new THREE.BoxGeometry(0.03, 0.18, 0.03).translate(0, 0, WHEEL_M - 0.012));
    const spokes = around(5, () => new THREE.BoxGeometry(0.03, 0.185, 0.15).translate(0, 0, 0.085));
    const metal = mergeGeometries([...treads, ...spokes]);
    const mount = (/** @type {number} */ x, /** @type {number} */ z) => {
      const hub = part(new THREE.CylinderGeometry(0.05, 0.05, 0.2, 10), orange);
      const wheel = new THREE.Group().add(part(tyre, dark), part(metal, steel), hub);
      return { wheel, fork: joint([x, inset, z], wheel, strut([0, 0, 0], [0, -inset, 0], 0.03, steel)) };
    };
    const [bogieX, axleZ] = [-AXLE_M / 2, bogieDropM - PIVOT_M];
    const wheels = [mount(AXLE_M, -PIVOT_M), mount(-bogieX, axleZ), mount(bogieX, axleZ)];
    const bogie = joint(
      [bogieX, 0, -bogieDropM],
      ...[bogieX, -bogieX].map((x) => strut([0, 0, 0], [x, 0, axleZ], 0.028, steel)),
      box([0.09, 0.08, 0.09], dark, [0, 0, 0]),
      wheels[1].fork,
      wheels[2].fork,
    );
    const rocker = joint(
      [0, side * HALF_TRACK_M - inset, 0],
      strut([0, 0, 0], [AXLE_M * 0.8, 0, -0.07], 0.032, steel),
      strut([AXLE_M * 0.8, 0, -0.07], [AXLE_M, 0, -PIVOT_M], 0.03, steel),
      strut([0, 0, 0], [bogieX, 0, -bogieDropM], 0.032, steel),
      box([0.12, 0.09, 0.12], orange, [0, 0, 0]),
      wheels[0].fork,
      bogie,
    );
    return { side, rocker, bogie, wheels };
  }
}
