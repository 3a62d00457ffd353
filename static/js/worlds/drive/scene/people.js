/**
 * Pedestrians and cyclists, put together from a few instanced parts.
 *
 * @import { Point } from '../../contract.js'
 * @import { Cyclist, Pedestrian } from '../traffic.js'
 * @import { Posture } from './postures.js'
 */

import * as THREE from '/vendor/three.js';
import { mergeGeometries } from '/vendor/three/utils/BufferGeometryUtils.js';
import { between, raised } from '../polyline.js';
import { Batch } from './batch.js';
import { chance, colors, oneOf } from './mesher.js';
import { BICYCLE, BICYCLE_WHEEL_M, GRIP_LEFT_M, pedalling, walking } from './postures.js';
import { Halos, layer, spot } from './surfaces.js';

/** A frame holds at most this many people. */
const MOST_PEOPLE = 32;
const COATS = colors('#e0483c', '#f2b632', '#2f7fd6', '#2fa37a', '#ee7d32', '#f0ede6', '#b0569e', '#46b8c9', '#e884a0');
const TROUSERS = colors('#2b3a55', '#23262c', '#4d6485', '#7a6c56', '#4a4d53');
const SKINS = colors('#f1c9a8', '#dba77e', '#b27a50', '#7a4e32', '#f5d7c0');
const HAIRS = colors('#211a16', '#4a3020', '#8a5a2b', '#d2b169', '#b9b9b9');
const HELMETS = colors('#f4f4f0', '#d6ee3a', '#e0483c', '#2f7fd6');
const FRAMES = colors('#c9312b', '#1f9aa8', '#e8e6df', '#e8a91e', '#3554a5');
const [RUBBER, STEEL, HEADLIGHT, TAIL_LIGHT] = colors('#17181b', '#b9bec6', '#fff4dc', '#ff2a1c');
const STRIDES_PER_S = 0.95;
const PEDAL_TURNS_PER_S = 1.1;
const WHEEL_TURNS_PER_S = 1.7;
const TURN = 2 * Math.PI;
const ON_THE_BACK = new THREE.Matrix4().makeRotationY(-Math.PI / 2).setPosition(0.85, 0, 0.13);

/** @type {[from: keyof typeof BICYCLE, to: keyof typeof BICYCLE][]} */
const TUBES = [
  ['rearHub', 'crank'], ['rearHub', 'seatLug'], ['crank', 'saddle'], ['crank', 'headTube'],
  ['seatLug', 'headTube'], ['frontHub', 'stem'],
]; // prettier-ignore

/** Turns a profile about the z axis, into a shape that is 1 high and 1 across. @param {number[][]} profile `[radius, z]` */
const turned = (profile) =>
  new THREE.LatheGeometry(
    profile.map(([radius, z]) => new THREE.Vector2(radius, z)),
    8,
  ).rotateX(Math.PI / 2);

const boneGeometry = () => turned([[0, -0.1], [0.5, 0.02], [0.42, 1], [0, 1.08]]); // prettier-ignore
const trunkGeometry = () => turned([[0, 0], [0.46, 0.02], [0.43, 0.35], [0.52, 0.8], [0.4, 0.95], [0, 1.02]]); // prettier-ignore
const spokesGeometry = () =>
  mergeGeometries([0, 1, 2].map((spoke) => new THREE.BoxGeometry(0.62, 0.012, 0.016).rotateY((spoke * TURN) / 6)));

