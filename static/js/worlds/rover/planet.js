/**
 * The sky, the sun, the land and its rocks.
 *
 * @import { GroundCell } from './cells.js'
 * @import { Relief } from './relief.js'
 * @import { Survey } from './survey.js'
 */

import * as THREE from '/vendor/three.js';
import { sky } from '../../scene/sky.js';
import { OBSTACLE, ROUGH } from './cells.js';
import { chance, noise } from './relief.js';

const HAZE = '#a8634b';
const SUN = new THREE.Vector3(0.72, -0.52, 0.46).normalize();
const SHADOW_REACH_M = 30;
const SHADOW_PX = 2048;
const RIM_M = 20;
const MAX_SEGMENTS = 150;
const FAR_SEGMENTS = 30;
/** The full-world view of a large map shows only this many cells' rocks, those nearest the rover. */
const MAX_ROCKY_CELLS = 1500;
const [CRAGS_PER_CELL, STONES_PER_CELL] = [4, 12];

const MOON_VERTEX = `
  uniform vec3 bearing;
  uniform float size;
  varying vec3 surface;
  void main() {
    surface = position;
    gl_Position = (projectionMatrix * vec4(mat3(viewMatrix) * (bearing + position * size), 1.0)).xyww;
  }`;

const MOON_FRAGMENT = `
  uniform sampler2D grain;
  uniform vec3 sun;
  varying vec3 surface;
  void main() {
    float seas = texture2D(grain, surface.xz * 0.3 + surface.y * 0.2).b;
    float day = smoothstep(-0.1, 0.7, dot(normalize(surface), sun));
    gl_FragColor = vec4(vec3(1.0, 0.86, 0.78), day * (0.25 + 0.6 * seas) + 0.02);
  }`;

export class Planet extends THREE.Group {
  #relief;
  #sun = new THREE.DirectionalLight('#ffe2c2', 4.2);
  #crags;
  #stones;

