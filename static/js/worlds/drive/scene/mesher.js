/**
 * Gathers many small shapes into one geometry, so that a whole city is a few draw calls.
 *
 * @import { Point } from '../../contract.js'
 * @import { Pose } from '../polyline.js'
 */

import * as THREE from '/vendor/three.js';
import { beside, raised, signedArea } from '../polyline.js';

const WHITE = new THREE.Color();

/** The same number from 0 to 1 for the same arguments, so that a city always looks the same. @param {number[]} keys */
export function chance(...keys) {
  const wave = Math.sin(keys.reduce((sum, key, index) => sum + key * (12.9898 + index * 65.243), 1)) * 43758.5453;
  return wave - Math.floor(wave);
}

/** @template Item @param {readonly Item[]} items @param {number[]} keys */
export const oneOf = (items, ...keys) => items[Math.floor(chance(...keys) * items.length)];

/** @param {string[]} names */
export const colors = (...names) => names.map((name) => new THREE.Color(name));

/** The corners of a polygon's triangles, as indices into `rings.flat()`. @param {Point[][]} rings The outline, then the holes. */
export function triangulate(rings) {
  const starts = rings.map((_, index) => rings.slice(0, index).reduce((sum, ring) => sum + ring.length, 0));
  const [outline, ...holes] = rings.map((ring) => ring.map(([x, y]) => new THREE.Vector2(x, y)));
  const triangles = THREE.ShapeUtils.triangulateShape(outline, holes);
  // Three.js drops a last point that repeats the first, which would shift the indices of the holes' points.
  const places = [outline, ...holes].flatMap((ring, index) => ring.map((_, point) => starts[index] + point));
  return triangles.map((corners) => corners.map((corner) => places[corner]));
}

/** @param {Point[][]} rings The outline, then the holes. */
export function trianglesOf(rings) {
  const points = rings.flat();
  return triangulate(rings).map((corners) => corners.map((corner) => points[corner]));
}

/** The triangles between two lines of as many points. @param {Point[]} left @param {Point[]} right */
export const bandBetween = (left, right) =>
  left.slice(1).flatMap((_, index) => [
    [left[index], right[index], right[index + 1]],
    [left[index], right[index + 1], left[index + 1]],
  ]);

export class Mesher {
  /** @type {number[]} */
  #positions = [];
  /** @type {number[]} */
  #colors = [];
  /** @type {number[]} */
  #uvs = [];

  /**
   * A convex face, seen from where its corners run anticlockwise.
   * @param {Point[]} corners
   * @param {THREE.Color | THREE.Color[]} color One for all, or one for each corner.
   * @param {number[][]} [uvs] By default a texture lies on the ground plan, in metres.
   */
  face(corners, color = WHITE, uvs = corners) {
    for (let last = 2; last < corners.length; last++) {
      for (const index of [0, last - 1, last]) {
        const { r, g, b } = Array.isArray(color) ? color[index] : color;
        this.#positions.push(corners[index][0], corners[index][1], corners[index][2]);
        this.#colors.push(r, g, b);
        this.#uvs.push(uvs[index][0], uvs[index][1]);
      }
    }
  }

  /** Convex faces that are seen from above, whichever way they run. @param {Point[][]} faces @param {THREE.Color} [color] */
  floor(faces, color, liftM = 0) {
    for (const corners of faces) {
      const lifted = corners.map((corner) => raised(corner, liftM));
      this.face(signedArea(corners) < 0 ? lifted.reverse() : lifted, color);
    }
  }

  /** A wall that is seen from the right of its line. @param {Point[]} foot @param {Point[]} top @param {THREE.Color} color */
  wall(foot, top, color) {
    for (let index = 1; index < foot.length; index++) {
      this.face([foot[index - 1], foot[index], top[index], top[index - 1]], color);
    }
  }

  /** A box that stands on a pose. @param {Pose} pose @param {Point} size Ahead, across and up. @param {THREE.Color} color */
  box(pose, [lengthM, widthM, heightM], color) {
    const foot = [-1, 1, 1, -1, -1].map((ahead, index) =>
      beside(pose, (ahead * lengthM) / 2, (index === 2 || index === 3 ? widthM : -widthM) / 2),
    );
    const top = foot.map((corner) => raised(corner, heightM));
    this.wall(foot, top, color);
    this.face(top.slice(1), color);
    this.face(foot.slice(1).reverse(), color);
  }

  geometry() {
    const geometry = new THREE.BufferGeometry();
    geometry.setAttribute('position', new THREE.Float32BufferAttribute(this.#positions, 3));
    geometry.setAttribute('color', new THREE.Float32BufferAttribute(this.#colors, 3));
    geometry.setAttribute('uv', new THREE.Float32BufferAttribute(this.#uvs, 2));
    geometry.computeVertexNormals();
    return geometry;
  }

  /** A matt mesh in the shapes' own colours. @param {THREE.MeshLambertMaterialParameters} [look] */
  mesh(look = {}, castShadow = false) {
    const mesh = new THREE.Mesh(this.geometry(), new THREE.MeshLambertMaterial({ vertexColors: true, ...look }));
    return Object.assign(mesh, { castShadow, receiveShadow: true });
  }
}
