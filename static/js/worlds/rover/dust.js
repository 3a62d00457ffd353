/** The dust storm: veils and grit that wheel round its centre as simulated time passes. */

import * as THREE from '/vendor/three.js';
import { chance } from './relief.js';

const HEIGHT_M = 7;
const [GRAINS, PUFFS] = [1600, 44];
/** Each veil's radius at the ground and at the top, and its height, as shares of the storm's. */
const VEILS = [
  [0.25, 0.5, 1.15],
  [0.6, 0.8, 0.95],
  [0.97, 1.08, 0.75],
];

const VEIL_VERTEX = `
  varying vec2 around;
  varying float facing;
  void main() {
    around = uv;
    vec4 seen = modelViewMatrix * vec4(position, 1.0);
    facing = dot(normalize(normalMatrix * normal), normalize(seen.xyz));
    gl_Position = projectionMatrix * seen;
  }`;

const VEIL_FRAGMENT = `
  uniform sampler2D grain;
  uniform float seconds, strength, pace;
  varying vec2 around;
  varying float facing;
  void main() {
    float turn = around.x - seconds * pace - around.y * 0.16;
    float billow = texture2D(grain, vec2(turn * 2.0, around.y * 0.55 - seconds * 0.04 + pace * 9.0)).b;
    float streak = texture2D(grain, vec2(turn - seconds * pace, around.y * 1.9 + billow * 0.15)).b;
    float body = smoothstep(0.25, 0.85, 0.6 * billow + 0.4 * streak);
    float fade = smoothstep(0.0, 0.1, around.y) * (1.0 - smoothstep(0.15, 1.0, around.y + (0.5 - billow) * 0.5));
    vec3 color = mix(vec3(0.55, 0.29, 0.16), vec3(0.96, 0.7, 0.44), body * (0.5 + around.y));
    gl_FragColor = vec4(color, (0.14 + 0.6 * body) * fade * (1.0 - pow(around.y, 6.0)) * smoothstep(0.0, 0.75, abs(facing)) * strength);
  }`;

/** A puff's `orbit` holds its distance from the centre, its angle and its age. */
const PUFF_VERTEX = `
  uniform float seconds;
  attribute vec3 orbit;
  varying vec2 spot, drift;
  varying float life, height;
  void main() {
    float age = fract(orbit.z + seconds * 0.045);
    float angle = orbit.y + seconds * 0.3 / (0.3 + orbit.x);
    vec3 place = vec3(vec2(cos(angle), sin(angle)) * orbit.x, 0.3 + age * age * 0.6 * (1.1 - orbit.x));
    float size = length(modelMatrix[2].xyz) * (0.3 + 0.22 * age);
    spot = position.xy;
    drift = orbit.yz * 7.0 + seconds * 0.012;
    life = sin(age * 3.1416);
    vec4 seen = modelViewMatrix * vec4(place, 1.0) + vec4(spot * vec2(1.3, 1.0) * size, 0.0, 0.0);
    height = dot(seen.xyz - viewMatrix[3].xyz, viewMatrix[2].xyz);
    life *= smoothstep(3.0, 10.0, -seen.z);
    gl_Position = projectionMatrix * seen;
  }`;

const PUFF_FRAGMENT = `
  uniform sampler2D grain;
  uniform float strength;
  varying vec2 spot, drift;
  varying float life, height;
  void main() {
    float billow = texture2D(grain, drift + spot * 0.2).b;
    float body = smoothstep(0.0, 0.7, (1.0 - length(spot)) * (0.2 + 1.7 * billow));
    vec3 color = mix(vec3(0.42, 0.22, 0.14), vec3(0.95, 0.67, 0.42), clamp(0.35 + 0.5 * spot.y + (billow - 0.5) * 1.3, 0.0, 1.0));
    gl_FragColor = vec4(color, body * life * smoothstep(0.1, 1.2, height) * strength * 0.42);
  }`;