export class People extends THREE.Group {
  #cloth = new THREE.MeshLambertMaterial();
  #bones = new Batch(boneGeometry(), this.#cloth, MOST_PEOPLE * 20, true);
  #trunks = new Batch(trunkGeometry(), this.#cloth, MOST_PEOPLE, true);
  #balls = new Batch(new THREE.SphereGeometry(0.5, 8, 6), this.#cloth, MOST_PEOPLE * 6, true);
  #tyres = new Batch(new THREE.TorusGeometry(BICYCLE_WHEEL_M - 0.03, 0.03, 4, 16).rotateX(Math.PI / 2), this.#cloth, MOST_PEOPLE * 2, true); // prettier-ignore
  #spokes = new Batch(spokesGeometry(), this.#cloth, MOST_PEOPLE * 2);
  #shades = new Batch(
    new THREE.PlaneGeometry().translate(0, 0, 0.03),
    new THREE.MeshBasicMaterial({ map: spot([[0.2, '#0008'], [1, '#0000']]), transparent: true, depthWrite: false, ...layer('guide') }),
    MOST_PEOPLE,
  ); // prettier-ignore
  #batches = [this.#bones, this.#trunks, this.#balls, this.#tyres, this.#spokes, this.#shades];
  #halos = new Halos(MOST_PEOPLE * 2, 0.7);
  #darkness = 0;
  /** The pose of the person whose parts are being placed. */
  #pose = new THREE.Matrix4();
  #part = new THREE.Matrix4();

  constructor() {
    super();
    // After dark everyone glows a little in their own colours, or they would be lost between the lamps.
    this.#cloth.onBeforeCompile = (shader) => {
      const tinted = 'totalEmissiveRadiance *= diffuseColor.rgb;';
      shader.fragmentShader = shader.fragmentShader.replace('#include <emissivemap_fragment>', tinted);
    };
    this.add(...this.#batches, this.#halos);
  }

  /** @param {number} darkness From 0 by day to 1 at night. */
  setDarkness(darkness) {
    this.#darkness = darkness;
    this.#cloth.emissive.setScalar(0.1 + darkness * 0.35);
  }

  /** @param {Pedestrian[]} pedestrians @param {Cyclist[]} cyclists @param {number | null} seconds Null holds limbs and wheels still. */
  show(pedestrians, cyclists, seconds) {
    for (const batch of this.#batches) batch.count = 0;
    this.#halos.switchOff();
    for (const pedestrian of pedestrians.slice(0, MOST_PEOPLE)) this.#putPedestrian(pedestrian, seconds);
    for (const cyclist of cyclists.slice(0, MOST_PEOPLE - this.#trunks.count)) this.#putCyclist(cyclist, seconds);
  }

  /** @param {Pedestrian} pedestrian @param {number | null} seconds */
  #putPedestrian({ id, position, heading, state }, seconds) {
    const stature = 0.94 + chance(id, 7) * 0.14;
    this.#pose.makeRotationZ(heading).scale(new THREE.Vector3().setScalar(stature));
    this.#pose.setPosition(...position);
    this.#shades.put(this.#placed([0, 0, 0], [state === 'knocked_down' ? 2.2 : 1, 1, 1]));
    if (state === 'knocked_down') this.#pose.multiply(ON_THE_BACK);
    const phase = seconds === null ? 1 : ((seconds * STRIDES_PER_S) / stature + chance(id, 8)) * TURN;
    this.#putBody(walking(phase, Number(state === 'walking')), id, oneOf(HAIRS, id, 4));
  }

  /** @param {Cyclist} cyclist @param {number | null} seconds */
  #putCyclist({ id, position, heading, pitch, isMoving }, seconds) {
    const turns = chance(id, 8) + (isMoving ? (seconds ?? 0) : 0);
    this.#pose.makeRotationFromEuler(new THREE.Euler(0, -pitch, heading, 'ZYX')).setPosition(...position);
    this.#shades.put(this.#placed([0, 0, 0], [2.2, 0.8, 1]));
    this.#putBody(pedalling(turns * PEDAL_TURNS_PER_S * TURN), id + 0.5, oneOf(HELMETS, id, 4));

    const { rearHub, frontHub, saddle, stem } = BICYCLE;
    for (const [from, to] of TUBES) this.#putBone(BICYCLE[from], BICYCLE[to], 0.05, oneOf(FRAMES, id, 5));
    this.#putBone([stem[0], -GRIP_LEFT_M, stem[2]], [stem[0], GRIP_LEFT_M, stem[2]], 0.04, RUBBER);
    for (const hub of [rearHub, frontHub]) {
      this.#part.makeRotationY(turns * WHEEL_TURNS_PER_S * TURN).setPosition(...hub);
      this.#tyres.put(this.#part.premultiply(this.#pose), RUBBER);
      this.#spokes.put(this.#part, STEEL);
    }
    if (this.#darkness === 0) return;
    /** @param {Point} point @param {THREE.Color} color */
    const lamp = (point, color) =>
      this.#halos.shine(new THREE.Vector3(...point).applyMatrix4(this.#pose).toArray(), color, this.#darkness * 1.5);
    lamp([stem[0] + 0.2, 0, stem[2] - 0.1], HEADLIGHT);
    lamp([saddle[0] - 0.3, 0, saddle[2] - 0.1], TAIL_LIGHT);
  }

  /** @param {Posture} posture @param {number} id Picks the clothes. @param {THREE.Color} crown Of the hair or the helmet. */
  #putBody({ pelvis, chest, head, sides }, id, crown) {
    const [coat, trousers, skin] = [COATS, TROUSERS, SKINS].map((choices, key) => oneOf(choices, id, key));
    this.#trunks.put(this.#spanning(pelvis, chest, 0.28, 0.42), coat);
    this.#balls.put(this.#placed(head, [0.22, 0.2, 0.25]), skin);
    this.#balls.put(this.#placed([head[0] - 0.03, head[1], head[2] + 0.04], [0.24, 0.23, 0.22]), crown);
    for (const { hip, knee, ankle, shoulder, elbow, hand } of sides) {
      this.#putBone(hip, knee, 0.19, trousers);
      this.#putBone(knee, ankle, 0.15, trousers);
      this.#putBone(shoulder, elbow, 0.13, coat);
      this.#putBone(elbow, between(elbow, hand, 0.85), 0.11, coat);
      this.#balls.put(this.#placed(hand, [0.09, 0.08, 0.1]), skin);
      this.#balls.put(this.#placed(raised([ankle[0] + 0.05, ankle[1], ankle[2]], -0.02), [0.27, 0.12, 0.11]), RUBBER);
    }
  }

  /** @param {Point} from @param {Point} to @param {number} thicknessM @param {THREE.Color} color */
  #putBone(from, to, thicknessM, color) {
    this.#bones.put(this.#spanning(from, to, thicknessM, thicknessM), color);
  }

  /** @param {Point} middle @param {Point} sizeM */
  #placed(middle, sizeM) {
    return this.#part.makeScale(...sizeM).setPosition(...middle).premultiply(this.#pose); // prettier-ignore
  }

  /** Lays a part's z axis from one point to another. @param {Point} from @param {Point} to @param {number} depthM @param {number} widthM */
  #spanning(from, to, depthM, widthM) {
    const start = new THREE.Vector3(...from);
    const along = new THREE.Vector3(...to).sub(start);
    const size = new THREE.Vector3(depthM, widthM, along.length());
    const tilt = new THREE.Quaternion().setFromUnitVectors(this.up, along.normalize());
    return this.#part.compose(start, tilt, size).premultiply(this.#pose);
  }
}
