/**
 * Reading the grids that the server sends.
 *
 * @import { RoverCell, RoverGround } from 'jevsim-protocol'
 */

/**
 * The full-world debugging view.
 * @typedef {object} Truth
 * @property {string[]} rows
 * @property {{name: string, cell: RoverCell}[]} samples
 * @property {{center: RoverCell, radius_cells: number} | null} storm
 */

/** @typedef {{column: number, row: number, symbol: string}} GroundCell */

export const [ROUGH, OBSTACLE] = ['~', '#'];

/** The cells that are known, in reading order. @param {RoverGround} ground @returns {GroundCell[]} */
export const cellsOf = ({ top_left: [left, top], rows }) =>
  rows.flatMap((symbols, down) =>
    [...symbols].flatMap((symbol, across) =>
      symbol === '?' ? [] : [{ column: left + across, row: top + down, symbol }],
    ),
  );

/** @param {RoverCell} first @param {RoverCell} second */
export const sameCell = (first, second) => first[0] === second[0] && first[1] === second[1];
