/**
 * The samples on the ground. They all look alike, since only an inspection tells them apart.
 *
 * @import { RoverCell } from 'jevsim-protocol'
 * @import { Relief } from './relief.js'
 */

import * as THREE from '/vendor/three.js';
import { mergeGeometries } from '/vendor/three/utils/BufferGeometryUtils.js';
import { empty } from '../../scene/resources.js';
import { glow, label } from '../../scene/textures.js';
import { SAMPLE_COLOR, part } from './parts.js';
import { chance } from './relief.js';

/** @typedef {{cell: RoverCell, text: string, inView: boolean}} Marker */

/** Only the nearest, so that a crowded map stays readable. */
const [MAX_MARKERS, MAX_LABELS] = [150, 10];
const LABEL_M = 2.3;

/** A ring of crystals, with room for the rover in the middle. */
function crystals() {
  const shards = Array.from({ length: 15 }, (_, index) => {
    const [length, cluster] = [0.14 + 0.3 * chance(index, 1, 2), index % 3];
    return new THREE.OctahedronGeometry(1)
      .scale(0.09, 0.09, length)
      .translate(0, 0, length * 0.6)
      .rotateX(0.15 + chance(index, 3, 4) * 0.7)
      .rotateZ(index * 2.4)
      .translate(0.55, 0, 0)
      .rotateZ(cluster * 2.1 + 0.6);
  });
  return mergeGeometries(shards);
}

/** @param {Marker} marker @param {boolean} labelled */
function build({ text, inView }, labelled) {
  const look = { color: SAMPLE_COLOR, emissive: '#7b3dff', emissiveIntensity: inView ? 0.9 : 0.3, flatShading: true };
  const light = { color: SAMPLE_COLOR, toneMapped: false, transparent: true, opacity: inView ? 0.9 : 0.45 };
  const ring = new THREE.Mesh(
    new THREE.RingGeometry(0.92, 0.98, 40).translate(0, 0, 0.12),
    new THREE.MeshBasicMaterial(light),
  );
  const group = new THREE.Group().add(part(crystals(), new THREE.MeshLambertMaterial(look)), ring);
  if (inView) group.add(glow('#8f5cff', 2.4).translateZ(0.6));
  if (!labelled) return group;
  const tag = label(
    text,
    inView ? { color: '#160b2e', background: SAMPLE_COLOR, size: 0.03 } : { color: SAMPLE_COLOR, size: 0.03 },
  );
  tag.position.z = LABEL_M;
  tag.center.set(0.5, 0);
  const stem = new THREE.BufferGeometry().setFromPoints([new THREE.Vector3(), tag.position]);
  return group.add(tag, new THREE.Line(stem, new THREE.LineBasicMaterial(light)));
}

export class Samples extends THREE.Group {
  #relief;
  /** The markers that have been built, keyed by all that their looks depend on. @type {Map<string, THREE.Group>} */
  #built = new Map();

  /** @param {Relief} relief */
  constructor(relief) {
    super();
    this.#relief = relief;
  }

  /** @param {Marker[]} markers @param {THREE.Vector3} rover */
  show(markers, rover) {
    const placed = markers.map((marker) => ({ marker, place: this.#relief.place(marker.cell) }));
    placed.sort((first, second) => first.place.distanceTo(rover) - second.place.distanceTo(rover));
    const unused = new Map(this.#built);
    placed.slice(0, MAX_MARKERS).forEach(({ marker, place }, rank) => {
      const key = JSON.stringify([marker, rank < MAX_LABELS]);
      if (unused.delete(key)) return;
      const group = build(marker, rank < MAX_LABELS);
      group.position.copy(place);
      this.#built.set(key, group);
      this.add(group);
    });
    for (const [key, group] of unused) {
      this.#built.delete(key);
      empty(group.removeFromParent());
    }
  }
}
