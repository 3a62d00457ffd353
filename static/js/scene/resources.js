/** Frees what the garbage collector cannot: memory on the graphics card. */

import * as THREE from '/vendor/three.js';

/** Removes `root`'s children and frees their geometries, materials and textures. @param {THREE.Object3D} root */
export function empty(root) {
  for (const child of root.children) {
    child.traverse((/** @type {any} */ object) => {
      // All sprites share one geometry.
      if (!object.isSprite) object.geometry?.dispose();
      for (const material of [object.material ?? []].flat()) {
        for (const value of Object.values(material)) if (value instanceof THREE.Texture) value.dispose();
        material.dispose();
      }
      if (object.isLight || object.isInstancedMesh) object.dispose();
    });
  }
  root.clear();
}
