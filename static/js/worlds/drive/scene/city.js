/**
 * Puts the city together, and poses it.
 *
 * @import { DriveFrame, DriveLayout, DriveScenery } from 'jevsim-protocol'
 * @import { Moment, Point, Stage } from '../../contract.js'
 * @import { Picture } from '../picture.js'
 */

import * as THREE from '/vendor/three.js';
import { cityTime, otherCars, pitchOf } from '../traffic.js';
import { Atmosphere } from './atmosphere.js';
import { buildBuildings } from './buildings.js';
import { Cars } from './cars.js';
import { Controls } from './controls.js';
import { Guidance } from './guidance.js';
import { buildLand, isDowntown } from './land.js';
import { Plan, levelOf } from './plan.js';
import { buildStreetLamps } from './street-lamps.js';
import { StreetNames } from './street-names.js';
import { buildStreets } from './streets.js';
import { buildTrees } from './trees.js';

const GROUND_COLORS = {
  dry: { asphalt: '#5c6067', pavement: '#a09d98', yards: '#989590', lawns: '#86a066', parks: '#739c55' },
  wet: { asphalt: '#40444c', pavement: '#87888b', yards: '#808184', lawns: '#6e8d59', parks: '#5f8b4d' },
  snow: { asphalt: '#868b94', pavement: '#e4e8ee', yards: '#f2f5fa', lawns: '#f2f5fa', parks: '#f2f5fa' },
};
const STREET_REACH_M = 110;
const ALOFT_FROM_M = 30;

/** Where the camera is, and the patch of ground that gets shadows and names. @typedef {{eye: THREE.Vector3, focus: THREE.Vector3, reachM: number, isAloft: boolean}} View */

export class City {
  #camera;
  #picture;
  #plan;
  #isDowntown;
  #parts;
  #surface;
  #atmosphere = new Atmosphere();
  #guidance = new Guidance();
  #layout = /** @type {DriveLayout | null} */ (null);
  /** The conditions that the scene is dressed for. */
  #dressedFor = '';

  /** @param {Stage} stage @param {DriveScenery} scenery @param {Picture} picture */
  constructor({ scene, camera }, scenery, picture) {
    this.#camera = camera;
    this.#picture = picture;
    const plan = (this.#plan = new Plan(scenery));
    this.#isDowntown = isDowntown(scenery);
    this.#parts = {
      streets: buildStreets(plan),
      land: buildLand(scenery),
      buildings: buildBuildings(scenery.buildings),
      trees: buildTrees(plan, this.#isDowntown),
      lamps: buildStreetLamps(plan),
      controls: new Controls(plan),
      names: new StreetNames(plan),
      cars: new Cars(scenery.car_size_m),
    };
    const { streets, land, buildings, trees, lamps, controls, names, cars } = this.#parts;
    this.#surface = new THREE.Group().add(
      streets.surface,
      land.group,
      buildings.group,
      trees.group,
      lamps.group,
      names,
    );
    scene.add(this.#atmosphere, this.#surface, streets.roads, controls, cars, this.#guidance);
    scene.fog = this.#atmosphere.fog;
  }

  /** @param {DriveLayout} layout */
  setLayout(layout) {
    this.#layout = layout;
    this.#guidance.setLayout(layout);
  }

  /** @param {Moment<DriveFrame>} moment */
  draw(moment) {
    const { from, to, blend, position, heading } = moment;
    const { controls, names, cars } = this.#parts;
    const mix = (/** @type {'steer' | 'remaining_m'} */ field) => from[field] + (to[field] - from[field]) * blend;
    const seconds = moment.reducedMotion ? null : moment.seconds;
    const view = this.#view(position);
    if (this.#layout) this.#dress(this.#layout);
    // The city is lifted off while the car is under it.
    this.#surface.visible = levelOf(position[2]) !== 'tunnel';
    this.#atmosphere.show(view, seconds);
    controls.show(cityTime(moment), view.eye);
    names.show(view);
    const own = {
      id: -1,
      position,
      heading,
      pitch: pitchOf(from.position, to.position),
      lamps: from.lamps,
      steer: mix('steer'),
    };
    cars.show(own, otherCars(moment), seconds);
    this.#guidance.show(position, mix('remaining_m'), view);
  }

  /** Whether a click on the ground means a street: it is on one, and the camera shows the city as a map. @param {Point} point */
  isStreetSeenFromAbove(point) {
    return this.#camera.position.z > ALOFT_FROM_M && this.#plan.paved.isNear(point, 2, Infinity);
  }

  /** @param {Point} car @returns {View} */
  #view([, , groundZ]) {
    const eye = this.#camera.position;
    const ahead = this.#camera.getWorldDirection(new THREE.Vector3());
    const heightM = eye.z - groundZ;
    const isAloft = heightM > ALOFT_FROM_M;
    const awayM = isAloft ? heightM / Math.max(-ahead.z, 0.25) : STREET_REACH_M * 0.7;
    // It grows in steps, because every change of size makes the shadows shimmer.
    const reachM =
      STREET_REACH_M * 1.3 ** THREE.MathUtils.clamp(Math.ceil(Math.log(awayM / STREET_REACH_M) / Math.log(1.3)), 0, 8);
    return { eye, focus: eye.clone().addScaledVector(ahead, awayM).setZ(groundZ), reachM, isAloft };
  }

  /** @param {DriveLayout} layout */
  #dress({ weather, sight_m }) {
    const { daylight, detail } = this.#picture;
    const conditions = [weather, daylight, detail].join();
    if (conditions === this.#dressedFor) return;
    this.#dressedFor = conditions;
    const { streets, land, buildings, trees, lamps, cars } = this.#parts;
    const darkness = this.#atmosphere.set({ daylight, weather, sightM: sight_m, shadows: detail === 'full' });
    const ground = GROUND_COLORS[weather === 'rain' ? 'wet' : weather === 'snow' ? 'snow' : 'dry'];
    streets.asphalt.color.set(ground.asphalt);
    streets.pavement.color.set(ground.pavement);
    land.ground.color.set(this.#isDowntown ? ground.yards : ground.lawns);
    land.green.color.set(ground.parks);
    const snowCover = weather === 'snow' ? 1 - darkness * 0.95 : 0;
    buildings.roofs.emissive.setScalar(snowCover * 0.7);
    trees.leaves.emissive.setScalar(snowCover * 0.2);
    trees.group.visible = detail === 'full';
    for (const facade of buildings.facades) facade.emissiveIntensity = darkness * 1.3;
    lamps.setDarkness(daylight === 'day' ? 0 : darkness);
    cars.setDarkness(darkness);
  }
}
