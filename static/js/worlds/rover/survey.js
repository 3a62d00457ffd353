/**
 * Paints what the rover knows onto the land: bright in sensor range, dim where remembered, and dark where unknown.
 *
 * @import { GroundCell } from './cells.js'
 * @import { Relief } from './relief.js'
 */

import * as THREE from '/vendor/three.js';
import { OBSTACLE, ROUGH } from './cells.js';
import { grainTexture } from './relief.js';

const DECLARATIONS = `
  uniform sampler2D cells, grain;
  uniform vec4 field;
  uniform vec3 sensor, storm;
  uniform float cellM, coverage, everything, sweep;
  varying vec3 place;
  float line(float offsetM, float widthM) {
    float blur = fwidth(offsetM);
    return (1.0 - smoothstep(0.0, widthM + blur, abs(offsetM))) * widthM / (widthM + 0.5 * blur);
  }`;

const PLACE = `
  vec4 placed = vec4(transformed, 1.0);
  #ifdef USE_INSTANCING
    placed = instanceMatrix * placed;
  #endif
  place = (modelMatrix * placed).xyz;`;

/** In `cells`, red is known, green is rough and blue is an obstacle. */
const SURFACE = `
  vec4 near = texture2D(grain, place.xy / 8.0);
  vec4 fine = texture2D(grain, place.yx / 2.3);
  float cloud = texture2D(grain, place.xy / 47.0).b;
  vec2 beyond = abs(place.xy - field.xy) - field.zw;
  float edgeM = max(beyond.x, beyond.y);
  float onMap = 1.0 - smoothstep(-0.3, 1.6, edgeM + (near.b - 0.5) * 1.6);
  vec3 cell = texture2D(cells, 0.5 + vec2(0.5, -0.5) * (place.xy - field.xy) / field.zw).rgb * onMap;
  float rough = smoothstep(0.38, 0.58, cell.g + (near.b - 0.5) * 0.45);
  float strata = texture2D(grain, vec2(place.z * 0.21 + cloud * 0.08, 0.3)).b;
  #ifdef SOIL
    vec3 soil = mix(vec3(0.46, 0.17, 0.075), vec3(0.72, 0.37, 0.17), smoothstep(0.25, 0.8, 0.65 * cloud + 0.35 * near.b));
    soil = mix(soil, mix(vec3(0.24, 0.085, 0.055), vec3(0.62, 0.3, 0.17), strata), smoothstep(0.3, 0.9, place.z) * 0.8);
    soil = mix(soil, vec3(0.15, 0.075, 0.06) * (0.6 + near.a), rough * 0.85);
    diffuseColor.rgb = soil * (0.86 + 0.1 * near.a + 0.18 * fine.a) * (1.0 - 0.5 * smoothstep(0.25, 0.8, cell.b));
  #else
    diffuseColor.rgb *= 0.55 + 0.9 * strata;
  #endif`;

const RIPPLES = `
  #ifdef SOIL
    normal = normalize(normal + mat3(viewMatrix) * vec3((near.rg - 0.5) * 0.75 + (fine.gr - 0.5) * (0.25 + 1.5 * rough), 0.0));
  #endif`;

