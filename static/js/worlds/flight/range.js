/**
 * All that never changes: the sky, the deck and its obstacles.
 *
 * @import { Block, FlightScenery } from 'jevsim-protocol'
 * @import { Cutaway } from './cutaway.js'
 */

import * as THREE from '/vendor/three.js';
import { mergeGeometries } from '/vendor/three/utils/BufferGeometryUtils.js';
import { sky } from '../../scene/sky.js';
import { glow, paintedTexture } from '../../scene/textures.js';
import { HAZE, landscape } from './landscape.js';

const SUN = new THREE.Vector3(-0.78, 0.2, 0.5).normalize();
const APRON_M = 1.6;
const DECK_HEIGHT_M = 1.4;
const TILE_M = 4;
const PANEL_M = 2;

/** @param {THREE.Scene} scene @param {FlightScenery} scenery @param {Cutaway} cutaway */
export function buildRange(scene, { size_m: [width, depth, height], boxes }, cutaway) {
  const radius = Math.hypot(width, depth, height) / 2;
  scene.fog = new THREE.Fog(HAZE, radius * 3, radius * 12);
  scene.add(
    sky({ zenith: '#27386e', horizon: HAZE, sunColor: '#ff9a55', sunDirection: SUN.clone().setZ(0.1) }),
    new THREE.HemisphereLight('#a9c4f5', '#6a6a80', 1.9),
    sun(radius),
    landscape(Math.hypot(width, depth) / 2, -DECK_HEIGHT_M),
    deck(width, depth),
    masts(width, depth, height),
    ...obstacles(boxes).map((mesh) => cutaway.apply(mesh)),
  );
}

/** @param {number} radius */
function sun(radius) {
  const light = new THREE.DirectionalLight('#ffd2a0', 3.6);
  light.position.copy(SUN).multiplyScalar(radius * 2);
  light.castShadow = true;
  light.shadow.mapSize.setScalar(2048);
  Object.assign(light.shadow, { normalBias: radius / 500, radius: 1 });
  const reach = radius * 1.15;
  Object.assign(light.shadow.camera, { left: -reach, right: reach, top: reach, bottom: -reach, far: radius * 4 });
  return light;
}

/** @param {number} width @param {number} depth */
function deck(width, depth) {
  const map = paintedTexture(256, 256, (context) => {
    context.fillStyle = '#48586a';
    context.fillRect(0, 0, 256, 256);
    context.fillStyle = '#526477';
    for (const at of [63, 127, 191]) {
      context.fillRect(at, 0, 2, 256);
      context.fillRect(0, at, 256, 2);
    }
    Object.assign(context, { strokeStyle: '#70879f', lineWidth: 3 });
    context.strokeRect(0, 0, 256, 256);
  });
  map.wrapS = map.wrapT = THREE.RepeatWrapping;
  map.repeat.set(width / TILE_M, depth / TILE_M);
  map.offset.copy(map.repeat).multiplyScalar(-0.5);
  const floor = new THREE.Mesh(new THREE.PlaneGeometry(width, depth), new THREE.MeshLambertMaterial({ map }));
  const slab = new THREE.Mesh(
    new THREE.BoxGeometry(width + APRON_M * 2, depth + APRON_M * 2, DECK_HEIGHT_M),
    new THREE.MeshLambertMaterial({ color: '#3a4557' }),
  );
  slab.position.z = -DECK_HEIGHT_M / 2 - 0.05;
  floor.receiveShadow = slab.receiveShadow = true;

  const bars = [-1, 1].flatMap((side) => [
    new THREE.BoxGeometry(width + 0.3, 0.1, 0.1).translate(0, side * (depth / 2 + 0.1), 0),
    new THREE.BoxGeometry(0.1, depth + 0.3, 0.1).translate(side * (width / 2 + 0.1), 0, 0),
  ]);
  const boundary = new THREE.Mesh(mergeGeometries(bars), new THREE.MeshBasicMaterial({ color: '#8fb6e8' }));
  return new THREE.Group().add(floor, slab, boundary, apronLamps(width, depth));
}

