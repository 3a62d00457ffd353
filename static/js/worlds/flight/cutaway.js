/** Thins out whatever stands between the camera and the drone. */

import * as THREE from '/vendor/three.js';

const FADE = `
  vec3 sight = normalize(droneInView);
  float along = dot(viewPoint, sight);
  float offSight = length(viewPoint - sight * along) * length(droneInView) / along;
  float inFront = smoothstep(0.8, 1.6, length(droneInView) - along);
  diffuseColor.a *= 1.0 - 0.75 * inFront * (1.0 - smoothstep(radiusM * 0.8, radiusM, offSight));`;

const RADIUS_M = 3.2;

export class Cutaway {
  #uniforms = { droneInView: { value: new THREE.Vector3() }, radiusM: { value: RADIUS_M } };
  #sight = new THREE.Ray();
  #box = new THREE.Box3();

  /** Lets every mesh under `root` thin out. @param {THREE.Object3D} root */
  apply(root) {
    root.traverse((object) => {
      if (!(object instanceof THREE.Mesh)) return;
      // Alpha to coverage needs no sorting by depth, which merged boxes do not allow.
      object.material.alphaToCoverage = true;
      object.material.onBeforeCompile = this.#patch;
    });
    return root;
  }

  /**
   * @param {THREE.Camera} camera
   * @param {THREE.Vector3} drone
   * @param {import('jevsim-protocol').Block[]} blocks
   */
  aim(camera, drone, blocks) {
    const [centre, extent, hit] = [new THREE.Vector3(), new THREE.Vector3(), new THREE.Vector3()];
    this.#sight.origin.copy(drone);
    this.#sight.lookAt(camera.position);
    const isHidden = blocks.some(({ center, size }) => {
      this.#box.setFromCenterAndSize(centre.fromArray(center), extent.fromArray(size));
      return this.#sight.intersectBox(this.#box, hit) && hit.distanceTo(drone) < camera.position.distanceTo(drone);
    });
    camera.updateMatrixWorld();
    this.#uniforms.droneInView.value.copy(drone).applyMatrix4(camera.matrixWorldInverse);
    this.#uniforms.radiusM.value = isHidden ? RADIUS_M : 1e-4;
  }

  /** @param {THREE.WebGLProgramParametersWithUniforms} shader */
  #patch = (shader) => {
    Object.assign(shader.uniforms, this.#uniforms);
    const [projecting, testing] = ['#include <project_vertex>', '#include <alphatest_fragment>'];
    shader.vertexShader = `varying vec3 viewPoint;
      ${shader.vertexShader.replace(projecting, `${projecting}\nviewPoint = mvPosition.xyz;`)}`;
    shader.fragmentShader = `varying vec3 viewPoint; uniform vec3 droneInView; uniform float radiusM;
      ${shader.fragmentShader.replace(testing, `${FADE}\n${testing}`)}`;
  };
}
