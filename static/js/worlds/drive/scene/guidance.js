/**
 * The route and its alternatives on the road, the destination, and a ring that finds the car from afar.
 *
 * @import { DriveLayout, DriveRoute } from 'jevsim-protocol'
 * @import { Point } from '../../contract.js'
 * @import { View } from './city.js'
 */

import * as THREE from '/vendor/three.js';
import { empty } from '../../../scene/resources.js';
import { label, paintedTexture } from '../../../scene/textures.js';
import { ROUTE_COLORS } from '../map-drawing.js';
import { shifted, stations } from '../polyline.js';
import { layer } from './surfaces.js';

const BEACON_M = 60;
const SHOWN_AHEAD_M = 160;
const ANY_LENGTH_M = 1e6;

const VERTEX = `
  attribute vec3 leftward;
  uniform float halfWidth;
  varying vec2 place;
  void main() {
    place = uv;
    gl_Position = projectionMatrix * modelViewMatrix * vec4(position + leftward * uv.y * halfWidth + vec3(0, 0, 0.04), 1.0);
  }`;

/** `place` is the metres still to go, and from -1 to 1 across. The route has chevrons and an alternative has dashes. */
const FRAGMENT = `
  uniform vec3 color;
  uniform float halfWidth, remaining, ahead, strength, dashed;
  varying vec2 place;
  void main() {
    float phase = abs(fract((place.x / halfWidth - abs(place.y) * (1.0 - dashed)) / 6.0) - 0.5);
    float blur = fwidth(place.x / halfWidth) / 6.0 + 0.005;
    float chevron = 1.0 - smoothstep(0.05 - blur, 0.05 + blur, phase);
    float alpha = mix(strength + chevron * 0.4, step(phase, 0.3) * strength * step(abs(place.y), 0.5), dashed);
    float fromCar = remaining - place.x;
    alpha *= (1.0 - smoothstep(0.85, 1.0, abs(place.y))) * smoothstep(0.0, 4.0, fromCar);
    alpha *= 1.0 - smoothstep(ahead * 0.6, ahead, fromCar);
    gl_FragColor = vec4(mix(color, vec3(1.0), chevron * 0.3 * (1.0 - dashed)), alpha);
    #include <colorspace_fragment>
  }`;

/** @param {DriveRoute} route */
function ribbon({ path }) {
  const [along, left] = [stations(path), shifted(path, 1)];
  const both = (/** @type {(point: Point, index: number, side: number) => number[]} */ valueOf, /** @type {number} */ size) =>
    new THREE.Float32BufferAttribute(path.flatMap((point, index) => [1, -1].flatMap((side) => valueOf(point, index, side))), size);
  return new THREE.BufferGeometry()
    .setAttribute('position', both((point) => point, 3))
    .setAttribute('leftward', both(([x, y], index) => [left[index][0] - x, left[index][1] - y, 0], 3))
    .setAttribute('uv', both((_, index, side) => [along[along.length - 1] - along[index], side], 2))
    .setIndex(path.slice(1).flatMap((_, index) => [0, 1, 3, 0, 3, 2].map((corner) => index * 2 + corner)));
} // prettier-ignore

/** @param {string} color @param {number} innerM @param {number} outerM */
function ring(color, innerM, outerM) {
  const look = { color, transparent: true, depthWrite: false, toneMapped: false, fog: false, ...layer('guide') };
  return new THREE.Mesh(
    new THREE.RingGeometry(innerM, outerM, 40).translate(0, 0, 0.05),
    new THREE.MeshBasicMaterial(look),
  );
}

function beacon() {
  const map = paintedTexture(2, 64, (context) => {
    const fade = context.createLinearGradient(0, 0, 0, 64);
    fade.addColorStop(0, '#fff0');
    fade.addColorStop(1, '#fffc');
    context.fillStyle = fade;
    context.fillRect(0, 0, 2, 64);
  });
  const look = { map, color: ROUTE_COLORS.destination, transparent: true, depthWrite: false, toneMapped: false };
  const column = new THREE.CylinderGeometry(0.25, 0.25, BEACON_M, 10, 1, true)
    .rotateX(Math.PI / 2)
    .translate(0, 0, BEACON_M / 2);
  return new THREE.Mesh(column, new THREE.MeshBasicMaterial(look));
}

export class Guidance extends THREE.Group {
  #uniforms = { halfWidth: { value: 1 }, strength: { value: 1 }, ahead: { value: 1 } };
  #remaining = { value: 0 };
  #route = new THREE.Mesh(new THREE.BufferGeometry(), this.#material(ROUTE_COLORS.route, this.#remaining, false));
  #alternatives = new THREE.Group();
  #alternativeLook = this.#material(ROUTE_COLORS.alternative, { value: ANY_LENGTH_M / 4 }, true);
  #destination = new THREE.Group().add(beacon(), ring(ROUTE_COLORS.destination, 2.6, 3));
  #name = new THREE.Group();
  #finder = ring(ROUTE_COLORS.car, 0.84, 1);

  constructor() {
    super();
    this.#finder.material.depthTest = false;
    this.#route.renderOrder = 1;
    this.add(this.#route, this.#alternatives, this.#destination.add(this.#name), this.#finder);
  }

  /** @param {DriveLayout} layout */
  setLayout({ route, alternatives, destination, destination_street }) {
    for (const mesh of [this.#route, ...this.#alternatives.children])
      /** @type {THREE.Mesh} */ (mesh).geometry.dispose();
    this.#route.geometry = route.path.length > 1 ? ribbon(route) : new THREE.BufferGeometry();
    this.#alternatives.clear();
    for (const other of alternatives) this.#alternatives.add(new THREE.Mesh(ribbon(other), this.#alternativeLook));
    this.#destination.position.set(...destination);
    empty(this.#name);
    const name = label(destination_street || 'Destination', { color: '#1c1503', background: ROUTE_COLORS.destination });
    name.position.z = 7;
    name.renderOrder += 1;
    this.#name.add(name);
  }

  /** @param {Point} position The car's. @param {number} remainingM @param {View} view */
  show(position, remainingM, { eye, isAloft }) {
    const heightM = eye.z - position[2];
    // From the street, a far stretch that doubles back would look like a second route.
    this.#uniforms.ahead.value = isAloft ? ANY_LENGTH_M : SHOWN_AHEAD_M;
    this.#remaining.value = remainingM - 2;
    this.#uniforms.halfWidth.value = Math.max(0.7, heightM / 80);
    this.#uniforms.strength.value = isAloft ? 0.85 : 0.34;
    // From above, the route shows through the buildings in front of it.
    this.#route.material.depthTest = !isAloft;
    this.#alternatives.visible = this.#finder.visible = isAloft;
    this.#finder.position.set(...position);
    this.#finder.scale.setScalar(Math.max(4.2, heightM / 45));
  }

  /** @param {string} color @param {{value: number}} remaining @param {boolean} dashed */
  #material(color, remaining, dashed) {
    const uniforms = {
      ...this.#uniforms,
      remaining,
      color: { value: new THREE.Color(color) },
      dashed: { value: Number(dashed) },
    };
    const shaders = { uniforms, vertexShader: VERTEX, fragmentShader: FRAGMENT };
    return new THREE.ShaderMaterial({ ...shaders, transparent: true, depthWrite: false, ...layer('guide') });
  }
}
