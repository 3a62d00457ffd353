/**
 * The sky, the sun and its shadows, haze, rain and snow.
 *
 * @import { DriveWeather } from 'jevsim-protocol'
 * @import { Daylight } from '../picture.js'
 * @import { View } from './city.js'
 */

import * as THREE from '/vendor/three.js';
import { empty } from '../../../scene/resources.js';
import { sky } from '../../../scene/sky.js';
import { Precipitation } from './precipitation.js';

/** `fill` is the light from the sky, `bounce` from the ground, and `cloud` the colour of an overcast sky. */
const DAYLIGHT = {
  day: {
    zenith: '#3f7fd0', horizon: '#cfdfec', cloud: '#b4bdc6', fill: '#c3d8f5', bounce: '#a3978a', sun: '#ffedd2',
    fillStrength: 1.9, sunStrength: 2.9, toSun: [0.62, -0.36, 0.7], darkness: 0,
  },
  dusk: {
    zenith: '#27386b', horizon: '#e0a68c', cloud: '#676a7c', fill: '#98a6e0', bounce: '#7d6560', sun: '#ffab6b',
    fillStrength: 1.55, sunStrength: 2.7, toSun: [-0.8, -0.48, 0.33], darkness: 0.65,
  },
  night: {
    zenith: '#050914', horizon: '#1a2440', cloud: '#262d3f', fill: '#7d8cba', bounce: '#4a3f3c', sun: '#8fa9e8',
    fillStrength: 1.6, sunStrength: 0.6, toSun: [0.4, -0.5, 0.75], darkness: 1,
  },
}; // prettier-ignore

const CLEAR_SIGHT_M = 1100;
/** A driver makes things out at the distance of sight. Their outlines show this many times as far. */
const OUTLINES_BEYOND_SIGHT = { dry: Infinity, rain: 6, fog: 2.6, snow: 5 };
const ROCK = new THREE.Color('#171a20');
const SHADOW_PX = 2048;
const SUN_DISTANCE_M = 900;

export class Atmosphere extends THREE.Group {
  fog = new THREE.Fog('#000');
  #sky = new THREE.Group();
  #fill = new THREE.HemisphereLight();
  #sun = new THREE.DirectionalLight();
  #horizon = new THREE.Color();
  #toSun = new THREE.Vector3();
  #falling = new Precipitation();
  #openAir = new THREE.Group().add(this.#sky, this.#falling);
  #sightM = CLEAR_SIGHT_M;

  constructor() {
    super();
    this.#fill.position.set(0, 0, 1);
    this.#sun.shadow.mapSize.setScalar(SHADOW_PX);
    Object.assign(this.#sun.shadow.camera, { near: 1, far: SUN_DISTANCE_M * 2 });
    this.add(this.#openAir, this.#fill, this.#sun, this.#sun.target);
  }

  /**
   * Says how dark it is, from 0 to 1.
   * @param {{daylight: Daylight, weather: DriveWeather, sightM: number, shadows: boolean}} conditions
   */
  set({ daylight, weather, sightM, shadows }) {
    const look = DAYLIGHT[daylight];
    const isClear = weather === 'dry';
    const horizon = isClear ? look.horizon : look.cloud;
    const zenith = isClear ? look.zenith : new THREE.Color(look.cloud).multiplyScalar(weather === 'fog' ? 1 : 0.6);
    this.#toSun.fromArray(look.toSun).normalize();
    empty(this.#sky);
    const sunColor = isClear && daylight !== 'night' ? look.sun : '#000';
    this.#sky.add(sky({ zenith, horizon, sunColor, sunDirection: this.#toSun }));
    this.#horizon.set(horizon);
    this.#sightM = Math.min(sightM * OUTLINES_BEYOND_SIGHT[weather], CLEAR_SIGHT_M);
    this.#fill.color.set(look.fill).lerp(new THREE.Color('#c4c8ce'), isClear || daylight !== 'day' ? 0 : 0.7);
    this.#fill.groundColor.set(look.bounce);
    this.#fill.intensity = look.fillStrength * (isClear ? 1 : 1.15);
    this.#sun.color.set(look.sun);
    this.#sun.intensity = look.sunStrength * (isClear ? 1 : 0.18);
    this.#sun.castShadow = shadows && isClear;
    this.#falling.set(weather, 1 - look.darkness * 0.55);
    return Math.max(look.darkness, isClear ? 0 : 0.3);
  }

  /**
   * @param {View} view
   * @param {number | null} seconds Null holds the rain and snow still.
   */
  show({ eye, focus, reachM, isUnderground }, seconds) {
    this.#openAir.visible = !isUnderground;
    this.fog.color.copy(isUnderground ? ROCK : this.#horizon);
    // The haze begins further off for a high camera, which would otherwise see nothing in fog.
    const aloftM = Math.max(eye.z - focus.z - 10, 0);
    Object.assign(this.fog, { near: aloftM, far: aloftM * 3.5 + this.#sightM });
    this.#falling.show(eye, seconds ?? 0);

    const { shadow, target, position } = this.#sun;
    Object.assign(shadow.camera, {
      left: -reachM,
      right: reachM,
      top: reachM,
      bottom: -reachM,
    }).updateProjectionMatrix();
    const texelM = (reachM * 2) / SHADOW_PX;
    shadow.normalBias = texelM * 1.6;
    // Moving by whole texels keeps the shadows' edges from crawling.
    const facing = new THREE.Matrix4().lookAt(this.#toSun, new THREE.Vector3(), shadow.camera.up);
    target.position.copy(focus).applyMatrix4(facing.clone().transpose());
    target.position.divideScalar(texelM).round().multiplyScalar(texelM).applyMatrix4(facing);
    position.copy(target.position).addScaledVector(this.#toSun, SUN_DISTANCE_M);
  }
}
