/**
 * Rain and snow, in a box of air that goes with the camera.
 *
 * @import { DriveWeather } from 'jevsim-protocol'
 */

import * as THREE from '/vendor/three.js';
import { chance } from './mesher.js';

const DROPS = 3500;
/** @type {Partial<Record<DriveWeather, {velocity: number[], size: number[], opacity: number}>>} */
const KINDS = {
  rain: { velocity: [1.2, 0.4, -11], size: [0.012, 0.42], opacity: 0.45 },
  snow: { velocity: [0.7, 0.3, -1.4], size: [0.05, 0.05], opacity: 0.95 },
};

const VERTEX = `
  const float BOX_M = 44.0;
  attribute vec3 start;
  uniform vec3 eye, travelled;
  uniform vec2 size;
  varying vec2 place;
  void main() {
    vec3 drop = eye + (fract(start + (travelled * (0.75 + fract(start.x * 97.0) * 0.5) - eye) / BOX_M) - 0.5) * BOX_M;
    place = position.xy;
    gl_Position = projectionMatrix * (viewMatrix * vec4(drop, 1.0) + vec4(position.xy * size, 0.0, 0.0));
  }`;

const FRAGMENT = `
  uniform float opacity;
  varying vec2 place;
  void main() {
    gl_FragColor = vec4(0.92, 0.95, 1.0, opacity * (1.0 - smoothstep(0.4, 1.0, length(place))));
  }`;

export class Precipitation extends THREE.Group {
  #velocity = new THREE.Vector3();
  #uniforms = {
    eye: { value: new THREE.Vector3() },
    travelled: { value: new THREE.Vector3() },
    size: { value: new THREE.Vector2() },
    opacity: { value: 0 },
  };

  constructor() {
    super();
    const { index, attributes } = new THREE.PlaneGeometry(2, 2);
    const starts = Float32Array.from({ length: DROPS * 3 }, (_, at) => chance(at % 97, Math.floor(at / 97)));
    const geometry = Object.assign(new THREE.InstancedBufferGeometry(), { index, instanceCount: DROPS });
    geometry
      .setAttribute('position', attributes.position)
      .setAttribute('start', new THREE.InstancedBufferAttribute(starts, 3));
    const shaders = { uniforms: this.#uniforms, vertexShader: VERTEX, fragmentShader: FRAGMENT };
    const drops = new THREE.Mesh(
      geometry,
      new THREE.ShaderMaterial({ ...shaders, transparent: true, depthWrite: false }),
    );
    this.add(Object.assign(drops, { frustumCulled: false, renderOrder: 5 }));
  }

  /** @param {DriveWeather} weather @param {number} brightness */
  set(weather, brightness) {
    const kind = KINDS[weather];
    this.visible = Boolean(kind);
    if (!kind) return;
    this.#velocity.fromArray(kind.velocity);
    this.#uniforms.size.value.fromArray(kind.size);
    this.#uniforms.opacity.value = kind.opacity * brightness;
  }

  /** @param {THREE.Vector3} eye @param {number} seconds */
  show(eye, seconds) {
    this.#uniforms.eye.value.copy(eye);
    this.#uniforms.travelled.value.copy(this.#velocity).multiplyScalar(seconds);
  }
}
