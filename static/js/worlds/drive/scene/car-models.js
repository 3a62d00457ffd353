/**
 * The shapes and colours of cars. Each faces +x from its centre, and is drawn 4.5 by 1.9 m.
 *
 * @import { Point } from '../../contract.js'
 */

import * as THREE from '/vendor/three.js';
import { mergeGeometries, toCreasedNormals } from '/vendor/three/utils/BufferGeometryUtils.js';
import { Mesher, colors, oneOf } from './mesher.js';
import { layer, spot } from './surfaces.js';

const MODEL_SIZE_M = [4.5, 1.9];
export const WHEEL = { radiusM: 0.34, aheadM: 1.38, leftM: 0.83 };
export const LAMP_M = { length: 0.16, height: 0.11 };
export const GLOSS = { specular: '#4a4f57', shininess: 60 };
export const PAINTS = colors(
  '#e9ebee',
  '#f4f4f0',
  '#b4bac2',
  '#9aa3ad',
  '#454b54',
  '#6c737d',
  '#23272e',
  '#a52a2a',
  '#27477a',
  '#d8a531',
  '#35594a',
  '#c9c0ae',
  '#b8542a',
);
const [DARK_HEADLIGHT, DARK_TAIL_LIGHT] = colors('#aeb4ba', '#5e1214');
const [PAINT, GLASS, SKY_IN_GLASS, RUBBER, ALLOY, PLATE] = colors(
  '#fff',
  '#0e141c',
  '#3c5168',
  '#131416',
  '#aab0b8',
  '#e8e8e0',
);

/**
 * @typedef {object} Style
 * @property {number} beltM The height of the windows' lower edge.
 * @property {number} roofM
 * @property {number[]} cabin Where the rear window, the roof, the windscreen and the bonnet begin.
 * @property {number} [cargoM] The height of a closed load space behind the cabin.
 */

/** @type {Style[]} */
export const STYLES = [
  { beltM: 0.95, roofM: 1.43, cabin: [-1.7, -0.95, 0.3, 1.1] },
  { beltM: 1.0, roofM: 1.52, cabin: [-2.1, -1.68, 0.3, 1.08] },
  { beltM: 1.08, roofM: 1.8, cabin: [-2.14, -1.98, 0.65, 1.35] },
];

/** @type {Style} */
export const VAN = { beltM: 1.2, roofM: 2.0, cabin: [0.3, 0.3, 1.1, 1.65], cargoM: 2.3 };

/** An index into `STYLES`, always the same for the same keys. @param {number[]} keys */
export const styleOf = (...keys) => oneOf([0, 0, 1, 1, 2], ...keys, 1);

/** @param {number[]} sizeM The length and the width. */
export const modelScale = ([lengthM, widthM]) =>
  new THREE.Vector3(lengthM / MODEL_SIZE_M[0], widthM / MODEL_SIZE_M[1], 1);

/** The lamps on a car's left, each as `[ahead, left, up, width]`. @param {Style} style */
export const lampsOf = ({ beltM }) => ({
  head: [2.18, 0.52, beltM - 0.33, 0.34],
  tail: [-2.19, 0.46, beltM - 0.2, 0.42],
  indicators: [[2.1, 0.78, beltM - 0.33, 0.16], [-2.16, 0.77, beltM - 0.2, 0.18]],
}); // prettier-ignore

/** @returns {[THREE.BufferGeometry, THREE.Material]} */
export const shadeUnderCar = () => [
  new THREE.PlaneGeometry(6.4, 3.1).translate(0, 0, 0.03),
  new THREE.MeshBasicMaterial({ map: spot([[0.5, '#000b'], [1, '#0000']]), transparent: true, depthWrite: false, ...layer('guide') }),
]; // prettier-ignore

/** Joins a row of cross-sections into a surface, each running from the left sill over the top. @param {Mesher} mesher @param {Point[][]} ribs */
function skin(mesher, ribs) {
  ribs.slice(1).forEach((front, index) => {
    const back = ribs[index];
    for (let at = 1; at < front.length; at++) mesher.face([back[at - 1], back[at], front[at], front[at - 1]]);
  });
  mesher.face(ribs[0].toReversed());
  mesher.face(ribs[ribs.length - 1]);
}

/** @param {number} x @param {number[][]} leftHalf `[left, up]`, from the sill upwards. @returns {Point[]} */
const rib = (x, leftHalf) => [...leftHalf, ...leftHalf.map(([y, z]) => [-y, z]).reverse()].map(([y, z]) => [x, y, z]);

export function wheelGeometry(sides = 14) {
  const paint = (/** @type {THREE.BufferGeometry} */ part, /** @type {THREE.Color} */ color) => {
    const all = Array.from({ length: part.attributes.position.count }, () => color.toArray());
    return part.setAttribute('color', new THREE.Float32BufferAttribute(all.flat(), 3)).toNonIndexed();
  };
  return mergeGeometries([
    paint(new THREE.CylinderGeometry(WHEEL.radiusM, WHEEL.radiusM, 0.26, sides), RUBBER),
    paint(new THREE.CylinderGeometry(0.2, 0.2, 0.28, Math.ceil(sides * 0.55)), ALLOY),
  ]);
}

