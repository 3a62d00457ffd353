/** The lake, its wooded shore and the mountains. They are measured in radii of the deck, so any course fits. */

import * as THREE from '/vendor/three.js';
import { ImprovedNoise } from '/vendor/three/math/ImprovedNoise.js';

export const HAZE = '#d99a8c';

const [RINGS, SPOKES] = [30, 90];
const TREE_PLACES = 2600;
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));
const noise = new ImprovedNoise();

const WATER_VERTEX = `
  varying vec2 place;
  varying vec3 toEye;
  void main() {
    place = position.xy;
    vec4 world = modelMatrix * vec4(position, 1.0);
    toEye = cameraPosition - world.xyz;
    gl_Position = projectionMatrix * viewMatrix * world;
  }`;

/** The water is dark from above, and a mirror of the sky at a glancing angle. */
const WATER_FRAGMENT = `
  uniform vec3 deep, shallow, glancing;
  varying vec2 place;
  varying vec3 toEye;
  void main() {
    vec2 wave = vec2(dot(place, vec2(0.46, 0.89)), dot(place, vec2(0.89, -0.46)));
    float ripple = sin(wave.x * 61.0 + 2.4 * sin(wave.y * 9.0 + wave.x * 13.0)) * sin(wave.x * 17.0 - wave.y * 4.3);
    float flatness = 1.0 - normalize(toEye).z + ripple * 0.012 / (1.0 + 60.0 * fwidth(wave.x));
    vec3 color = mix(deep, shallow, smoothstep(0.3, 0.75, flatness));
    gl_FragColor = vec4(mix(color, glancing, pow(smoothstep(0.6, 0.97, flatness), 2.0)), 1.0);
    #include <colorspace_fragment>
  }`;

/** The land's height above the water. @param {number} x @param {number} y */
function heightAt(x, y) {
  const away = Math.hypot(x, y);
  const shore = THREE.MathUtils.smoothstep(away + 2.2 * noise.noise(x * 0.55, y * 0.55, 5.2), 1.9, 4.2) * 0.24 - 0.1;
  const ridges = 0.4 + noise.noise(x * 0.36, y * 0.36, 3.3) + 0.4 * noise.noise(x * 1.1, y * 1.1, 9.1);
  const clearOfDeck = 1 - THREE.MathUtils.smoothstep(away, 1.3, 1.9);
  return shore - clearOfDeck * 0.3 + Math.max(ridges, 0) * THREE.MathUtils.smoothstep(away, 3.6, 9) * 1.3;
}

function land() {
  const geometry = new THREE.RingGeometry(1, 2, SPOKES, RINGS);
  const points = geometry.attributes.position;
  const colors = [];
  const [meadow, rock] = [new THREE.Color('#3d625a'), new THREE.Color('#5b5f86')];
  for (let index = 0; index < points.count; index++) {
    const [ring, spoke] = [Math.floor(index / (SPOKES + 1)), (index % (SPOKES + 1)) % SPOKES];
    const away = 1.3 * 1.088 ** (ring + 0.8 * noise.noise(ring * 0.73, spoke * 0.91, 0.5));
    const angle = ((spoke + 0.5 * ring + 0.7 * noise.noise(ring * 0.83, spoke * 0.67, 7.5)) / SPOKES) * Math.PI * 2;
    const [x, y] = [Math.cos(angle) * away, Math.sin(angle) * away];
    const z = heightAt(x, y);
    points.setXYZ(index, x, y, z);
    colors.push(...meadow.clone().lerp(rock, THREE.MathUtils.smoothstep(z, 0.12, 0.45)));
  }
  geometry.setAttribute('color', new THREE.Float32BufferAttribute(colors, 3));
  return new THREE.Mesh(geometry, new THREE.MeshLambertMaterial({ vertexColors: true, flatShading: true }));
}

function pines() {
  const cone = new THREE.ConeGeometry(0.3, 1, 5, 1, true).rotateX(Math.PI / 2).translate(0, 0, 0.42);
  const trees = new THREE.InstancedMesh(cone, new THREE.MeshLambertMaterial({ color: '#356a62' }), TREE_PLACES);
  const placing = new THREE.Matrix4();
  trees.count = 0;
  for (let index = 0; index < TREE_PLACES; index++) {
    const jitter = noise.noise(index * 0.77, 0.5, 0.5);
    const [away, angle] = [1.8 + (index / TREE_PLACES) * 3.6, index * GOLDEN_ANGLE + jitter * 0.06];
    const [x, y] = [Math.cos(angle) * away, Math.sin(angle) * away];
    const z = heightAt(x, y);
    if (z < 0.012 || z > 0.22 || noise.noise(x * 1.6, y * 1.6, 2.5) < -0.08) continue;
    const size = 0.17 + jitter * 0.11;
    trees.setMatrixAt(trees.count++, placing.makeScale(size, size, size).setPosition(x, y, z));
  }
  return trees;
}

function lake() {
  const colors = { deep: '#0c1d30', shallow: '#264668', glancing: HAZE };
  const uniforms = Object.fromEntries(
    Object.entries(colors).map(([name, hex]) => [name, { value: new THREE.Color(hex) }]),
  );
  const material = new THREE.ShaderMaterial({ uniforms, vertexShader: WATER_VERTEX, fragmentShader: WATER_FRAGMENT });
  return new THREE.Mesh(new THREE.CircleGeometry(6, 24), material);
}

/** @param {number} deckRadiusM @param {number} waterLevelM */
export function landscape(deckRadiusM, waterLevelM) {
  const group = new THREE.Group().add(land(), pines(), lake());
  group.scale.setScalar(deckRadiusM);
  group.position.z = waterLevelM;
  return group;
}
