/**
 * Puts the city together, and poses it.
 *
 * @import { DriveFrame, DriveLayout, DriveScenery } from 'jevsim-protocol'
 * @import { Moment, Point, Stage } from '../../contract.js'
 * @import { Picture } from '../picture.js'
 */

import * as THREE from '/vendor/three.js';
import { empty } from '../../../scene/resources.js';
import { cityTime, cyclists, otherCars, pedestrians, pitchOf } from '../traffic.js';
import { Atmosphere } from './atmosphere.js';
import { buildBuildings } from './buildings.js';
import { Cars } from './cars.js';
import { TrafficControls } from './traffic-controls.js';
import { districtAround, serves } from './district.js';
import { Guidance } from './guidance.js';
import { buildLand, isDowntown } from './land.js';
import { ParkedCars } from './parked-cars.js';
import { People } from './people.js';
import { GroundPlan, levelOf } from './ground-plan.js';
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

/**
 * Where the camera is, and the patch of ground that gets shadows and names.
 * @typedef {{eye: THREE.Vector3, focus: THREE.Vector3, reachM: number, isAloft: boolean, isUnderground: boolean}} View
 */

/** Builds the part of the scene that never moves. @param {DriveScenery} scenery @param {Point} middle */
function buildDistrict(scenery, middle) {
  const district = districtAround(scenery, middle);
  const [plan, downtown] = [new GroundPlan(district), isDowntown(district)];
  const parts = {
    streets: buildStreets(plan),
    land: buildLand(district),
    buildings: buildBuildings(district.buildings),
    trees: buildTrees(plan, downtown),
    lamps: buildStreetLamps(plan),
    controls: new TrafficControls(plan),
    names: new StreetNames(plan),
  };
  const { streets, land, buildings, trees, lamps, controls, names } = parts;
  const surface = new THREE.Group().add(streets.surface, land.group, buildings.group, trees.group, lamps.group, names);
  return { ...parts, middle, plan, downtown, surface, group: new THREE.Group().add(surface, streets.roads, controls) };
}

/** @typedef {ReturnType<typeof buildDistrict>} District */

export class City {
  #camera;
  #scenery;
  #picture;
  #quality;
  #cars;
  #parked;
  #people = new People();
  #ground = new THREE.Group();
  #district = /** @type {District | null} */ (null);
  #atmosphere = new Atmosphere();
  #guidance = new Guidance();
  #layout = /** @type {DriveLayout | null} */ (null);
  /** The weather, daylight and detail that the district's materials are set for. */
  #styledFor = '';

  /** @param {Stage} stage @param {DriveScenery} scenery @param {Picture} picture @param {Point} start */
  constructor({ scene, camera, quality }, scenery, picture, start) {
    this.#camera = camera;
    this.#scenery = scenery;
    this.#picture = picture;
    this.#quality = quality;
    this.#cars = new Cars(scenery.car_size_m);
    this.#parked = new ParkedCars(scenery);
    scene.add(this.#atmosphere, this.#ground, this.#cars, this.#parked, this.#people, this.#guidance);
    scene.fog = this.#atmosphere.fog;
    scene.background = scene.fog.color;
    // A record whose frames cannot be read is never posed, and still needs its streets and daylight.
    this.#style(this.#districtFor(start));
    this.#atmosphere.show(this.#view(start), null);
  }

  /** @param {DriveLayout} layout */
  setLayout(layout) {
    this.#layout = layout;
    this.#guidance.setLayout(layout);
  }

  /** @param {Moment<DriveFrame>} moment */
  draw(moment) {
    const { from, to, blend, position, heading } = moment;
    const district = this.#districtFor(position);
    const { controls, names, surface } = district;
    const mix = (/** @type {'steer' | 'remaining_m'} */ field) => from[field] + (to[field] - from[field]) * blend;
    const seconds = moment.reducedMotion ? null : moment.seconds;
    const view = this.#view(position);
    this.#style(district);
    // The city is lifted off while the car is under it.
    surface.visible = this.#parked.visible = !view.isUnderground;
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
    this.#cars.show(own, otherCars(moment), seconds);
    this.#parked.show(view);
    this.#people.show(view.isUnderground ? [] : pedestrians(moment), cyclists(moment), seconds);
    this.#guidance.show(position, mix('remaining_m'), view);
  }

  /** Whether a click on the ground means a street: it is on one, and the camera shows the city as a map. @param {Point} point */
  isStreetSeenFromAbove(point) {
    return this.#camera.position.z > ALOFT_FROM_M && Boolean(this.#district?.plan.paved.isNear(point, 2, Infinity));
  }

  /** @param {Point} car @returns {View} */
  #view([, , groundZ]) {
    const eye = this.#camera.position;
    const ahead = this.#camera.getWorldDirection(new THREE.Vector3());
    const heightM = eye.z - groundZ;
    const isAloft = heightM > ALOFT_FROM_M;
    const awayM = isAloft ? heightM / Math.max(-ahead.z, 0.25) : STREET_REACH_M * 0.7;
    // The reach grows in steps, because every change of size makes the shadows shimmer.
    const reachM =
      STREET_REACH_M * 1.3 ** THREE.MathUtils.clamp(Math.ceil(Math.log(awayM / STREET_REACH_M) / Math.log(1.3)), 0, 8);
    return {
      eye,
      focus: eye.clone().addScaledVector(ahead, awayM).setZ(groundZ),
      reachM,
      isAloft,
      isUnderground: levelOf(groundZ) === 'tunnel',
    };
  }

  /** @param {Point} car */
  #districtFor(car) {
    if (this.#district && serves(this.#scenery, this.#district.middle, car)) return this.#district;
    empty(this.#ground);
    this.#district = buildDistrict(this.#scenery, car);
    this.#ground.add(this.#district.group);
    this.#styledFor = '';
    return this.#district;
  }

  /** @param {District} district */
  #style({ streets, land, buildings, trees, lamps, downtown }) {
    const { weather = 'dry', sight_m = Infinity, parked_percent = 0 } = this.#layout ?? {};
    const { daylight, detail: chosen } = this.#picture;
    const { isLow } = this.#quality;
    const detail = chosen === 'auto' ? (isLow ? 'low' : 'full') : chosen;
    const conditions = [weather, sight_m, parked_percent, daylight, detail, isLow].join();
    if (conditions === this.#styledFor) return;
    this.#styledFor = conditions;

    const darkness = this.#atmosphere.set({ daylight, weather, sightM: sight_m, shadows: detail === 'full' });
    const ground = GROUND_COLORS[weather === 'rain' ? 'wet' : weather === 'snow' ? 'snow' : 'dry'];
    streets.asphalt.color.set(ground.asphalt);
    streets.pavement.color.set(ground.pavement);
    land.ground.color.set(downtown ? ground.yards : ground.lawns);
    land.green.color.set(ground.parks);
    const snowCover = weather === 'snow' ? 1 - darkness * 0.95 : 0;
    buildings.roofs.emissive.setScalar(snowCover * 0.7);
    trees.leaves.emissive.setScalar(snowCover * 0.2);
    trees.group.visible = detail === 'full';
    for (const facade of buildings.facades) facade.emissiveIntensity = darkness * 1.3;
    lamps.setDarkness(daylight === 'day' ? 0 : darkness);
    this.#cars.setDarkness(darkness);
    this.#people.setDarkness(darkness);
    this.#parked.set(parked_percent, detail);
  }
}
