/**
 * Every car, with its wheels and lamps, in a fixed number of draw calls.
 *
 * @import { Car } from '../traffic.js'
 */

import * as THREE from '/vendor/three.js';
import { paintedTexture } from '../../../scene/textures.js';
import { LAMPS } from '../traffic.js';
import { MODEL_SIZE_M, STYLES, WHEEL, carGeometry, wheelGeometry } from './car-models.js';
import { chance, colors, oneOf } from './mesher.js';
import { BEFORE_LIDS } from './streets.js';
import { Halos, SHINE, layer, spot } from './surfaces.js';

/** A frame holds at most 72 other cars. */
const MOST_CARS = 73;
const PAINTS = colors(
  '#e9ebee',
  '#b4bac2',
  '#6c737d',
  '#23272e',
  '#a52a2a',
  '#27477a',
  '#d8a531',
  '#35594a',
  '#c9c0ae',
  '#b8542a',
);
const [OWN_PAINT, HEADLIGHT, TAIL, BRAKE, AMBER, UNLIT] = colors(
  '#22c8f2',
  '#fff4dc',
  '#7d0f10',
  '#ff2a1c',
  '#ffa516',
  '#5c4326',
);
const BLINK_S = 0.8;

/** An instanced mesh that is filled afresh for each drawing. */
class Batch extends THREE.InstancedMesh {
  /** @param {THREE.BufferGeometry} geometry @param {THREE.Material} material @param {number} perCar */
  constructor(geometry, material, perCar, castShadow = false) {
    super(geometry, material, MOST_CARS * perCar);
    this.setColorAt(0, new THREE.Color());
    this.count = 0;
    Object.assign(this, { castShadow, receiveShadow: true, frustumCulled: false, renderOrder: BEFORE_LIDS });
  }

  /** @param {THREE.Matrix4} matrix @param {THREE.Color} [color] */
  put(matrix, color) {
    if (color) this.setColorAt(this.count, color);
    this.setMatrixAt(this.count++, matrix);
    this.instanceMatrix.needsUpdate = true;
    if (this.instanceColor) this.instanceColor.needsUpdate = true;
  }
}

/** Two cones of light, from the left edge. */
function beamTexture() {
  return paintedTexture(128, 64, (context) => {
    const fade = context.createLinearGradient(0, 0, 128, 0);
    fade.addColorStop(0, '#ffffff30');
    fade.addColorStop(1, '#fff0');
    context.fillStyle = fade;
    for (let spread = 6; spread <= 27; spread += 3) {
      for (const y of [27, 37]) context.fill(new Path2D(`M0 ${y}L128 ${y - spread}V${y + spread}z`));
    }
  });
}

