/**
 * What a seed or a user changes: the launch pad, the checkpoints and the barriers.
 *
 * @import { Block, FlightFrame, FlightLayout, FlightScenery } from 'jevsim-protocol'
 * @import { Moment } from '../contract.js'
 * @import { Cutaway } from './cutaway.js'
 */

import * as THREE from '/vendor/three.js';
import { empty } from '../../scene/resources.js';
import { glow, label, paintedTexture } from '../../scene/textures.js';
import { tiledBox } from './range.js';

const GATE_COLORS = { reached: '#6fe8a6', next: '#ffd36b', later: '#9db4dc' };
/** Lifts paint off the deck, so that the two do not flicker. */
export const PAINT_LIFT_M = 0.03;

class Gate extends THREE.Group {
  #material = new THREE.MeshBasicMaterial({ toneMapped: false, transparent: true });
  #faint = new THREE.MeshBasicMaterial({ toneMapped: false, transparent: true, opacity: 0.4, depthWrite: false });
  #dial;
  #halo;
  #tag;

  /** @param {number} number @param {number[]} at @param {number[]} from @param {number} radiusM */
  constructor(number, [x, y, z], from, radiusM) {
    super();
    this.position.set(x, y, z);
    this.rotation.z = Math.atan2(y - from[1], x - from[0]);
    const ring = new THREE.Mesh(new THREE.TorusGeometry(radiusM, 0.06, 10, 56).rotateY(Math.PI / 2), this.#material);
    ring.castShadow = true;
    const arc = new THREE.TorusGeometry(radiusM + 0.24, 0.035, 6, 14, Math.PI / 3).rotateY(Math.PI / 2);
    const arcs = [0, 1, 2, 3].map((quarter) => new THREE.Mesh(arc, this.#material).rotateX((quarter * Math.PI) / 2));
    this.#dial = new THREE.Group().add(...arcs);
    this.#halo = glow(GATE_COLORS.next, radiusM * 7);
    this.#halo.material.opacity = 0.4;

    const stemM = Math.max(z - radiusM, 0);
    const stem = new THREE.Mesh(new THREE.BoxGeometry(0.04, 0.04, stemM).translate(0, 0, stemM / 2 - z), this.#faint);
    const foot = new THREE.Mesh(new THREE.RingGeometry(radiusM - 0.1, radiusM, 40), this.#faint);
    foot.position.z = PAINT_LIFT_M - z;
    this.#tag = label(String(number));
    this.#tag.position.z = radiusM + 0.3;
    this.#tag.center.set(0.5, -0.2);
    this.add(ring, this.#dial, this.#halo, stem, foot, this.#tag);
  }

  /** @param {keyof typeof GATE_COLORS} state @param {number} seconds */
  pose(state, seconds) {
    this.#material.color.set(GATE_COLORS[state]);
    this.#material.opacity = state === 'reached' ? 0.45 : 1;
    this.#faint.color.set(GATE_COLORS[state]);
    this.#dial.visible = this.#halo.visible = state === 'next';
    this.#dial.rotation.x = seconds * 0.9;
    this.#tag.visible = state !== 'reached';
  }
}

/** @param {number[]} start */
function launchPad([x, y]) {
  const map = paintedTexture(256, 256, (context) => {
    Object.assign(context, { fillStyle: '#1c2431', strokeStyle: '#dbe6f5', lineWidth: 9 });
    context.fillRect(0, 0, 256, 256);
    context.arc(128, 128, 108, 0, Math.PI * 2);
    context.stroke();
    context.lineWidth = 18;
    context.stroke(new Path2D('M94 76v104M162 76v104M94 128h68'));
  });
  const pad = new THREE.Mesh(new THREE.CircleGeometry(1.7, 48), new THREE.MeshLambertMaterial({ map }));
  pad.position.set(x, y, PAINT_LIFT_M / 2);
  pad.receiveShadow = true;
  return pad;
}

/** @param {Block} block */
function barrier(block) {
  const map = paintedTexture(64, 64, (context) => {
    Object.assign(context, { fillStyle: '#ff5c47', strokeStyle: '#2a1a22', lineWidth: 20 });
    context.fillRect(0, 0, 64, 64);
    context.stroke(new Path2D('M-32 32l64-64M-16 80l96-96M32 96l64-64'));
  });
  map.wrapS = map.wrapT = THREE.RepeatWrapping;
  const look = { map, emissiveMap: map, emissive: '#ffffff', emissiveIntensity: 0.35 };
  const mesh = new THREE.Mesh(tiledBox(block, 1.4), new THREE.MeshLambertMaterial(look));
  mesh.castShadow = mesh.receiveShadow = true;
  return mesh;
}

export class Course extends THREE.Group {
  #radiusM;
  #cutaway;
  /** @type {Gate[]} */
  #gates = [];

  /** @param {FlightScenery} scenery @param {Cutaway} cutaway */
  constructor({ checkpoint_radius_m }, cutaway) {
    super();
    this.#cutaway = cutaway;
    this.#radiusM = checkpoint_radius_m;
  }

  /** @param {FlightLayout} layout */
  setLayout({ start, checkpoints, barriers }) {
    empty(this);
    this.#gates = checkpoints.map(
      (at, index) => new Gate(index + 1, at, checkpoints[index - 1] ?? start, this.#radiusM),
    );
    this.add(launchPad(start), ...this.#gates, ...barriers.map((block) => this.#cutaway.apply(barrier(block))));
  }

  /** @param {Moment<FlightFrame>} moment */
  pose({ from, to, blend, seconds, reducedMotion }) {
    const { reached } = blend < 1 ? from : to;
    this.#gates.forEach((gate, index) => {
      gate.pose(index < reached ? 'reached' : index === reached ? 'next' : 'later', reducedMotion ? 0 : seconds);
    });
  }
}