const LIGHT = `
  vec2 fromRover = place.xy - sensor.xy;
  float rangeM = length(fromRover) - sensor.z;
  float inView = 1.0 - smoothstep(-0.5, 0.35, rangeM);
  float grey = dot(outgoingLight, vec3(0.4, 0.45, 0.15));
  vec3 remembered = mix(outgoingLight, grey * vec3(0.95, 0.85, 1.1), 0.15) * 0.44;
  #ifdef SOIL
    float known = smoothstep(0.36, 0.6, cell.r + (near.b - 0.5) * 0.3);
    vec3 unknown = mix(grey * vec3(0.105, 0.088, 0.118) + vec3(0.004, 0.004, 0.008), grey * vec3(0.4, 0.4, 0.5), everything);
    vec3 unseen = mix(remembered * 0.95, mix(unknown, remembered, known), onMap);
  #else
    vec3 unseen = mix(remembered, grey * vec3(0.55, 0.55, 0.7), everything * onMap * (1.0 - smoothstep(0.3, 0.6, cell.r)));
  #endif
  outgoingLight = mix(unseen, outgoingLight * 0.98, inView);
  #ifdef SOIL
    vec3 cyan = vec3(0.12, 0.75, 1.0);
    vec2 toBorder = abs(fract(place.xy / cellM) - 0.5) * cellM;
    float grid = max(line(toBorder.x, 0.025), line(toBorder.y, 0.025)) * step(edgeM, 0.0);
    float crossing = 1.0 - smoothstep(0.12, 0.2, max(toBorder.x, toBorder.y));
    outgoingLight += cyan * grid * (0.035 + 0.22 * crossing) * (1.0 - max(known, inView));
    outgoingLight *= 1.0 - 0.2 * grid * max(known, inView);
    outgoingLight += cyan * 0.16 * line(edgeM, 0.05);
    float turn = fract(atan(fromRover.y, fromRover.x) / 6.2832 - sweep);
    float within = step(rangeM, 0.0) * exp(min(rangeM, 0.0) * 1.3) * (0.03 + 0.2 * pow(turn, 6.0));
    outgoingLight = mix(outgoingLight + cyan * coverage * within, cyan * vec3(0.3, 1.2, 1.5), coverage * line(rangeM, 0.07));
    vec2 fromStorm = place.xy - storm.xy;
    float stormM = length(fromStorm) - storm.z;
    float dash = step(0.35, fract(atan(fromStorm.y, fromStorm.x) * storm.z * 0.955));
    outgoingLight += vec3(1.0, 0.5, 0.1) * step(0.1, storm.z) * (1.2 * dash * line(stormM, 0.09) + 0.025 * step(stormM, 0.0));
  #endif`;

export class Survey {
  #relief;
  #cells;

  /** @param {Relief} relief */
  constructor(relief) {
    const { columns, rows, centre, half, cellM } = relief;
    this.#relief = relief;
    this.#cells = new THREE.DataTexture(new Uint8Array(columns * rows * 4), columns, rows);
    this.#cells.magFilter = this.#cells.minFilter = THREE.LinearFilter;
    this.uniforms = {
      cells: { value: this.#cells },
      grain: { value: grainTexture() },
      field: { value: new THREE.Vector4(centre.x, centre.y, half.x, half.y) },
      cellM: { value: cellM },
      /** `sensor` and `storm` are each a circle: x, y and radius. */
      sensor: { value: new THREE.Vector3() },
      storm: { value: new THREE.Vector3() },
      coverage: { value: 1 },
      everything: { value: 0 },
      sweep: { value: 0 },
    };
  }

  /** @param {GroundCell[]} known @param {GroundCell[]} shown The known cells, or in the full-world view all. */
  setCells(known, shown) {
    const data = /** @type {Uint8Array} */ (this.#cells.image.data).fill(0);
    const start = (/** @type {GroundCell} */ { column, row }) => (row * this.#relief.columns + column) * 4;
    for (const cell of known) data[start(cell)] = 255;
    for (const cell of shown) {
      if (cell.symbol === ROUGH) data[start(cell) + 1] = 255;
      if (cell.symbol === OBSTACLE) data[start(cell) + 2] = 255;
    }
    this.#cells.needsUpdate = true;
  }

  /** @param {'SOIL' | 'ROCK'} kind */
  material(kind) {
    const material = new THREE.MeshLambertMaterial({ flatShading: kind === 'ROCK' });
    material.onBeforeCompile = (shader) => {
      Object.assign(shader.uniforms, this.uniforms);
      shader.vertexShader = `varying vec3 place;\n${shader.vertexShader}`.replace(
        '#include <project_vertex>',
        `$&${PLACE}`,
      );
      shader.fragmentShader = `${DECLARATIONS}\n${shader.fragmentShader}`
        .replace('#include <color_fragment>', `$&${SURFACE}`)
        .replace('#include <normal_fragment_maps>', `$&\n${RIPPLES}`)
        .replace('#include <opaque_fragment>', `${LIGHT}\n$&`);
    };
    // Textures that are properties of a material are freed with it.
    return Object.assign(material, { defines: { [kind]: '' }, cells: this.#cells, grain: this.uniforms.grain.value });
  }
}
