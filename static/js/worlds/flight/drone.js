/**
 * The quadcopter, and the plumb line that shows how high it is.
 *
 * @import { Block, FlightFrame, FlightScenery } from 'jevsim-protocol'
 * @import { Moment } from '../contract.js'
 */

import * as THREE from '/vendor/three.js';
import { RoundedBoxGeometry } from '/vendor/three/geometries/RoundedBoxGeometry.js';
import { COLORS } from '../../scene/paths.js';
import { glow } from '../../scene/textures.js';
import { PAINT_LIFT_M } from './course.js';

/** The model is built with a radius of 1, guards included. */
const ROTOR_AT = 0.43;
const ROTOR_RADIUS = 0.37;
const TILT_RAD_PER_MPS = 0.085;
const ROTOR_RAD_PER_S = 47;

function airframe() {
  const shell = new THREE.MeshPhongMaterial({ color: '#f4f7fb', emissive: '#30384a', shininess: 70 });
  const carbon = new THREE.MeshPhongMaterial({ color: '#222a38', shininess: 40 });
  const guards = new THREE.MeshPhongMaterial({ color: '#ff8a3d', emissive: '#7a2f08' });
  const blur = new THREE.MeshBasicMaterial({ color: '#cfe3ff', transparent: true, opacity: 0.13, depthWrite: false });
  const frame = new THREE.Group();
  /** @param {THREE.BufferGeometry} geometry @param {THREE.Material} material @param {number[]} at */
  const part = (geometry, material, [x, y, z]) => {
    const mesh = new THREE.Mesh(geometry, material);
    mesh.position.set(x, y, z);
    mesh.castShadow = material !== blur;
    frame.add(mesh);
    return mesh;
  };
  part(new RoundedBoxGeometry(0.74, 0.3, 0.2, 3, 0.09), shell, [0, 0, 0]);
  part(new RoundedBoxGeometry(0.36, 0.18, 0.1, 2, 0.04), carbon, [-0.06, 0, 0.09]);
  part(new THREE.SphereGeometry(0.09, 14, 10), carbon, [0.33, 0, -0.12]);
  const rotors = [
    [1, 1],
    [1, -1],
    [-1, -1],
    [-1, 1],
  ].map(([front, left]) => {
    const [x, y] = [front * ROTOR_AT, left * ROTOR_AT];
    part(new THREE.BoxGeometry(0.6, 0.07, 0.05), shell, [x / 2, y / 2, 0]).rotation.z = Math.atan2(y, x);
    part(new THREE.CylinderGeometry(0.06, 0.07, 0.14, 12).rotateX(Math.PI / 2), carbon, [x, y, 0.03]);
    part(new THREE.BoxGeometry(0.03, 0.03, 0.2), carbon, [x, y, -0.13]);
    part(new THREE.TorusGeometry(ROTOR_RADIUS, 0.028, 8, 32), front > 0 ? guards : shell, [x, y, 0.09]);
    part(new THREE.CircleGeometry(ROTOR_RADIUS, 24), blur, [x, y, 0.11]);
    const lamp = glow(left > 0 ? '#ff5a4d' : '#4dff9d', 0.55);
    lamp.position.set(x, y, -0.1);
    frame.add(lamp);
    return part(new THREE.SphereGeometry(1, 10, 4).scale(ROTOR_RADIUS - 0.05, 0.04, 0.008), carbon, [x, y, 0.12]);
  });
  return { frame, rotors };
}

export class Drone extends THREE.Group {
  #airframe = airframe();
  #plumb;
  #spot;
  #impact;

  /** @param {FlightScenery} scenery */
  constructor({ drone_radius_m: radiusM }) {
    super();
    this.#airframe.frame.scale.setScalar(radiusM);
    this.#airframe.frame.rotation.order = 'ZYX';
    const faint = { color: COLORS.trail, transparent: true, opacity: 0.55, depthWrite: false, toneMapped: false };
    const paint = new THREE.MeshBasicMaterial(faint);
    this.#plumb = new THREE.Mesh(new THREE.BoxGeometry(0.02, 0.02, 1).translate(0, 0, -0.5), paint);
    this.#spot = new THREE.Mesh(new THREE.RingGeometry(radiusM - 0.07, radiusM, 32), paint);
    this.#impact = glow('#ff5030', radiusM * 9);
    // From far away the drone is only a few pixels.
    const locator = glow(COLORS.trail, 0.11);
    locator.material.setValues({ sizeAttenuation: false, depthTest: false, opacity: 0.5 });
    this.add(this.#airframe.frame, locator, this.#plumb, this.#spot, this.#impact);
  }

  /** @param {Moment<FlightFrame>} moment @param {Block[]} blocks */
  pose({ from, to, blend, position, heading, seconds, reducedMotion }, blocks) {
    const { frame, rotors } = this.#airframe;
    const [east, north] = [0, 1].map((axis) => THREE.MathUtils.lerp(from.velocity[axis], to.velocity[axis], blend));
    const { x: forward, y: leftward } = new THREE.Vector2(east, north).rotateAround(new THREE.Vector2(), -heading);
    this.position.set(...position);
    frame.rotation.set(-leftward * TILT_RAD_PER_MPS, forward * TILT_RAD_PER_MPS, heading);
    const spin = reducedMotion ? 0 : seconds * ROTOR_RAD_PER_S;
    rotors.forEach((rotor, index) => (rotor.rotation.z = index + (index % 2 ? spin : -spin)));
    const dropM = position[2] - floorBelow(position, blocks) - PAINT_LIFT_M;
    this.#plumb.scale.z = dropM;
    this.#spot.position.z = -dropM;
    this.#impact.visible = to.collided;
  }
}

/** @param {number[]} point @param {Block[]} blocks */
function floorBelow(point, blocks) {
  const under = blocks.filter(({ center, size }) =>
    [0, 1].every((axis) => Math.abs(point[axis] - center[axis]) < size[axis] / 2),
  );
  return Math.max(0, ...under.map(({ center, size }) => center[2] + size[2] / 2).filter((top) => top < point[2]));
}
