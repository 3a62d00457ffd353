/**
 * Buildings from their footprints. A map gives only outlines and heights; colours, windows and roofs are made up.
 *
 * @import { DriveBuilding } from 'jevsim-protocol'
 * @import { Point } from '../../contract.js'
 */

import * as THREE from '/vendor/three.js';
import { atHeight, between, distance, headingOf, lengthOf, shifted, signedArea } from '../polyline.js';
import { CELLS, FACADES, facadeTextures } from './facades.js';
import { Mesher, bandBetween, chance, colors, oneOf, triangulate } from './mesher.js';
import { grain } from './surfaces.js';

const STOREY_M = 3.3;
const SHOP_FLOOR_M = 4.2;
const TALLEST_HOUSE_M = 9.5;
const TALLEST_STUCCO_M = 32;
const WIDEST_ROOF_SLOPE_M = 3.5;
const WALLS = {
  stucco: colors(
    '#f0d9a8',
    '#e9c58b',
    '#f2e8d5',
    '#dba788',
    '#c98468',
    '#d9ddd0',
    '#b9cbd0',
    '#e8cdbd',
    '#f4efe6',
    '#b56f58',
  ),
  office: colors('#d9dde2', '#b8c2cc', '#e6e1d6', '#9fadb8', '#c9b9a5'),
  house: colors('#f2ede2', '#c8d6dc', '#e8d7ae', '#b9c7b0', '#c98f78', '#dcdcdc', '#9fb1c4'),
};
const PITCHED_ROOFS = colors('#565c66', '#474c55', '#8f5140', '#6b6f76', '#4d7268', '#74483e');
const [PLANT] = colors('#a3a7ad');
const LARGEST_PLANT_M = 6;
const FLAT_ROOFS = colors('#70747a', '#62666d', '#7d7b77');

/** @typedef {Record<keyof typeof FACADES | 'roofs' | 'cornices', Mesher>} Meshers */

/** @param {Point[]} ring */
const closed = (ring) => [...ring, ring[0]];

/**
 * Every wall gets a whole number of bays and storeys, so that no window is cut.
 * @param {Meshers} meshers
 * @param {keyof typeof FACADES} style
 * @param {Point[]} ring
 * @param {{footM: number, topM: number, color: THREE.Color}} band
 */
function walls(meshers, style, ring, { footM, topM, color }) {
  const storeys = style === 'shops' ? 1 : Math.max(Math.round((topM - footM) / STOREY_M), 1);
  const atFoot = color.clone().multiplyScalar(footM === 0 ? 0.72 : 0.88);
  const row = Math.floor(chance(...ring[0]) * CELLS);
  ring.forEach(([x, y], index) => {
    const next = ring[(index + 1) % ring.length];
    const bays = Math.floor(distance([x, y], next) / FACADES[style].bayM + 0.3);
    // A wall too short for a window shows the sliver between two.
    const [left, right] = [0, bays || 0.03].map((bay) => bay + Math.floor(chance(x, y) * CELLS));
    meshers[style].face(
      [[x, y, footM], [next[0], next[1], footM], [next[0], next[1], topM], [x, y, topM]],
      [atFoot, atFoot, color, color],
      [[left, row], [right, row], [right, row + storeys], [left, row + storeys]],
    ); // prettier-ignore
  });
}

/**
 * Puts a vent or a stairhead in the middle of a triangle of roof, if it has room.
 * @param {Mesher} roofs
 * @param {Point[]} triangle
 * @param {number} heading
 * @param {THREE.Color} roofColor
 */
function addRoofUnit(roofs, [a, b, c], heading, roofColor) {
  const roomM = Math.min((2 * Math.abs(signedArea([a, b, c]))) / lengthOf([a, b, c, a]), LARGEST_PLANT_M);
  if (!(roomM > 1.2)) return;
  const position = between(a, between(b, c, 0.5), 2 / 3);
  const [lengthM, widthM, heightM] = [1, 2, 3].map((key) => roomM * (0.4 + 0.6 * chance(...position, key)));
  roofs.box({ position, heading }, [lengthM, widthM, heightM * 0.45], roofColor.clone().lerp(PLANT, 0.5));
}

