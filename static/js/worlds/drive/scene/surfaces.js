/** The grain of the ground, and the order in which its flat layers lie. */

import * as THREE from '/vendor/three.js';
import { paintedTexture } from '../../../scene/textures.js';
import { chance } from './mesher.js';

const LAYERS = /** @type {const} */ (['guide', 'paint', 'tint', 'asphalt', 'pavement', 'water', 'green', 'ground']);

/**
 * Settles which of two layers at one height shows, at any distance.
 * @param {typeof LAYERS[number]} name
 */
export function layer(name) {
  const depth = LAYERS.indexOf(name) - LAYERS.indexOf('asphalt');
  return { polygonOffset: true, polygonOffsetFactor: depth * 0.6, polygonOffsetUnits: depth * 6 };
}

/** @param {THREE.Texture} texture @param {number} widthM @param {number} heightM */
export function repeating(texture, widthM, heightM = widthM) {
  texture.wrapS = texture.wrapT = THREE.RepeatWrapping;
  texture.repeat.set(1 / widthM, 1 / heightM);
  return texture;
}

/**
 * A nearly white, mottled texture for a colour to show through.
 * @param {{tileM: number, speckle: number, patches: number, slabs?: number}} look
 */
export function grain({ tileM, speckle, patches, slabs = 0 }) {
  const size = 256;
  const texture = paintedTexture(size, size, (context) => {
    const image = context.createImageData(size, size);
    const wave = (/** @type {number} */ pixels) => Math.sin((pixels / size) * 2 * Math.PI);
    for (let pixel = 0; pixel < size * size; pixel++) {
      const [x, y] = [pixel % size, Math.floor(pixel / size)];
      const patch =
        0.5 + (wave(x + 40 * wave(y)) * wave(2 * y + 30 * wave(x)) + wave(3 * x + y) * wave(2 * y - x) * 0.6) / 3.2;
      const [slabX, slabY] = [(x * slabs) / size, (y * slabs) / size];
      const joint = slabs && (slabX % 1 === 0 || slabY % 1 === 0) ? 0.12 : 0;
      const slab = slabs ? chance(Math.floor(slabX), Math.floor(slabY)) * 0.05 : 0;
      image.data.fill(255 * (1 - speckle * chance(x, y) - patches * patch - joint - slab), pixel * 4, pixel * 4 + 3);
      image.data[pixel * 4 + 3] = 255;
    }
    context.putImageData(image, 0, 0);
  });
  return repeating(texture, tileM);
}

export const paving = () => grain({ tileM: 8, speckle: 0.04, patches: 0.04, slabs: 8 });

/** A white spot that fades to nothing. @param {[share: number, color: string][]} stops */
export function spot(stops) {
  return paintedTexture(64, 64, (context) => {
    const fade = context.createRadialGradient(32, 32, 0, 32, 32, 32);
    for (const [share, color] of stops) fade.addColorStop(share, color);
    context.fillStyle = fade;
    context.fillRect(0, 0, 64, 64);
  });
}

/** The material settings for a light that is added to what lies behind it. */
export const SHINE = {
  blending: THREE.AdditiveBlending,
  transparent: true,
  depthWrite: false,
  toneMapped: false,
  fog: false,
};

/** Lamps' halos, all in one draw call. */
export class Halos extends THREE.Points {
  #count = 0;

  /** @param {number} most @param {number} sizeM */
  constructor(most, sizeM) {
    const map = spot([
      [0, '#fff'],
      [0.12, '#fffa'],
      [0.35, '#fff2'],
      [1, '#fff0'],
    ]);
    const material = new THREE.PointsMaterial({ map, size: sizeM * 2.6, vertexColors: true, ...SHINE, fog: true });
    // Fog must dim a halo, where by default it would tint it.
    material.onBeforeCompile = (shader) => {
      const dimmed = THREE.ShaderChunk.fog_fragment.replace('fogColor', 'vec3(0.0)');
      shader.fragmentShader = shader.fragmentShader.replace('#include <fog_fragment>', dimmed);
    };
    super(new THREE.BufferGeometry(), material);
    for (const name of ['position', 'color']) {
      this.geometry.setAttribute(name, new THREE.BufferAttribute(new Float32Array(most * 3), 3));
    }
    this.frustumCulled = false;
    this.switchOff();
  }

  switchOff() {
    this.geometry.setDrawRange(0, (this.#count = 0));
  }

  /** @param {import('../../contract.js').Point} point @param {THREE.Color} color */
  shine(point, { r, g, b }, strength = 1) {
    const { position, color } = this.geometry.attributes;
    position.setXYZ(this.#count, ...point);
    color.setXYZ(this.#count, r * strength, g * strength, b * strength);
    position.needsUpdate = color.needsUpdate = true;
    this.geometry.setDrawRange(0, ++this.#count);
  }
}
