/**
 * The tab's set-up: what the user has chosen and typed. It outlives every session, and a reload.
 *
 * @import { BrainOffer, Parent } from 'jevsim-protocol'
 * @import { MapItem } from '../api.js'
 * @import { Command } from './run.js'
 */

import { readStored, store } from '../storage.js';

/**
 * @typedef {object} WorldSetup
 * @property {string} [map]
 * @property {number} [seed]
 * @property {string} [assist]
 * @property {string} [briefing]
 * @property {number} [speed]
 * @property {string} [instructions] What the box holds, applied or not. It is absent until the user types.
 * @property {Record<string, Command>} [commands] The world's commands that set a run up, by type.
 * @property {Record<string, Command>} [placedCommands] Those that hold only for this map and seed.
 */

/**
 * @typedef {object} Setup
 * @property {string} [brain] It is a model only if the user chose that model.
 * @property {Record<string, WorldSetup>} worlds
 * @property {Parent & {brain?: string, instructions?: string}} [fork] The latest fork, which begins as its parent was.
 * @property {boolean} [wasInterrupted] The document was left during a run.
 */

/** The number is the version of the format. */
const KEY = 'setup.1';

/** @type {Setup} */
export const setup = JSON.parse(readStored('sessionStorage', KEY) ?? '{"worlds": {}}');

/** Changes a part of `setup`, and stores the whole. @template {object} Part @param {Part} part @param {Partial<Part>} changes */
export function remember(part, changes) {
  Object.assign(part, changes);
  store('sessionStorage', KEY, JSON.stringify(setup));
}

/** @param {string} world */
export const setupOf = (world) => (setup.worlds[world] ??= {});

/** @param {string | null} record @param {string | number | null} seq */
export const setupOfFork = (record, seq) =>
  setup.fork?.record === record && setup.fork.seq === Number(seq) ? setup.fork : null;

/** @param {string} brain */
export function rememberBrain(brain) {
  if (setup.fork) setup.fork.brain = brain;
  remember(setup, { brain });
}

/**
 * `wanted` if it can still be used, or else a control. The server's own default may be a paid model.
 * @param {string | undefined} wanted
 * @param {BrainOffer[]} brains
 */
export function usableBrain(wanted, brains) {
  const usable = brains.filter(({ unavailable }) => !unavailable);
  return wanted && (usable.find(({ name }) => name === wanted) ?? usable.find(({ kind }) => kind !== 'model'))?.name;
}

/** @param {string | undefined} wanted @param {MapItem[]} maps */
export const usableMap = (wanted, maps) => maps.find(({ name, error }) => name === wanted && !error)?.name;
