/**
 * The orbit, follow, bonnet and overhead cameras.
 *
 * @import { Framing, Moment } from '../worlds/contract.js'
 */

import * as THREE from '/vendor/three.js';
import { OrbitControls } from '/vendor/three/controls/OrbitControls.js';
import { blendAngle } from '../run/run.js';

/** @typedef {'orbit' | 'follow' | 'bonnet' | 'overhead'} CameraMode */

const FIELD_OF_VIEW_DEG = 42;
/** A driver must see signals overhead and cars at the side. */
const BONNET_LENS = { fov: 62, near: 0.3 };
const ORBIT_DIRECTION = new THREE.Vector3(-0.42, -0.8, 0.4).normalize();
/** The camera stands a little to the south, so that north is up. */
const OVERHEAD_DIRECTION = new THREE.Vector3(0, -0.002, 1).normalize();
const GLIDE_S = 0.7;
const FOLLOW_TURN_PER_S = 2.2;

/** @param {Framing} framing @returns {CameraMode[]} */
export const camerasOf = ({ bonnet }) =>
  bonnet ? ['orbit', 'follow', 'bonnet', 'overhead'] : ['orbit', 'follow', 'overhead'];

export class Cameras {
  camera;
  #usualLens;
  #controls;
  #framing;
  #centre;
  #size;
  /** @type {CameraMode} */
  #mode;
  #vehicle = new THREE.Vector3();
  /** @type {number | null} */
  #heading = null;
  /** Where each camera was left, relative to its anchor. @type {Map<CameraMode, THREE.Vector3[]>} */
  #left = new Map();
  /** @type {{position: THREE.Vector3, target: THREE.Vector3, progress: number} | null} */
  #glide = null;

  /** @param {HTMLElement} surface @param {Framing} framing @param {CameraMode} mode @param {() => void} onChange */
  constructor(surface, framing, mode, onChange) {
    const box = new THREE.Box3(new THREE.Vector3(...framing.min), new THREE.Vector3(...framing.max));
    const across = box.getSize(new THREE.Vector3()).length();
    const radius = framing.aroundVehicleM;
    this.#framing = framing;
    this.#mode = mode;
    this.#size = radius ? new THREE.Vector3(radius * 2, radius * 2, 0) : box.getSize(new THREE.Vector3());
    this.#centre = box.getCenter(new THREE.Vector3()).setZ(box.min.z + this.#size.z * 0.12);
    this.#usualLens = { fov: FIELD_OF_VIEW_DEG, near: framing.follow.behindM / 12 };
    this.camera = new THREE.PerspectiveCamera(FIELD_OF_VIEW_DEG, 1, this.#usualLens.near, across * 6 + 1500);
    this.#controls = new OrbitControls(this.camera, surface);
    Object.assign(this.#controls, { screenSpacePanning: false, maxPolarAngle: Math.PI / 2 - 0.04 });
    Object.assign(this.#controls, { minDistance: framing.follow.behindM / 2, maxDistance: across * 4 });
    this.#controls.listenToKeyEvents(surface);
    this.#controls.addEventListener('change', () => {
      this.#left.set(
        this.#mode,
        [this.camera.position, this.#controls.target].map((at) =>
          at.clone().sub(this.#anchor).applyAxisAngle(this.camera.up, -this.#turn),
        ),
      );
      this.#glide = null;
      onChange();
    });
    this.#left.clear();
  }

  get #anchor() {
    return this.#framing.aroundVehicleM || this.#mount ? this.#vehicle : this.#centre;
  }

  /** Where the camera sits on the vehicle, if it does. */
  get #mount() {
    return this.#mode === 'follow' || this.#mode === 'bonnet' ? this.#framing[this.#mode] : undefined;
  }

  /** A mounted camera turns with the vehicle, from wherever it was left. */
  get #turn() {
    return this.#mount ? (this.#heading ?? 0) : 0;
  }

  /** @param {CameraMode} mode */
  setMode(mode) {
    // Choosing the same camera again puts it back.
    if (mode === this.#mode) this.#left.delete(mode);
    this.#mode = mode;
    this.#glide = { position: this.camera.position.clone(), target: this.#controls.target.clone(), progress: 0 };
  }

  /** Says whether the camera is still on its way. @param {Moment<unknown>} moment @param {number} elapsedS */
  update({ position, heading, reducedMotion }, elapsedS) {
    this.#vehicle.set(...position);
    const turned = blendAngle(this.#heading ?? heading, heading, 1 - Math.exp(-FOLLOW_TURN_PER_S * elapsedS));
    const isTurning = this.#mode === 'follow' && Math.abs(blendAngle(turned, heading, 1) - turned) > 0.005;
    const isOnBonnet = this.#mode === 'bonnet';
    this.#heading = isOnBonnet ? heading : turned;
    this.#controls.enabled = !isOnBonnet;
    Object.assign(this.camera, isOnBonnet ? BONNET_LENS : this.#usualLens).updateProjectionMatrix();
    const [eye, target] = this.#place();
    if (this.#glide) {
      const glide = this.#glide;
      glide.progress += reducedMotion ? 1 : elapsedS / GLIDE_S;
      const remaining = 1 - THREE.MathUtils.smootherstep(glide.progress, 0, 1);
      eye.lerp(glide.position, remaining);
      target.lerp(glide.target, remaining);
      if (glide.progress >= 1) this.#glide = null;
    }
    this.#controls.enableRotate = this.#mode !== 'overhead';
    this.#controls.mouseButtons.LEFT = this.#controls.enableRotate ? THREE.MOUSE.ROTATE : THREE.MOUSE.PAN;
    this.#controls.touches.ONE = this.#controls.enableRotate ? THREE.TOUCH.ROTATE : THREE.TOUCH.PAN;
    this.#controls.target.copy(target);
    this.camera.position.copy(eye);
    this.camera.lookAt(target);
    return isTurning || this.#glide !== null;
  }

  dispose() {
    this.#controls.dispose();
  }

  /** @param {Framing['follow']} mount */
  #behind({ behindM, aboveM, aheadM }) {
    return [new THREE.Vector3(-behindM, 0, aboveM), new THREE.Vector3(aheadM, 0, 0)];
  }

  #place() {
    const usual = this.#mount ? this.#behind(this.#mount) : [this.#fitted(), new THREE.Vector3()];
    const left = this.#left.get(this.#mode) ?? usual;
    return left.map((offset) => offset.clone().applyAxisAngle(this.camera.up, this.#turn).add(this.#anchor));
  }

  /** The nearest place from which the whole ground is in view. */
  #fitted() {
    const back = this.#mode === 'orbit' ? ORBIT_DIRECTION : OVERHEAD_DIRECTION;
    const right = new THREE.Vector3(-back.y, back.x, 0).normalize();
    const up = back.clone().cross(right);
    const slope = Math.tan(THREE.MathUtils.degToRad(FIELD_OF_VIEW_DEG / 2));
    const corners = [-0.5, 0.5].flatMap((x) => [-0.5, 0.5].map((y) => new THREE.Vector3(x, y, 0).multiply(this.#size)));
    const distances = corners.map((corner) => {
      const reach = Math.max(Math.abs(corner.dot(right)) / this.camera.aspect, Math.abs(corner.dot(up)));
      return corner.dot(back) + reach / slope;
    });
    return back.clone().multiplyScalar(Math.max(...distances) * (this.#mode === 'orbit' ? 1.1 : 1.25));
  }
}
