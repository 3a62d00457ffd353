/** A gradient sky with a low sun, at infinity. */

import * as THREE from '/vendor/three.js';

const VERTEX = `
  varying vec3 direction;
  void main() {
    direction = position;
    gl_Position = (projectionMatrix * vec4(mat3(viewMatrix) * position, 1.0)).xyww;
  }`;

const FRAGMENT = `
  uniform vec3 zenith, horizon, sunColor, sunDirection;
  varying vec3 direction;
  void main() {
    vec3 ray = normalize(direction);
    float up = max(ray.z, 0.0);
    float towardSun = max(dot(ray, sunDirection), 0.0);
    vec3 color = mix(zenith, horizon, exp(-up * 5.0));
    color += sunColor * smoothstep(0.0, 0.06, up) * (pow(towardSun, 5.0) * exp(-up * 4.0) * 0.8 + pow(towardSun, 300.0));
    gl_FragColor = vec4(color, 1.0);
    #include <colorspace_fragment>
  }`;

/**
 * A sky dome. If the fog has the horizon's colour, the ground fades into it.
 * @param {Record<'zenith' | 'horizon' | 'sunColor', THREE.ColorRepresentation> & {sunDirection: THREE.Vector3}} look
 */
export function sky({ zenith, horizon, sunColor, sunDirection }) {
  const uniforms = {
    zenith: { value: new THREE.Color(zenith) },
    horizon: { value: new THREE.Color(horizon) },
    sunColor: { value: new THREE.Color(sunColor) },
    sunDirection: { value: sunDirection.clone().normalize() },
  };
  const shaders = { uniforms, vertexShader: VERTEX, fragmentShader: FRAGMENT };
  const material = new THREE.ShaderMaterial({ ...shaders, side: THREE.BackSide, depthWrite: false });
  const dome = new THREE.Mesh(new THREE.BoxGeometry(2, 2, 2), material);
  dome.frustumCulled = false;
  // It is drawn after the solid things, so that only the pixels still empty are shaded.
  dome.renderOrder = 1;
  return dome;
}