export class Cars extends THREE.Group {
  #styles = STYLES.map((style) => {
    const { body, trim } = carGeometry(style);
    const gloss = { specular: '#4a4f57', shininess: 60 };
    return {
      ...style,
      body: new Batch(body, new THREE.MeshPhongMaterial(gloss), 1, true),
      trim: new Batch(trim, new THREE.MeshPhongMaterial({ ...gloss, vertexColors: true }), 1, true),
    };
  });
  #wheels = new Batch(wheelGeometry(), new THREE.MeshLambertMaterial({ vertexColors: true }), 4);
  #lamps = new Batch(new THREE.BoxGeometry(), new THREE.MeshBasicMaterial({ toneMapped: false }), 8);
  #shades = new Batch(
    new THREE.PlaneGeometry(6.4, 3.1).translate(0, 0, 0.03),
    new THREE.MeshBasicMaterial({ map: spot([[0.5, '#000b'], [1, '#0000']]), transparent: true, depthWrite: false, ...layer('guide') }),
    1,
  ); // prettier-ignore
  #beamLight = new THREE.MeshBasicMaterial({ map: beamTexture(), color: HEADLIGHT, ...SHINE, ...layer('guide') });
  #beams = new Batch(new THREE.PlaneGeometry(18, 8).translate(11.2, 0, 0.05), this.#beamLight, 1);
  #halos = new Halos(MOST_CARS * 8, 1.3);
  #batches = [
    ...this.#styles.flatMap(({ body, trim }) => [body, trim]),
    this.#wheels,
    this.#lamps,
    this.#shades,
    this.#beams,
  ];
  #scale;
  #darkness = 0;

  /** @param {number[]} sizeM */
  constructor([lengthM, widthM]) {
    super();
    this.#scale = new THREE.Vector3(lengthM / MODEL_SIZE_M[0], widthM / MODEL_SIZE_M[1], 1);
    this.add(...this.#batches, this.#halos);
  }

  /** @param {number} darkness From 0 by day to 1 at night. */
  setDarkness(darkness) {
    this.#darkness = darkness;
    this.#beams.visible = darkness > 0;
    this.#beamLight.opacity = darkness * 0.4;
  }

  /** @param {Car & {steer: number}} own @param {Car[]} others @param {number | null} seconds Null holds the indicators lit. */
  show(own, others, seconds) {
    for (const batch of this.#batches) batch.count = 0;
    this.#halos.switchOff();
    const blinks = (/** @type {Car} */ { id }) => seconds === null || (seconds / BLINK_S + chance(id)) % 1 < 0.55;
    this.#put(own, 0, OWN_PAINT, own.steer, blinks(own));
    for (const car of others.slice(0, MOST_CARS - 1)) {
      this.#put(car, oneOf([0, 0, 1, 1, 2], car.id, 1), oneOf(PAINTS, car.id, 2), 0, blinks(car));
    }
  }

  /** @param {Car} car @param {number} style @param {THREE.Color} paint @param {number} steer @param {boolean} isBlinkOn */
  #put({ position, heading, pitch, lamps }, style, paint, steer, isBlinkOn) {
    const { body, trim, beltM } = this.#styles[style];
    const pose = new THREE.Matrix4().makeRotationFromEuler(new THREE.Euler(0, -pitch, heading, 'ZYX'));
    pose.scale(this.#scale).setPosition(...position);
    const part = new THREE.Matrix4();
    body.put(pose, paint);
    for (const batch of [trim, this.#shades, this.#beams]) batch.put(pose);

    /** @param {number[]} centre @param {number} widthM @param {THREE.Color} color @param {number} halo */
    const lamp = ([x, y, z], widthM, color, halo) => {
      this.#lamps.put(part.makeScale(0.16, widthM, 0.11).setPosition(x, y, z).premultiply(pose), color);
      if (halo > 0) this.#halos.shine(new THREE.Vector3(x * 1.07, y, z).applyMatrix4(pose).toArray(), color, halo);
    };
    for (const side of [1, -1]) {
      for (const end of [1, -1]) {
        part.makeRotationZ(end > 0 ? steer : 0).setPosition(end * WHEEL.aheadM, side * WHEEL.leftM, WHEEL.radiusM);
        this.#wheels.put(part.premultiply(pose));
      }
      const isBraking = (lamps & LAMPS.brake) !== 0;
      const isFlashing = isBlinkOn && (lamps & (side > 0 ? LAMPS.left : LAMPS.right)) !== 0;
      lamp([2.18, side * 0.52, beltM - 0.33], 0.34, HEADLIGHT, this.#darkness);
      lamp([-2.19, side * 0.46, beltM - 0.2], 0.42, isBraking ? BRAKE : TAIL, isBraking ? 0.9 : this.#darkness * 1.5);
      lamp([2.1, side * 0.78, beltM - 0.33], 0.16, isFlashing ? AMBER : UNLIT, Number(isFlashing));
      lamp([-2.16, side * 0.77, beltM - 0.2], 0.18, isFlashing ? AMBER : UNLIT, Number(isFlashing));
    }
  }
}