/** @param {Meshers} meshers @param {DriveBuilding} building */
function raise(meshers, { outline, holes, base_m, height_m }) {
  const [x, y] = outline[0];
  const rings = [outline, ...holes].map((ring) => atHeight(ring, 0));
  const areaM2 = rings.reduce((sum, ring) => sum + signedArea(ring), 0);
  const isOffice = height_m > TALLEST_STUCCO_M || chance(x, y, 1) < (areaM2 > 2500 ? 0.4 : 0.12);
  const style = height_m < TALLEST_HOUSE_M && areaM2 < 400 ? 'house' : isOffice ? 'office' : 'stucco';
  const color = oneOf(WALLS[style], x, y, 2);
  const halfWidthM = areaM2 / rings.reduce((sum, ring) => sum + lengthOf(closed(ring)), 0);
  const slopeM = style === 'office' || base_m > 0 ? 0 : Math.min(halfWidthM * 0.95, WIDEST_ROOF_SLOPE_M);
  const eavesM = height_m - Math.min(slopeM * 0.7, (height_m - base_m) * 0.35);
  const roofColor = oneOf(slopeM ? PITCHED_ROOFS : FLAT_ROOFS, x, y, 3);
  const shopsM = style !== 'house' && base_m === 0 && eavesM > SHOP_FLOOR_M + 2.5 ? SHOP_FLOOR_M : 0;
  // Mapped buildings may overlap, and two roofs at one height would flicker.
  const ridgeM = height_m + chance(x, y, 4) * 0.3;

  const tops = rings.map((ring) => {
    if (shopsM) walls(meshers, ring === rings[0] ? 'shops' : style, ring, { footM: 0, topM: shopsM, color });
    walls(meshers, style, ring, { footM: base_m + shopsM, topM: eavesM, color });
    const [eaves, top] = [atHeight(shifted(ring, -0.3, true), eavesM), atHeight(shifted(ring, slopeM, true), ridgeM)];
    meshers.cornices.wall(closed(atHeight(ring, eavesM - 0.5)), closed(eaves), color);
    meshers.roofs.floor(bandBetween(closed(top), closed(eaves)), roofColor);
    return top;
  });
  const [top, underside] = [tops.flat(), atHeight(rings.flat(), base_m)];
  const heading = headingOf(outline[0], outline[1]);
  for (const corners of triangulate(rings)) {
    meshers.roofs.floor([corners.map((corner) => top[corner])], roofColor);
    if (base_m === 0)
      addRoofUnit(
        meshers.roofs,
        corners.map((corner) => top[corner]),
        heading,
        roofColor,
      );
    if (base_m > 0) meshers.cornices.face(corners.map((corner) => underside[corner]).reverse(), color);
  }
}

/** @param {DriveBuilding[]} buildings */
export function buildBuildings(buildings) {
  const names = [...Object.keys(FACADES), 'roofs', 'cornices'];
  const meshers = /** @type {Meshers} */ (Object.fromEntries(names.map((name) => [name, new Mesher()])));
  for (const building of buildings) raise(meshers, building);
  const facades = Object.entries(FACADES).map(([style, facade]) =>
    meshers[/** @type {keyof typeof FACADES} */ (style)].mesh({ ...facadeTextures(facade), emissive: '#fff' }, true),
  );
  const roofs = meshers.roofs.mesh({ map: grain({ tileM: 36, speckle: 0.05, patches: 0.14 }) }, true);
  return {
    group: new THREE.Group().add(...facades, roofs, meshers.cornices.mesh()),
    facades: facades.map(({ material }) => material),
    roofs: roofs.material,
  };
}
