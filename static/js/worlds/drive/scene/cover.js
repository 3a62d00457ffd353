/**
 * Says whether a spot is taken, so that kerbs, poles and trees stay off roads and out of buildings.
 *
 * @import { Point } from '../../contract.js'
 */

import { boxAround } from '../polyline.js';

const CELL_M = 24;
/** Surfaces further apart in height pass over one another. */
const SAME_LEVEL_M = 2;

/** @param {number} column @param {number} row */
const keyOf = (column, row) => column * 65536 + row;

/** Twice the signed area of a triangle. @param {Point} a @param {Point} b @param {Point} c */
const spanOf = (a, b, c) => (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]);

export class Cover {
  /** @type {Map<number, Point[][]>} */
  #cells = new Map();

  /** @param {Point[][]} triangles */
  add(triangles) {
    for (const triangle of triangles) {
      const [[west, south], [east, north]] = boxAround(triangle).map((corner) =>
        corner.map((m) => Math.floor(m / CELL_M)),
      );
      for (let column = west; column <= east; column++) {
        for (let row = south; row <= north; row++) {
          const cell = this.#cells.get(keyOf(column, row));
          if (cell) cell.push(triangle);
          else this.#cells.set(keyOf(column, row), [triangle]);
        }
      }
    }
  }

  /** @param {Point} point */
  has(point, withinHeightM = SAME_LEVEL_M) {
    const cell = this.#cells.get(keyOf(Math.floor(point[0] / CELL_M), Math.floor(point[1] / CELL_M))) ?? [];
    return cell.some(([a, b, c]) => {
      const whole = spanOf(a, b, c);
      const [ofA, ofB] = [spanOf(point, b, c) / whole, spanOf(a, point, c) / whole];
      const ofC = 1 - ofA - ofB;
      return (
        ofA >= 0 && ofB >= 0 && ofC >= 0 && Math.abs(a[2] * ofA + b[2] * ofB + c[2] * ofC - point[2]) < withinHeightM
      );
    });
  }

  /** Whether the surface covers the point, or any of six points around it. @param {Point} point @param {number} radiusM */
  isNear([x, y, z], radiusM, withinHeightM = SAME_LEVEL_M) {
    const around = (/** @type {number} */ step) =>
      this.has(
        [x + Math.cos((step * Math.PI) / 3) * radiusM, y + Math.sin((step * Math.PI) / 3) * radiusM, z],
        withinHeightM,
      );
    return this.has([x, y, z], withinHeightM) || [0, 1, 2, 3, 4, 5].some(around);
  }
}
