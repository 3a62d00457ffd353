/**
 * Labelled paths that are not the run's own: the rivals in a race, and the two ways on from a turning point.
 *
 * @import { TrackPoint } from '../run/run.js'
 * @import { Point } from '../worlds/contract.js'
 */

import * as THREE from '/vendor/three.js';
import { Trail } from './paths.js';
import { empty } from './resources.js';
import { label } from './textures.js';

/** A track, drawn up to `tick`, with its name at `position`. @typedef {{name: string, color: string, track: TrackPoint[], tick: number, position: Point}} Trace */

/** How far apart the names stand, in their own heights, so that those in one place can all be read. */
const LABEL_STEP = 1.15;

export class Traces extends THREE.Group {
  #widthPx;
  #names = '';
  /** @type {{trail: Trail, pin: THREE.Group}[]} */
  #drawn = [];

  /** @param {number} widthPx */
  constructor(widthPx) {
    super();
    this.#widthPx = widthPx;
  }

  /** @param {Trace[]} traces */
  show(traces) {
    const names = JSON.stringify(traces.map(({ name }) => name));
    if (names !== this.#names) {
      empty(this);
      this.#names = names;
      this.#drawn = traces.map((trace, index) => this.#build(trace, index));
    }
    traces.forEach(({ track, tick, position }, index) => {
      this.#drawn[index].trail.show(track, tick, position);
      this.#drawn[index].pin.position.set(...position);
    });
  }

  /** @param {Trace} trace @param {number} index */
  #build({ name, color }, index) {
    // Each is wider than the last and lies behind it, so that all show where they run together.
    const trail = new Trail(color, this.#widthPx * (1.5 + 0.6 * index));
    trail.material.setValues({
      polygonOffset: true,
      polygonOffsetFactor: 2 + index,
      polygonOffsetUnits: 8 * (index + 1),
    });
    const tag = label(name, { color: '#0b111a', background: color });
    tag.center.set(0.5, -0.6 - LABEL_STEP * index);
    tag.renderOrder += 3;
    const pin = new THREE.Group().add(tag, label('', { background: `${color}b0`, size: 0.022 }));
    this.add(trail, pin);
    return { trail, pin };
  }
}
