/**
 * The lines that every world shows: where the vehicle has been, and where each candidate would take it.
 *
 * @import { Candidate, Decision } from 'jevsim-protocol'
 * @import { TrackPoint } from '../run/run.js'
 * @import { Point } from '../worlds/contract.js'
 */

import * as THREE from '/vendor/three.js';
import { Line2 } from '/vendor/three/lines/Line2.js';
import { LineGeometry } from '/vendor/three/lines/LineGeometry.js';
import { LineMaterial } from '/vendor/three/lines/LineMaterial.js';
import { LineSegments2 } from '/vendor/three/lines/LineSegments2.js';
import { LineSegmentsGeometry } from '/vendor/three/lines/LineSegmentsGeometry.js';
import { percent } from '../format.js';
import { countUpTo } from '../run/run.js';
import { empty } from './resources.js';
import { keepReadable, label, paintedTexture } from './textures.js';

export const COLORS = {
  trail: '#5ee0ff',
  other: '#ff9ad5',
  chosen: '#8dffb8',
  offered: '#e6eefc',
  rejected: '#ff7a70',
};

const FLOATS_PER_SEGMENT = 6;
const LABELLED_FROM_PROBABILITY = 0.1;
const UNLIT = { toneMapped: false, transparent: true, depthWrite: false };

export class Trail extends LineSegments2 {
  /** @type {TrackPoint[]} */
  #track = [];
  #buffer = new Float32Array();
  #written = 0;

  /** @param {string} color @param {number} widthPx */
  constructor(color, widthPx) {
    super(new LineSegmentsGeometry(), new LineMaterial({ color, linewidth: widthPx, toneMapped: false }));
    this.frustumCulled = false;
  }

  /** @param {TrackPoint[]} track @param {number} tick @param {Point} position Where the last segment ends. */
  show(track, tick, position) {
    const segments = countUpTo(track, tick);
    if (track !== this.#track) [this.#track, this.#written] = [track, 0];
    if (segments * FLOATS_PER_SEGMENT > this.#buffer.length) {
      this.#buffer = new Float32Array(Math.max(track.length * 2, 512) * FLOATS_PER_SEGMENT);
      this.geometry.dispose();
      this.geometry = new LineSegmentsGeometry().setPositions(this.#buffer);
      this.#written = 0;
    }
    this.visible = segments > 0;
    if (!this.visible) return;
    for (let index = Math.min(this.#written, segments - 1); index < segments; index++) {
      const [start, end] = [track[index].position, index === segments - 1 ? position : track[index + 1].position];
      // A segment of no length has no direction to be widened in.
      this.#buffer.set([...start, end[0] + 1e-3, end[1], end[2]], index * FLOATS_PER_SEGMENT);
    }
    this.#written = segments - 1;
    this.geometry.instanceCount = segments;
    /** @type {THREE.InterleavedBufferAttribute} */ (this.geometry.attributes.instanceStart).data.needsUpdate = true;
  }
}

/** @type {Record<'chosen' | 'offered' | 'rejected', (context: CanvasRenderingContext2D) => void>} */
const END_MARKS = {
  chosen: (context) => {
    context.stroke(new Path2D('M6 32a26 26 0 1 0 52 0a26 26 0 1 0-52 0'));
    context.fill(new Path2D('M19 32a13 13 0 1 0 26 0a13 13 0 1 0-26 0'));
  },
  offered: (context) => context.fill(new Path2D('M20 32a12 12 0 1 0 24 0a12 12 0 1 0-24 0')),
  rejected: (context) => context.stroke(new Path2D('M14 14L50 50M50 14L14 50')),
};

/** The chosen path is solid and ends in a ring; a rejected one is dashed and ends in a cross. Width is probability. */
export class CandidatePaths extends THREE.Group {
  /** @type {unknown} */
  #shown = null;
  #widthPx;
  #labels = new THREE.Group();
  /** The lines are reused, so that a decision compiles no shader. @type {{line: Line2, end: THREE.Sprite}[]} */
  #pool = [];
  #marks = Object.fromEntries(
    Object.entries(END_MARKS).map(([role, paint]) => {
      const white = { lineWidth: 9, lineCap: 'round', strokeStyle: '#fff', fillStyle: '#fff' };
      return [role, paintedTexture(64, 64, (context) => paint(Object.assign(context, white)))];
    }),
  );

  /** @param {number} widthPx */
  constructor(widthPx) {
    super();
    this.#widthPx = widthPx;
    this.add(this.#labels);
  }

  /** @param {({candidates: Candidate[]} & Partial<Decision>) | null} decision */
  show(decision) {
    if (decision === this.#shown) return;
    this.#shown = decision;
    empty(this.#labels);
    const drawable = (decision?.candidates ?? []).filter(({ path }) => path.length > 0);
    this.#pool.forEach(({ line, end }, index) => (line.visible = end.visible = index < drawable.length));
    drawable.forEach((candidate, index) => {
      const role = candidate.id === decision?.choice ? 'chosen' : candidate.offered ? 'offered' : 'rejected';
      this.#draw(this.#pool[index] ?? this.#grow(), candidate, role, decision?.probabilities?.[candidate.id]);
    });
  }

  /**
   * @param {{line: Line2, end: THREE.Sprite}} slot
   * @param {Candidate} candidate
   * @param {keyof typeof END_MARKS} role
   * @param {number | undefined} probability
   */
  #draw({ line, end }, { path }, role, probability) {
    const weight = probability ?? (role === 'chosen' ? 0.6 : 0);
    const last = path[path.length - 1];
    line.geometry.dispose();
    line.geometry = new LineGeometry().setPositions([...path.flat(), last[0] + 1e-3, last[1], last[2]]);
    line.computeLineDistances();
    line.renderOrder = role === 'chosen' ? 11 : 10;
    line.material.color.set(COLORS[role]);
    const dashM = this.#lengthOf(line) / 14;
    Object.assign(line.material, {
      linewidth: this.#widthPx * (0.45 + 1.5 * weight),
      opacity: role === 'offered' ? 0.5 + 0.5 * Math.sqrt(weight) : 0.95,
      dashSize: dashM,
      gapSize: role === 'rejected' ? dashM : 0,
    });
    end.position.set(...last);
    end.material.setValues({ map: this.#marks[role], color: COLORS[role] });
    if (probability !== undefined && (role === 'chosen' || probability >= LABELLED_FROM_PROBABILITY)) {
      const tag = label(percent(probability), { color: COLORS[role] });
      tag.position.set(...last);
      tag.center.set(0.5, -0.45);
      tag.renderOrder += role === 'chosen' ? 2 : 1;
      this.#labels.add(tag);
    }
  }

  /** @param {Line2} line */
  #lengthOf({ geometry }) {
    const distances = geometry.attributes.instanceDistanceEnd;
    return distances.getX(distances.count - 1);
  }

  #grow() {
    const line = new Line2(new LineGeometry(), new LineMaterial({ ...UNLIT, dashed: true }));
    const end = new THREE.Sprite(new THREE.SpriteMaterial({ ...UNLIT, fog: false, sizeAttenuation: false }));
    end.scale.setScalar(0.015);
    end.renderOrder = 12;
    this.add(line, keepReadable(end));
    this.#pool.push({ line, end });
    return { line, end };
  }
}
