/**
 * The planet's shape and grain. It is decoration that depends only on the map's size, so it gives nothing away.
 *
 * @import { RoverCell, RoverScenery } from 'jevsim-protocol'
 */

import * as THREE from '/vendor/three.js';
import { ImprovedNoise } from '/vendor/three/math/ImprovedNoise.js';

const { smoothstep } = THREE.MathUtils;
const perlin = new ImprovedNoise();
const GRAIN_PX = 256;

/** Smooth noise, from about -1 to 1. @param {number} x @param {number} y @param {number} layer */
export const noise = (x, y, layer) => perlin.noise(x, y, layer + 0.37);

/** A repeatable number from 0 to 1. @param {number} a @param {number} b @param {number} c */
export function chance(a, b, c) {
  const wave = Math.sin(a * 127.1 + b * 311.7 + c * 74.7) * 43758.5453;
  return wave - Math.floor(wave);
}

export class Relief {
  /** @param {RoverScenery} scenery */
  constructor({ columns, rows, cell_m }) {
    this.columns = columns;
    this.rows = rows;
    this.cellM = cell_m;
    this.centre = new THREE.Vector2(columns - 1, 1 - rows).multiplyScalar(cell_m / 2);
    this.half = new THREE.Vector2(columns, rows).multiplyScalar(cell_m / 2);
  }

  /** How far a point is beyond the map's edge. @param {number} x @param {number} y */
  outsideM(x, y) {
    const [across, along] = [Math.abs(x - this.centre.x) - this.half.x, Math.abs(y - this.centre.y) - this.half.y];
    return Math.hypot(Math.max(across, 0), Math.max(along, 0));
  }

  /** Low swells on the map, then a terraced rim, then mountains. @param {number} x @param {number} y */
  height(x, y) {
    const swell = 0.2 * noise(x / 5, y / 5, 0);
    const away = this.outsideM(x, y);
    if (away === 0) return swell;
    const foot = away + 4.5 * noise(x / 9, y / 9, 1) + 1.3 * noise(x / 2.6, y / 2.6, 2);
    const mesas = smoothstep(noise(x / 26, y / 26, 3) + 0.25 * noise(x / 7, y / 7, 7), -0.05, 0.2);
    const rim = 1.1 * smoothstep(foot, 2, 4) + 1.3 * smoothstep(foot, 8, 10) + 2.6 * mesas * smoothstep(foot, 13, 19);
    const ridges = 1 - Math.abs(noise(x / 95, y / 95, 4) * 1.9 + noise(x / 31, y / 31, 5) * 0.55);
    const mountains = 24 * Math.max(ridges, 0) ** 2 * smoothstep(away, 55, 170);
    return swell + (rim + 0.3 * noise(x / 1.7, y / 1.7, 6)) * smoothstep(away, 0, 2) + mountains;
  }

  /** The ground at a cell's centre. @param {RoverCell} cell */
  place([column, row]) {
    const [x, y] = [column * this.cellM, -row * this.cellM];
    return new THREE.Vector3(x, y, this.height(x, y));
  }
}

/** Noise that repeats over the unit square. @param {number} u @param {number} v @param {number} waves @param {number} layer */
function tiled(u, v, waves, layer) {
  const at = (/** @type {number} */ x, /** @type {number} */ y) => noise(x * waves, y * waves, layer);
  const mixed = (at(u, v) * (1 - u) + at(u - 1, v) * u) * (1 - v) + (at(u, v - 1) * (1 - u) + at(u - 1, v - 1) * u) * v;
  return mixed / Math.sqrt(((1 - u) ** 2 + u ** 2) * ((1 - v) ** 2 + v ** 2));
}

/** A repeating texture: red and green are the slope of wind ripples, blue is soft cloud and alpha is grit. */
export function grainTexture() {
  const size = GRAIN_PX;
  const [heights, data] = [new Float32Array(size * size), new Uint8ClampedArray(size * size * 4)];
  heights.forEach((_, index) => {
    const [u, v] = [(index % size) / size, Math.floor(index / size) / size];
    const [cloud, detail] = [tiled(u, v, 4, 10), tiled(u, v, 11, 11)];
    const ripple = Math.sin(Math.PI * 2 * (13 * u + 6 * v) + 6 * cloud + 1.5 * detail);
    heights[index] = ripple * smoothstep(tiled(u, v, 3, 12), -0.35, 0.4) * 0.7 + detail + 0.15 * tiled(u, v, 47, 13);
    data[index * 4 + 2] = 128 + 150 * cloud + 70 * detail + 30 * tiled(u, v, 29, 14);
    data[index * 4 + 3] = 255 * chance(u, v, 1);
  });
  const at = (/** @type {number} */ x, /** @type {number} */ y) =>
    heights[((y + size) % size) * size + ((x + size) % size)];
  heights.forEach((_, index) => {
    const [x, y] = [index % size, Math.floor(index / size)];
    data[index * 4] = 128 + 170 * (at(x - 1, y) - at(x + 1, y));
    data[index * 4 + 1] = 128 + 170 * (at(x, y - 1) - at(x, y + 1));
  });
  return Object.assign(new THREE.DataTexture(new Uint8Array(data.buffer), size, size), {
    wrapS: THREE.RepeatWrapping,
    wrapT: THREE.RepeatWrapping,
    magFilter: THREE.LinearFilter,
    minFilter: THREE.LinearMipmapLinearFilter,
    generateMipmaps: true,
    anisotropy: 4,
    needsUpdate: true,
  });
}
