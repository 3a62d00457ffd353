/** An instanced mesh that is filled afresh whenever what it shows has moved. */

import * as THREE from '/vendor/three.js';
import { BEFORE_LIDS } from './streets.js';

export class Batch extends THREE.InstancedMesh {
  /** @param {THREE.BufferGeometry} geometry @param {THREE.Material} material @param {number} most */
  constructor(geometry, material, most, castShadow = false) {
    super(geometry, material, most);
    this.setColorAt(0, new THREE.Color());
    this.count = 0;
    Object.assign(this, { castShadow, receiveShadow: true, frustumCulled: false, renderOrder: BEFORE_LIDS });
  }

  /** @param {THREE.Matrix4} matrix @param {THREE.Color} [color] */
  put(matrix, color) {
    if (color) this.setColorAt(this.count, color);
    this.setMatrixAt(this.count++, matrix);
    this.instanceMatrix.needsUpdate = true;
    if (this.instanceColor) this.instanceColor.needsUpdate = true;
  }
}
