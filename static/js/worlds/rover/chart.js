/**
 * A flat chart of what the rover knows.
 *
 * @import { RoverCell, RoverGround, RoverSample, RoverScenery, RoverStorm } from 'jevsim-protocol'
 */

import { guard } from '/vendor/lit-html/directives/guard.js';
import { html, nothing, svg } from '/vendor/lit-html/lit-html.js';
import { clock } from '../../format.js';
import { OBSTACLE, ROUGH, cellsOf } from './cells.js';

/** A larger map is cut down to the part around the known ground. */
const MAX_WHOLE_CELLS = 24;
const MARGIN_CELLS = 6;
const FADES_IN_S = 120;

/** @type {Record<string, string>} */
const TERRAIN = { [ROUGH]: 'rough', [OBSTACLE]: 'obstacle' };

/**
 * @typedef {object} Known
 * @property {RoverGround} ground
 * @property {RoverCell} base
 * @property {RoverSample[]} samples
 * @property {RoverStorm | null} [storm]
 * @property {number[]} at The rover, in columns and rows.
 * @property {number} sensorCells
 * @property {RoverCell[]} [route]
 * @property {{nowS: number, seenS: number[]}} [memory] Fades each cell by its age, and gives its time as a tooltip.
 */

/** The first cell and the count to show along one side. @param {number} size @param {number} first @param {number} known */
function span(size, first, known) {
  if (size <= MAX_WHOLE_CELLS) return [0, size];
  const start = Math.max(first - MARGIN_CELLS, 0);
  return [start, Math.min(first + known + MARGIN_CELLS, size) - start];
}

/** @param {RoverGround} ground @param {Known['memory']} memory */
const squares = (ground, memory) =>
  cellsOf(ground).map(({ column, row, symbol }, index) => {
    const [terrain, seenS] = [TERRAIN[symbol] ?? 'plain', memory?.seenS[index] ?? 0];
    const opacity = memory ? 1 - 0.55 * Math.min((memory.nowS - seenS) / FADES_IN_S, 1) : 1;
    const tip = memory ? svg`<title>(${column}, ${row}): ${terrain}, last seen at ${clock(seenS)}</title>` : nothing;
    return svg`<rect class=${terrain} x=${column - 0.5} y=${row - 0.5} width="1" height="1" opacity=${opacity}>${tip}</rect>`;
  });

/** @param {RoverScenery} scenery @param {Known} known */
export function chart(
  { columns, rows },
  { ground, base, samples, storm, at: [x, y], sensorCells, route = [], memory },
) {
  const [left, width] = span(columns, ground.top_left[0], ground.rows[0]?.length ?? 0);
  const [top, height] = span(rows, ground.top_left[1], ground.rows.length);
  const lying = samples.filter(({ status }) => status === 'on_ground');
  return html`<svg
    class="rover-chart"
    viewBox="${left - 0.5} ${top - 0.5} ${width} ${height}"
    role="img"
    aria-label="Known ground, north up"
  >
    <rect class="unknown" x=${left - 0.5} y=${top - 0.5} width=${width} height=${height} />
    ${guard([ground], () => squares(ground, memory))}
    ${storm?.remaining_s ? svg`<circle class="storm" cx=${storm.center[0]} cy=${storm.center[1]} r=${storm.radius_cells} />` : nothing}
    <circle class="sensor" cx=${x} cy=${y} r=${sensorCells} />
    <polyline class="route" points=${route.join(' ')} />
    <rect class="base" x=${base[0] - 0.55} y=${base[1] - 0.55} width="1.1" height="1.1" />
    <path class="samples" d=${lying.map(({ cell }) => `M${cell}m0-.8l.8.8l-.8.8l-.8-.8z`).join('')} />
    <circle class="vehicle" cx=${x} cy=${y} r="0.55" />
  </svg>`;
}
