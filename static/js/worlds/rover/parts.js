/** The materials and shapes that the rover and its base are built from. */

import * as THREE from '/vendor/three.js';
import { RoundedBoxGeometry } from '/vendor/three/geometries/RoundedBoxGeometry.js';
import { paintedTexture } from '../../scene/textures.js';

/** @typedef {[number, number, number]} Point */

export const SAMPLE_COLOR = '#c9a2ff';

export function materials() {
  const paint = (/** @type {string} */ color, roughness = 0.55, metalness = 0.1) =>
    new THREE.MeshStandardMaterial({ color, roughness, metalness });
  const light = (/** @type {string} */ color) => new THREE.MeshBasicMaterial({ color, toneMapped: false });
  const cells = paintedTexture(128, 128, (context) => {
    context.fillStyle = '#8fa6c8';
    context.fillRect(0, 0, 128, 128);
    for (let index = 0; index < 24; index++) {
      context.fillStyle = index % 5 ? '#14295e' : '#1b3878';
      context.fillRect(2 + (index % 6) * 21, 2 + Math.floor(index / 6) * 31.5, 19.5, 30);
    }
  });
  return {
    white: paint('#e9e6e0'),
    steel: paint('#9097a3', 0.4, 0.35),
    dark: paint('#23252c', 0.7),
    gold: paint('#e0a22e', 0.35, 0.45),
    orange: paint('#f0641e'),
    solar: new THREE.MeshStandardMaterial({ map: cells, roughness: 0.3, metalness: 0.2 }),
    cyan: light('#6fe6ff'),
    lamp: light('#fff1d0'),
    sample: light(SAMPLE_COLOR),
  };
}

/** @param {THREE.BufferGeometry} geometry @param {THREE.Material} material @param {Point} [at] */
export function part(geometry, material, at = [0, 0, 0]) {
  const mesh = Object.assign(new THREE.Mesh(geometry, material), { castShadow: true, receiveShadow: true });
  mesh.position.set(...at);
  return mesh;
}

/** @param {Point} size @param {THREE.Material} material @param {Point} at */
export const box = (size, material, at) =>
  part(new RoundedBoxGeometry(...size, 1, Math.min(...size) / 5), material, at);

/** An upright cylinder. @param {number} radius @param {number} height @param {THREE.Material} material @param {Point} at */
export const drum = (radius, height, material, at, sides = 14) =>
  part(new THREE.CylinderGeometry(radius, radius, height, sides).rotateX(Math.PI / 2), material, at);

/** @param {Point} from @param {Point} to @param {number} radius @param {THREE.Material} material */
export function strut(from, to, radius, material) {
  const path = new THREE.LineCurve3(new THREE.Vector3(...from), new THREE.Vector3(...to));
  return part(new THREE.TubeGeometry(path, 1, radius, 6), material);
}

/** A shallow bowl that faces up. @param {number} radius @param {THREE.Material} material @param {Point} at */
export function dish(radius, material, at) {
  const outline = [
    [0, -0.08],
    [0.5, 0],
    [1, 0.3],
    [0.5, 0.08],
    [0.04, 0],
    [0.03, 0.6],
    [0, 0.6],
  ];
  const points = outline.map(([out, up]) => new THREE.Vector2(out * radius, up * radius));
  return part(new THREE.LatheGeometry(points, 18).rotateX(Math.PI / 2), material, at);
}

/** A group whose parts turn together about a point. @param {Point} at @param {THREE.Object3D[]} children */
export function joint(at, ...children) {
  const group = new THREE.Group().add(...children);
  group.position.set(...at);
  return group;
}