/** A grain's position holds its distance from the centre, its angle and its height. */
const GRIT_VERTEX = `
  uniform float seconds;
  attribute float tail;
  varying float shade;
  void main() {
    float rise = fract(position.z + seconds * 0.06);
    float angle = position.y + (seconds - tail * 0.09) * 0.55 / (0.25 + position.x);
    shade = sin(rise * 3.1416) * (1.0 - tail);
    vec3 place = vec3(vec2(cos(angle), sin(angle)) * position.x * (0.9 + 0.15 * rise), rise * rise * 0.8);
    gl_Position = projectionMatrix * modelViewMatrix * vec4(place, 1.0);
  }`;

const GRIT_FRAGMENT = `
  uniform float strength;
  varying float shade;
  void main() { gl_FragColor = vec4(1.0, 0.8, 0.58, shade * strength * 0.6); }`;

export class Dust extends THREE.Group {
  #uniforms = { seconds: { value: 0 }, strength: { value: 1 } };

  /** @param {THREE.Texture} grain */
  constructor(grain) {
    super();
    const airy = { transparent: true, depthWrite: false, side: THREE.DoubleSide };
    for (const [foot, top, height] of VEILS) {
      const uniforms = { ...this.#uniforms, grain: { value: grain }, pace: { value: 0.035 / foot ** 0.7 } };
      const shaders = { uniforms, vertexShader: VEIL_VERTEX, fragmentShader: VEIL_FRAGMENT };
      const shape = new THREE.CylinderGeometry(top, foot, height, 48, 1, true)
        .rotateX(Math.PI / 2)
        .translate(0, 0, height / 2);
      this.add(new THREE.Mesh(shape, new THREE.ShaderMaterial({ ...shaders, ...airy })));
    }
    const orbits = Array.from({ length: PUFFS }, (_, index) => [
      0.85 * Math.sqrt(index / PUFFS),
      index * 2.4,
      chance(index, 3, 3),
    ]);
    const puffs = new THREE.InstancedMesh(
      new THREE.PlaneGeometry(2, 2).setAttribute(
        'orbit',
        new THREE.InstancedBufferAttribute(new Float32Array(orbits.flat()), 3),
      ),
      new THREE.ShaderMaterial({
        uniforms: { ...this.#uniforms, grain: { value: grain } },
        vertexShader: PUFF_VERTEX,
        fragmentShader: PUFF_FRAGMENT,
        ...airy,
      }),
      PUFFS,
    );
    this.add(Object.assign(puffs, { frustumCulled: false }));
    const grains = Array.from({ length: GRAINS }, (_, index) => [
      Math.sqrt(chance(index, 1, 1)),
      index,
      chance(index, 2, 2),
    ]);
    const grit = new THREE.BufferGeometry()
      .setAttribute(
        'position',
        new THREE.Float32BufferAttribute(
          grains.flatMap((grain) => [...grain, ...grain]),
          3,
        ),
      )
      .setAttribute(
        'tail',
        new THREE.Float32BufferAttribute(
          grains.flatMap(() => [0, 1]),
          1,
        ),
      );
    const shaders = { uniforms: this.#uniforms, vertexShader: GRIT_VERTEX, fragmentShader: GRIT_FRAGMENT };
    this.add(
      Object.assign(new THREE.LineSegments(grit, new THREE.ShaderMaterial({ ...shaders, ...airy })), {
        frustumCulled: false,
      }),
    );
  }

  /** @param {THREE.Vector3} centre @param {number} radiusM @param {number} strength From 0 to 1. @param {number} seconds */
  pose(centre, radiusM, strength, seconds) {
    this.position.copy(centre);
    this.scale.set(radiusM, radiusM, Math.min(HEIGHT_M, radiusM * 1.5));
    this.#uniforms.seconds.value = seconds;
    this.#uniforms.strength.value = strength;
  }
}