/** @param {number} width @param {number} depth */
function apronLamps(width, depth) {
  const [x, y] = [width / 2 + APRON_M / 2, depth / 2 + APRON_M / 2];
  const along = (/** @type {number} */ half) => {
    const count = Math.min(Math.ceil(half / 2), 60);
    return Array.from({ length: count }, (_, index) => ((index + 0.5) / count) * half * 2 - half);
  };
  const places = [-1, 1].flatMap((side) => [
    ...along(x).flatMap((at) => [at, side * y, 0.25]),
    ...along(y).flatMap((at) => [side * x, at, 0.25]),
  ]);
  const geometry = new THREE.BufferGeometry().setAttribute('position', new THREE.Float32BufferAttribute(places, 3));
  const { map, blending } = glow('#fff', 1).material;
  const look = { map, blending, color: '#ffc27a', size: 2.6, transparent: true, depthWrite: false, toneMapped: false };
  return new THREE.Points(geometry, new THREE.PointsMaterial(look));
}

/** A mast at each corner, as tall as the arena's ceiling. @param {number} width @param {number} depth @param {number} height */
function masts(width, depth, height) {
  const group = new THREE.Group();
  const pole = new THREE.CylinderGeometry(0.03, 0.11, height, 8).rotateX(Math.PI / 2).translate(0, 0, height / 2);
  const steel = new THREE.MeshLambertMaterial({ color: '#77839a' });
  for (const [east, north] of [
    [1, 1],
    [1, -1],
    [-1, 1],
    [-1, -1],
  ]) {
    const beacon = glow('#ff6a5c', 1.6);
    beacon.position.z = height;
    const mast = new THREE.Mesh(pole, steel).add(beacon);
    mast.position.set((east * (width + APRON_M)) / 2, (north * (depth + APRON_M)) / 2, 0);
    group.add(mast);
  }
  return group;
}

/** A box whose texture repeats every `repeatM`, whatever its size. @param {Block} block @param {number} repeatM */
export function tiledBox({ center, size }, repeatM) {
  const geometry = new THREE.BoxGeometry(...size);
  const { position, normal, uv } = geometry.attributes;
  for (let index = 0; index < uv.count; index++) {
    const [x, y, z] = [0, 1, 2].map((axis) => (position.getComponent(index, axis) + size[axis] / 2) / repeatM);
    uv.setXY(index, normal.getX(index) ? y : x, normal.getZ(index) ? y : z);
  }
  return geometry.translate(center[0], center[1], center[2]);
}

/** @param {Block[]} boxes */
function obstacles(boxes) {
  if (boxes.length === 0) return [];
  const map = paintedTexture(128, 128, (context) => {
    const shade = context.createLinearGradient(0, 0, 0, 128);
    shade.addColorStop(0, '#c3c8d0');
    shade.addColorStop(1, '#b7bdc7');
    context.fillStyle = shade;
    context.fillRect(0, 0, 128, 128);
    Object.assign(context, { strokeStyle: '#8b93a1', fillStyle: '#8b93a1', lineWidth: 2 });
    context.strokeRect(0, 0, 128, 128);
    for (const x of [20, 105]) for (const y of [20, 105]) context.fillRect(x, y, 3, 3);
  });
  map.wrapS = map.wrapT = THREE.RepeatWrapping;
  const solids = mergeGeometries(boxes.map((box) => tiledBox(box, PANEL_M)));
  const concrete = new THREE.Mesh(solids, new THREE.MeshLambertMaterial({ map }));
  concrete.castShadow = concrete.receiveShadow = true;

  /** A band around each box. @param {(box: Block) => number} heightOf @param {number} thicknessM */
  const bands = (heightOf, thicknessM) =>
    mergeGeometries(
      boxes.map((box) => {
        const { center, size } = box;
        const band = new THREE.BoxGeometry(size[0] + 0.05, size[1] + 0.05, Math.min(thicknessM, size[2] / 4));
        return band.translate(center[0], center[1], center[2] + heightOf(box));
      }),
    );
  const lights = bands(({ size }) => size[2] / 2 - Math.min(0.3, size[2] / 4), 0.07);
  const plinths = bands(({ size }) => Math.min(0.18, size[2] / 7) - size[2] / 2, 0.34);
  return [
    concrete,
    new THREE.Mesh(lights, new THREE.MeshBasicMaterial({ color: '#ffb45e', toneMapped: false })),
    new THREE.Mesh(plinths, new THREE.MeshLambertMaterial({ color: '#414b5e' })),
  ];
}
