/** The painted walls of buildings. A texture is a square of bays by storeys, so that lit windows do not repeat soon. */

import { paintedTexture } from '../../../scene/textures.js';
import { chance, oneOf } from './mesher.js';
import { repeating } from './surfaces.js';

export const CELLS = 8;
const CELL_PX = 64;
const SHARPNESS = 2;
const LAMPLIGHT = ['#ffd9a0', '#ffc47a', '#ffe9c4', '#c9a06a', '#d5e4f5'];

/**
 * @typedef {object} Facade
 * @property {number} bayM
 * @property {[x: number, y: number, width: number, height: number]} glass In a cell's pixels, from its top left.
 * @property {number} panes
 * @property {number} litShare
 * @property {(context: CanvasRenderingContext2D, luck: number) => void} trim Paints the wall around the glass.
 */

/** @param {CanvasRenderingContext2D} context @param {string | CanvasGradient} fill @param {number[]} box */
function patch(context, fill, [x, y, width, height]) {
  context.fillStyle = fill;
  context.fillRect(x, y, width, height);
}

/** @satisfies {Record<string, Facade>} */
export const FACADES = {
  stucco: {
    bayM: 2.9,
    glass: [19, 14, 26, 34],
    panes: 2,
    litShare: 0.36,
    trim(context) {
      patch(context, '#fff', [16, 11, 32, 39]);
      patch(context, '#fff', [14, 7, 36, 2]);
      patch(context, '#0003', [15, 51, 34, 2]);
      patch(context, '#00000014', [0, 62, 64, 2]);
    },
  },
  office: {
    bayM: 3.4,
    glass: [3, 12, 58, 36],
    panes: 3,
    litShare: 0.42,
    trim: (context) => patch(context, '#0002', [0, 48, 64, 3]),
  },
  house: {
    bayM: 3.8,
    glass: [20, 20, 24, 24],
    panes: 2,
    litShare: 0.45,
    trim(context) {
      for (let y = 0; y < CELL_PX; y += 8) patch(context, '#00000014', [0, y, 64, 1]);
      patch(context, '#fff', [17, 17, 30, 30]);
    },
  },
  shops: {
    bayM: 4.4,
    glass: [8, 21, 48, 35],
    panes: 2,
    litShare: 0.7,
    trim(context, luck) {
      patch(context, '#0002', [0, 0, 64, 64]);
      patch(context, '#fff', [0, 0, 64, 4]);
      patch(context, '#0004', [0, 57, 64, 7]);
      patch(context, '#2b2f36', [6, 19, 52, 39]);
      patch(context, oneOf(['#8c3b34', '#2f5d50', '#2d4566', '#33363c', '#b9b4a8', '#b9b4a8'], luck), [6, 11, 52, 8]);
    },
  },
};

/** @param {Facade} facade */
export function facadeTextures({ glass, panes, litShare, trim }) {
  const [x, y, width, height] = glass;
  /** @param {(context: CanvasRenderingContext2D, cell: number) => void} paintCell @param {string} frame */
  const texture = (paintCell, frame) => {
    const painted = paintedTexture(CELLS * CELL_PX * SHARPNESS, CELLS * CELL_PX * SHARPNESS, (context) => {
      for (let cell = 0; cell < CELLS ** 2; cell++) {
        context.setTransform(SHARPNESS, 0, 0, SHARPNESS, 0, 0);
        context.translate((cell % CELLS) * CELL_PX, Math.floor(cell / CELLS) * CELL_PX);
        paintCell(context, cell);
        for (let pane = 1; pane < panes; pane++)
          patch(context, frame, [x + (width * pane) / panes - 0.5, y, 1, height]);
        patch(context, frame, [x, y + Math.round(height * 0.28), width, 1]);
      }
    });
    return repeating(painted, CELLS);
  };
  const map = texture((context, cell) => {
    patch(context, '#e8e8e8', [0, 0, CELL_PX, CELL_PX]);
    trim(context, cell);
    const reflection = context.createLinearGradient(0, y, 0, y + height);
    reflection.addColorStop(0, `hsl(212 36% ${50 + chance(cell, 1) * 20}%)`);
    reflection.addColorStop(1, `hsl(216 26% ${27 + chance(cell, 2) * 14}%)`);
    patch(context, reflection, glass);
    patch(context, '#0005', [x, y, width, 2]);
  }, '#b9bec4');
  const emissiveMap = texture((context, cell) => {
    patch(context, '#000', [0, 0, CELL_PX, CELL_PX]);
    if (chance(cell, width) > litShare) return;
    const glow = context.createLinearGradient(0, y, 0, y + height * 1.9);
    glow.addColorStop(0, oneOf(LAMPLIGHT, cell, 3));
    glow.addColorStop(1, '#301400');
    patch(context, glow, glass);
  }, '#000');
  return { map, emissiveMap };
}
