/**
 * Every car in the traffic, with its wheels and lamps, in a fixed number of draw calls.
 *
 * @import { Car } from '../traffic.js'
 */

import * as THREE from '/vendor/three.js';
import { paintedTexture } from '../../../scene/textures.js';
import { LAMPS } from '../traffic.js';
import { Batch } from './batch.js';
import {
  GLOSS,
  LAMP_M,
  PAINTS,
  STYLES,
  WHEEL,
  carGeometry,
  lampsOf,
  modelScale,
  shadeUnderCar,
  styleOf,
  wheelGeometry,
} from './car-models.js';
import { chance, colors, oneOf } from './mesher.js';
import { Halos, SHINE, layer } from './surfaces.js';

/** A frame holds at most 72 other cars. */
const MOST_CARS = 73;
const [OWN_PAINT, HEADLIGHT, TAIL, BRAKE, AMBER, UNLIT] = colors(
  '#22c8f2',
  '#fff4dc',
  '#7d0f10',
  '#ff2a1c',
  '#ffa516',
  '#5c4326',
);
const BLINK_S = 0.8;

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
    return {
      lamps: lampsOf(style),
      body: new Batch(body, new THREE.MeshPhongMaterial(GLOSS), MOST_CARS, true),
      trim: new Batch(trim, new THREE.MeshPhongMaterial({ ...GLOSS, vertexColors: true }), MOST_CARS, true),
    };
  });
  #wheels = new Batch(wheelGeometry(), new THREE.MeshLambertMaterial({ vertexColors: true }), MOST_CARS * 4);
  #lamps = new Batch(new THREE.BoxGeometry(), new THREE.MeshBasicMaterial({ toneMapped: false }), MOST_CARS * 8);
  #shades = new Batch(...shadeUnderCar(), MOST_CARS);
  #beamLight = new THREE.MeshBasicMaterial({ map: beamTexture(), color: HEADLIGHT, ...SHINE, ...layer('guide') });
  #beams = new Batch(new THREE.PlaneGeometry(18, 8).translate(11.2, 0, 0.05), this.#beamLight, MOST_CARS);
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
  constructor(sizeM) {
    super();
    this.#scale = modelScale(sizeM);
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
      this.#put(car, styleOf(car.id), oneOf(PAINTS, car.id, 2), 0, blinks(car));
    }
  }

  /** @param {Car} car @param {number} style @param {THREE.Color} paint @param {number} steer @param {boolean} isBlinkOn */
  #put({ position, heading, pitch, lamps }, style, paint, steer, isBlinkOn) {
    const { body, trim, lamps: places } = this.#styles[style];
    const pose = new THREE.Matrix4().makeRotationFromEuler(new THREE.Euler(0, -pitch, heading, 'ZYX'));
    pose.scale(this.#scale).setPosition(...position);
    const part = new THREE.Matrix4();
    body.put(pose, paint);
    for (const batch of [trim, this.#shades, this.#beams]) batch.put(pose);

    /** @param {number[]} place @param {number} side @param {THREE.Color} color @param {number} halo */
    const lamp = ([x, leftM, z, widthM], side, color, halo) => {
      const y = leftM * side;
      this.#lamps.put(
        part.makeScale(LAMP_M.length, widthM, LAMP_M.height).setPosition(x, y, z).premultiply(pose),
        color,
      );
      if (halo > 0) this.#halos.shine(new THREE.Vector3(x * 1.07, y, z).applyMatrix4(pose).toArray(), color, halo);
    };
    for (const side of [1, -1]) {
      for (const end of [1, -1]) {
        part.makeRotationZ(end > 0 ? steer : 0).setPosition(end * WHEEL.aheadM, side * WHEEL.leftM, WHEEL.radiusM);
        this.#wheels.put(part.premultiply(pose));
      }
      const isBraking = (lamps & LAMPS.brake) !== 0;
      const isFlashing = isBlinkOn && (lamps & (side > 0 ? LAMPS.left : LAMPS.right)) !== 0;
      lamp(places.head, side, HEADLIGHT, this.#darkness);
      lamp(places.tail, side, isBraking ? BRAKE : TAIL, isBraking ? 0.9 : this.#darkness * 1.5);
      for (const place of places.indicators) lamp(place, side, isFlashing ? AMBER : UNLIT, Number(isFlashing));
    }
  }
}
