/**
 * Traffic signals, stop signs and give-way signs.
 *
 * @import { DriveLight, DriveRoad, DriveSignal } from 'jevsim-protocol'
 * @import { Pose } from '../polyline.js'
 * @import { GroundPlan } from './ground-plan.js'
 */

import * as THREE from '/vendor/three.js';
import { paintedTexture } from '../../../scene/textures.js';
import { beside, distance, lengthOf, poseAlong } from '../polyline.js';
import { LIGHT_COLORS, lightAt } from '../traffic.js';
import { Mesher, colors } from './mesher.js';
import { Halos, layer } from './surfaces.js';

const [STEEL, HOUSING] = colors('#6b727b', '#15181c');
/** The lenses of a signal head, from the bottom up. @type {DriveLight[]} */
const LENSES = ['green', 'yellow', 'red'];
const LIT = Object.fromEntries(LENSES.map((light) => [light, new THREE.Color(LIGHT_COLORS[light])]));
const LENS_PITCH_M = 0.38;
const MAST_M = 5.9;
const SIGN_M = 1.05;
const SIGN_HEIGHT_M = 2.6;
const HALO_RANGE_M = 260;

/** The stop sign in the left half, and the give-way sign in the right. */
function signFaces() {
  return paintedTexture(256, 128, (context) => {
    /** @param {string} fill @param {number[]} centre @param {number} radius @param {number} sides */
    const polygon = (fill, [x, y], radius, sides) => {
      context.beginPath();
      for (let corner = 0; corner < sides; corner++) {
        const angle = ((corner + 0.5) / sides) * 2 * Math.PI;
        context.lineTo(x + Math.sin(angle) * radius, y - Math.cos(angle) * radius);
      }
      context.fillStyle = fill;
      context.fill();
    };
    polygon('#fff', [64, 64], 66, 8);
    polygon('#d1232a', [64, 64], 60, 8);
    polygon('#d1232a', [192, 48], 72, 3);
    polygon('#fff', [192, 48], 44, 3);
    Object.assign(context, { font: '700 38px Inter, sans-serif', textAlign: 'center', textBaseline: 'middle' });
    context.fillText('STOP', 64, 66, 100);
  });
}

/** The stop line's end at the kerb, or the nearest spot beyond it that is off the road. @param {GroundPlan} plan @param {DriveRoad} road */
function postOf({ kerbSign, paved }, { lanes: [{ path, width_m }] }) {
  const end = poseAlong(path, lengthOf(path));
  const spots = [0.7, 1.5, 2.2, 3, 4, 5].map((outM) => beside(end, 0.3, kerbSign * (width_m / 2 + outM)));
  return { position: spots.find((spot) => !paved.isNear(spot, 0.25)) ?? spots[0], heading: end.heading };
}

/** @param {Pose} pose */
const matrixOf = ({ position, heading }) => new THREE.Matrix4().makeRotationZ(heading).setPosition(...position);

export class TrafficControls extends THREE.Group {
  /** The signal heads, each posed at the foot of its housing and facing with the traffic. @type {(Pose & {signal: DriveSignal})[]} */
  #heads = [];
  /** @type {(Pose & {signal: DriveSignal, widthM: number})[]} */
  #stopLines = [];
  #lenses;
  #bars;
  #halos;