/** `body` takes a car's own colour, and `trim` is the same on all. @param {Style} style */
export function carGeometry({ beltM, roofM, cargoM, cabin: [tail, roofBack, roofFront, cowl] }) {
  const [body, trim] = [new Mesher(), new Mesher()];
  // Each cross-section is its place along the car, half its width, the sill's height and the top's.
  const hull = [
    [-2.25, 0.76, 0.36, beltM - 0.07],
    [-2.12, 0.9, 0.26, beltM],
    [-1.4, 0.94, 0.2, beltM + 0.02],
    [cowl, 0.94, 0.2, beltM],
    [1.85, 0.91, 0.22, beltM - 0.1],
    [2.15, 0.84, 0.25, beltM - 0.18],
    [2.25, 0.7, 0.32, beltM - 0.27],
  ];
  const section = (/** @type {number[]} */ [x, half, sill, top]) =>
    rib(x, [[half - 0.06, sill], [half, sill + 0.18], [half, top - 0.16], [half - 0.1, top - 0.03], [half - 0.35, top]]); // prettier-ignore
  skin(body, hull.map(section));
  const roof = (/** @type {number} */ x, /** @type {number} */ up) => rib(x, [[0.67, roofM - 0.06], [0.55, roofM - 0.04 + up]]); // prettier-ignore
  skin(body, [
    roof(roofBack - 0.06, 0),
    roof(roofBack + 0.25, 0.04),
    roof(roofFront - 0.25, 0.04),
    roof(roofFront + 0.05, 0),
  ]);
  if (cargoM) {
    const hoop = (/** @type {number} */ x, /** @type {number} */ topM) =>
      rib(x, [[0.93, beltM - 0.2], [0.9, topM - 0.2], [0.82, topM - 0.05], [0.6, topM]]); // prettier-ignore
    skin(body, [
      hoop(-2.22, cargoM - 0.04),
      hoop(-2.1, cargoM),
      hoop(roofBack, cargoM),
      hoop(roofBack + 0.3, roofM + 0.06),
    ]);
    trim.box({ position: [-2.22, 0, beltM - 0.1], heading: 0 }, [0.02, 0.03, cargoM - beltM], RUBBER);
    for (const side of [-1, 1])
      trim.box({ position: [-2.22, side * 0.4, beltM + 0.35], heading: 0 }, [0.02, 0.6, 0.42], GLASS);
  }

  const sill = [[tail, 0.78], [tail, -0.78], [cowl, -0.82], [cowl, 0.82]]; // prettier-ignore
  const eaves = [[roofBack, 0.66], [roofBack, -0.66], [roofFront, -0.66], [roofFront, 0.66]]; // prettier-ignore
  const low = (/** @type {number} */ at) => /** @type {Point} */ ([...sill[at % 4], beltM - 0.04]);
  const high = (/** @type {number} */ at) => /** @type {Point} */ ([...eaves[at % 4], roofM - 0.05]);
  for (let at = 0; at < 4; at++) {
    trim.face([low(at), low(at + 1), high(at + 1), high(at)], [GLASS, GLASS, SKY_IN_GLASS, SKY_IN_GLASS]);
    pillar(body, low(at), high(at));
  }
  const middle = (roofBack + roofFront) / 2 + 0.1;
  for (const side of [-1, 1]) pillar(body, [middle, side * 0.79, beltM - 0.04], [middle, side * 0.65, roofM - 0.05]);
  for (const side of [-1, 1])
    body.box({ position: [cowl - 0.3, side * 0.93, beltM], heading: 0 }, [0.1, 0.18, 0.11], PAINT);
  for (const end of [-1, 1]) {
    trim.box({ position: [end * 2.2, 0, 0.26], heading: 0 }, [0.14, 1.4, 0.18], RUBBER);
    trim.box({ position: [end * 2.25, 0, 0.47], heading: 0 }, [0.04, 0.5, 0.12], PLATE);
  }
  return { body: toCreasedNormals(body.geometry(), 0.9), trim: trim.geometry() };
}

/** A parked car's wheels and unlit lamps are part of its trim, since they never move. @param {Style} style */
export function parkedGeometry(style) {
  const { body, trim } = carGeometry(style);
  const { head, tail } = lampsOf(style);
  const lamps = new Mesher();
  /** @param {number[]} place @param {number} side @param {THREE.Color} color */
  const lamp = ([x, y, z, widthM], side, color) =>
    lamps.box(
      { position: [x, y * side, z - LAMP_M.height / 2], heading: 0 },
      [LAMP_M.length, widthM, LAMP_M.height],
      color,
    );
  const wheels = [1, -1].flatMap((side) => {
    lamp(head, side, DARK_HEADLIGHT);
    lamp(tail, side, DARK_TAIL_LIGHT);
    return [1, -1].map((end) => wheelGeometry(9).translate(end * WHEEL.aheadM, side * WHEEL.leftM, WHEEL.radiusM));
  });
  return { body, trim: mergeGeometries([trim, lamps.geometry(), ...wheels]) };
}

/** @param {Mesher} body @param {Point} foot @param {Point} top */
function pillar(body, foot, top) {
  /** @returns {Point[]} */
  const ring = (/** @type {Point} */ [x, y, z]) =>
    [[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]].map(([ahead, left]) => [x + ahead * 0.05, y + left * 0.03, z]); // prettier-ignore
  body.wall(ring(foot), ring(top), PAINT);
}