  /** @param {THREE.Scene} scene @param {Relief} relief @param {Survey} survey */
  constructor(scene, relief, survey) {
    super();
    this.#relief = relief;
    scene.fog = new THREE.Fog(HAZE, 30 + relief.half.length() * 0.3, 220 + relief.half.length() * 2);
    const rock = survey.material('ROCK');
    this.#crags = rocks(2, rock, MAX_ROCKY_CELLS * CRAGS_PER_CELL);
    this.#stones = rocks(0, rock, MAX_ROCKY_CELLS * STONES_PER_CELL);
    const { shadow } = Object.assign(this.#sun, { castShadow: true });
    shadow.mapSize.setScalar(SHADOW_PX);
    Object.assign(shadow, { normalBias: 0.04, radius: 2 });
    const reach = SHADOW_REACH_M;
    Object.assign(shadow.camera, { left: -reach, right: reach, top: reach, bottom: -reach, far: reach * 4 });
    const grain = survey.uniforms.grain.value;
    this.add(
      sky({ zenith: '#0e1233', horizon: HAZE, sunColor: '#ffc08a', sunDirection: SUN.clone().setZ(0.2) }),
      moon(new THREE.Vector3(0.75, 0.62, 0.17), 0.075, grain),
      moon(new THREE.Vector3(-0.8, 0.5, 0.16), 0.03, grain),
      new THREE.HemisphereLight('#d5d2f2', '#c98a5e', 1.45),
      this.#sun,
      this.#sun.target,
      land(relief, survey.material('SOIL')),
      this.#boulders(rock),
      this.#crags,
      this.#stones,
    );
  }

  /** Shadows are drawn only around the rover. @param {THREE.Vector3} rover */
  lightAround(rover) {
    // Moving by whole shadow pixels keeps their edges from crawling.
    const pixelM = (2 * SHADOW_REACH_M) / SHADOW_PX;
    const facing = this.#sun.shadow.camera.quaternion;
    const target = this.#sun.target.position.copy(rover).applyQuaternion(facing.clone().invert());
    target.divideScalar(pixelM).round().multiplyScalar(pixelM).applyQuaternion(facing);
    this.#sun.position.copy(target).addScaledVector(SUN, SHADOW_REACH_M * 2);
  }

  /** Crags on obstacles, rubble on rough ground, and a pebble here and there. @param {GroundCell[]} cells @param {number[]} rover */
  setRocks(cells, [roverX, roverY]) {
    const { cellM } = this.#relief;
    const away = (/** @type {GroundCell} */ { column, row }) =>
      Math.hypot(column * cellM - roverX, row * cellM + roverY);
    const nearest = cells.toSorted((first, second) => away(first) - away(second)).slice(0, MAX_ROCKY_CELLS);
    this.#crags.count = this.#stones.count = 0;
    for (const { column, row, symbol } of nearest) {
      const count = { [OBSTACLE]: CRAGS_PER_CELL, [ROUGH]: STONES_PER_CELL }[symbol] ?? 2;
      for (let index = 0; index < count; index++) {
        const roll = (/** @type {number} */ turn) => chance(column, row, index * 7 + turn);
        const spread = symbol !== OBSTACLE ? 0.95 : index === 0 ? 0.1 : 0.55;
        const [x, y] = [(column + (roll(0) - 0.5) * spread) * cellM, (-row + (roll(1) - 0.5) * spread) * cellM];
        if (symbol === OBSTACLE) {
          const [width, height] =
            index === 0 ? [0.95, 0.85 + roll(2) * 0.75] : [0.4 + roll(2) * 0.2, 0.3 + roll(3) * 0.55];
          this.#put(this.#crags, x, y, width, height, '#b57a55');
        } else {
          const width = symbol === ROUGH ? 0.09 + roll(2) ** 2 * 0.2 : 0.03 + roll(2) ** 3 * 0.09;
          this.#put(this.#stones, x, y, width, width * 0.7, symbol === ROUGH ? '#8a6558' : '#96593d');
        }
      }
    }
    for (const { instanceMatrix, instanceColor } of [this.#crags, this.#stones]) {
      instanceMatrix.needsUpdate = true;
      if (instanceColor) instanceColor.needsUpdate = true;
    }
  }

  /** Boulders that lie beyond the map's edge. @param {THREE.Material} material */
  #boulders(material) {
    const { centre, half } = this.#relief;
    const tries = 700;
    const boulders = rocks(1, material, tries);
    for (let index = 0; index < tries; index++) {
      const x = centre.x + (chance(index, 1, 1) * 2 - 1) * (half.x + RIM_M);
      const y = centre.y + (chance(index, 2, 2) * 2 - 1) * (half.y + RIM_M);
      const width = 0.12 + chance(index, 3, 3) ** 5 * 0.9;
      if (this.#relief.outsideM(x, y) > 1.5) this.#put(boulders, x, y, width, width * 0.7, '#b57a55');
    }
    return boulders;
  }

  /** @param {THREE.InstancedMesh} mesh @param {number} x @param {number} y @param {number} width @param {number} height @param {string} color */
  #put(mesh, x, y, width, height, color) {
    const roll = chance(x, y, 0);
    const matrix = new THREE.Matrix4()
      .makeRotationZ(roll * 40)
      .scale(new THREE.Vector3(width, width * (0.8 + 0.2 * roll), height));
    mesh.setMatrixAt(mesh.count, matrix.setPosition(x, y, this.#relief.height(x, y) + height * 0.2));
    mesh.setColorAt(mesh.count++, new THREE.Color(color).multiplyScalar(0.75 + 0.5 * chance(x, y, 1)));
  }
}

/** @param {number} detail @param {THREE.Material} material @param {number} capacity */
function rocks(detail, material, capacity) {
  const geometry = new THREE.IcosahedronGeometry(1, detail);
  const points = geometry.attributes.position;
  for (let index = 0; index < points.count; index++) {
    const [x, y, z] = [points.getX(index), points.getY(index), points.getZ(index)];
    const bulge = 1 + 0.42 * noise(x * 1.4 + z, y * 1.4 - z, z * 2) + 0.2 * noise(x * 3.3, y * 3.3, z * 5);
    points.setXYZ(index, x * bulge, y * bulge, Math.min(z * bulge, 0.78 + 0.12 * x));
  }
  const mesh = new THREE.InstancedMesh(geometry, material, capacity);
  mesh.setColorAt(0, new THREE.Color());
  return Object.assign(mesh, { count: 0, castShadow: true, receiveShadow: true, frustumCulled: false });
}

/** One sheet, fine over the map and its rim and ever coarser towards the horizon. @param {Relief} relief @param {THREE.Material} material */
function land(relief, material) {
  const stops = (/** @type {number} */ middle, /** @type {number} */ half) => {
    const reach = half + RIM_M;
    const count = Math.min(Math.ceil(reach * 3.2), MAX_SEGMENTS);
    const far = Array.from({ length: FAR_SEGMENTS }, (_, index) => reach + (5 + half / 25) * (1.15 ** (index + 1) - 1));
    const near = Array.from({ length: count + 1 }, (_, index) => ((index / count) * 2 - 1) * reach);
    return [...far.map((at) => -at).reverse(), ...near, ...far].map((at) => middle + at);
  };
  const [xs, ys] = [stops(relief.centre.x, relief.half.x), stops(relief.centre.y, relief.half.y).reverse()];
  const geometry = new THREE.PlaneGeometry(1, 1, xs.length - 1, ys.length - 1);
  ys.forEach((y, row) =>
    xs.forEach((x, column) => geometry.attributes.position.setXYZ(row * xs.length + column, x, y, relief.height(x, y))),
  );
  geometry.computeVertexNormals();
  return Object.assign(new THREE.Mesh(geometry, material), { receiveShadow: true });
}

/** A moon, drawn so far away that it never shifts. @param {THREE.Vector3} bearing @param {number} size In radians. @param {THREE.Texture} grain */
function moon(bearing, size, grain) {
  const uniforms = {
    bearing: { value: bearing.normalize() },
    size: { value: size },
    sun: { value: SUN },
    grain: { value: grain },
  };
  const shaders = { uniforms, vertexShader: MOON_VERTEX, fragmentShader: MOON_FRAGMENT };
  const material = new THREE.ShaderMaterial({ ...shaders, transparent: true, depthWrite: false });
  return Object.assign(new THREE.Mesh(new THREE.SphereGeometry(1, 32, 20), material), { frustumCulled: false });
}