  /** @param {GroundPlan} plan */
  constructor(plan) {
    super();
    const [steel, signs] = [new Mesher(), new Mesher()];
    for (const road of plan.scenery.roads) {
      if (road.signal) this.#raiseSignal(steel, plan, road, road.signal);
      else if (road.control !== 'none') raiseSign(steel, signs, postOf(plan, road), road.control === 'stop' ? 0 : 0.5);
    }
    const unlit = (look = {}) => new THREE.MeshBasicMaterial({ toneMapped: false, ...look });
    const lens = new THREE.CircleGeometry(0.15, 12).rotateY(-Math.PI / 2);
    this.#lenses = new THREE.InstancedMesh(lens, unlit(), this.#heads.length * LENSES.length);
    this.#heads.forEach((head, index) => {
      for (const place of LENSES.keys()) {
        this.#lenses.setMatrixAt(
          index * LENSES.length + place,
          matrixOf({ ...head, position: lensOf(head, place, 0.02) }),
        );
      }
    });
    // A head cannot be read from above, so the stop line takes the signal's colour too.
    const bar = new THREE.PlaneGeometry(0.45, 1).translate(-0.2, 0, 0.03);
    this.#bars = new THREE.InstancedMesh(bar, unlit(layer('guide')), this.#stopLines.length);
    this.#stopLines.forEach((line, index) => {
      this.#bars.setMatrixAt(index, matrixOf(line).scale(new THREE.Vector3(1, line.widthM, 1)));
    });
    this.#halos = new Halos(this.#heads.length, 1.9);
    const map = signFaces();
    const faces = signs.mesh({ map, emissiveMap: map, emissive: '#555', alphaTest: 0.5 });
    this.add(steel.mesh({}, true), faces, this.#lenses, this.#bars, this.#halos);
  }

  /** @param {number} timeS @param {THREE.Vector3} eye */
  show(timeS, eye) {
    const dimmed = new THREE.Color();
    this.#halos.switchOff();
    this.#heads.forEach((head, index) => {
      const light = lightAt(head.signal, timeS);
      LENSES.forEach((lens, place) => {
        const color = lens === light ? LIT[lens] : dimmed.copy(LIT[lens]).multiplyScalar(0.03);
        this.#lenses.setColorAt(index * LENSES.length + place, color);
      });
      const toHead = new THREE.Vector3(...head.position).sub(eye);
      const facing = (toHead.x * Math.cos(head.heading) + toHead.y * Math.sin(head.heading)) / toHead.length();
      if (facing <= 0 || toHead.length() > HALO_RANGE_M) return;
      this.#halos.shine(lensOf(head, LENSES.indexOf(light), 0.3), LIT[light], facing ** 2);
    });
    this.#stopLines.forEach(({ signal }, index) => this.#bars.setColorAt(index, LIT[lightAt(signal, timeS)]));
    for (const { instanceColor } of [this.#lenses, this.#bars]) if (instanceColor) instanceColor.needsUpdate = true;
  }

  /** @param {Mesher} steel @param {GroundPlan} plan @param {DriveRoad} road @param {DriveSignal} signal */
  #raiseSignal(steel, plan, road, signal) {
    const post = postOf(plan, road);
    const ends = road.lanes.map(({ path, width_m }) => ({
      ...poseAlong(path, lengthOf(path)),
      widthM: width_m,
      signal,
    }));
    this.#stopLines.push(...ends);
    const armM = distance(post.position, ends[Math.floor(ends.length / 2)].position) * -plan.kerbSign;
    steel.box(post, [0.15, 0.15, MAST_M], STEEL);
    steel.box({ ...post, position: beside(post, 0, armM / 2, MAST_M - 0.1) }, [0.1, Math.abs(armM), 0.1], STEEL);
    for (const position of [beside(post, -0.22, 0, 2.2), beside(post, -0.2, armM, MAST_M - 0.9)]) {
      steel.box({ ...post, position }, [0.28, 0.46, LENS_PITCH_M * LENSES.length + 0.1], HOUSING);
      this.#heads.push({ ...post, position, signal });
    }
  }
}

/** @param {Pose} head @param {number} place @param {number} outM */
const lensOf = (head, place, outM) => beside(head, -0.14 - outM, 0, 0.05 + (place + 0.5) * LENS_PITCH_M);

/** @param {Mesher} steel @param {Mesher} signs @param {Pose} post @param {number} u Where its face begins in the texture. */
function raiseSign(steel, signs, post, u) {
  steel.box(post, [0.08, 0.08, SIGN_HEIGHT_M], STEEL);
  const unit = [[0, 0], [1, 0], [1, 1], [0, 1]]; // prettier-ignore
  const corners = unit.map(([right, up]) =>
    beside(post, -0.07, (0.5 - right) * SIGN_M, SIGN_HEIGHT_M + (up - 0.5) * SIGN_M),
  );
  const uvs = unit.map(([right, up]) => [u + right / 2, up]);
  signs.face(corners, undefined, uvs);
  signs.face(corners.toReversed(), HOUSING, uvs.toReversed());
}
