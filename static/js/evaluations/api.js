/**
 * The shapes that `/api/evaluations` gives, and the calls that several of its views make.
 *
 * @import { BrainKind } from 'jevsim-protocol'
 */

import { messageOf, request, withQuery } from '../api.js';
import { notify } from '../shell/toasts.js';

/** @typedef {[low: number, high: number]} Interval */
/** @typedef {{seq: number, at_s: number, choice: string, better: string}} Turning */
/** @typedef {{kind: 'gauntlet' | 'suite' | 'hunt' | 'imported', [field: string]: unknown}} Task */
/** @typedef {{task: Task, brains: string[], max_usd: number | null, runs_at_once: number | null}} Order */
/** @typedef {Record<string, {score: number, ci: Interval, passed: number, puzzles: number}>} Abilities */

/**
 * @typedef {object} Evaluation
 * @property {string} id
 * @property {string | null} owner
 * @property {number} created_at_ms
 * @property {string} title
 * @property {Order} order
 * @property {'queued' | 'running' | 'stopped' | 'done'} state
 * @property {string | null} message Why it is stopped.
 * @property {string[]} brains
 * @property {number} runs_done
 * @property {number} runs
 * @property {number} cost_usd
 */

/**
 * @typedef {object} Rank
 * @property {number | null} rank Brains that cannot be told apart share it.
 * @property {string} brain
 * @property {BrainKind} kind
 * @property {number | null} success_rate
 * @property {Interval} success_ci
 * @property {number | null} score_mean
 * @property {number | null} cost_per_run_usd
 * @property {number | null} latency_p50_ms
 * @property {string} sentence
 */

/** @typedef {{kind: BrainKind, runs: number, index?: number, index_ci?: Interval, abilities?: Abilities}} Figures */
/** @typedef {{ranking: Rank[], brains: Record<string, Figures>}} Ranked */
/** @typedef {{run: number, condition: string, map: string, seed: number, turning_point: Turning | null}} FailedRun */
/** @typedef {{brain: string, reason: string, fair: boolean, runs: number, examples: FailedRun[]}} FailureGroup */
/** @typedef {Ranked & {gauntlet?: {version: number, draw: number, is_whole: boolean}, unfinished: number, failures: FailureGroup[]}} Summary */

/** @param {string} id @param {string} [part] */
export const evaluationApi = (id, part = '') => `/api/evaluations/${encodeURIComponent(id)}${part}`;

/** @param {string} id @param {string} [compare] */
export const evaluationPage = (id, compare) => withQuery('/evaluations', { id, compare });

/** @param {Evaluation} evaluation */
export const isActive = ({ state }) => state === 'queued' || state === 'running';

/** Runs `work` from a button, which is busy meanwhile. A failure becomes a toast. @param {() => Promise<unknown>} work */
export const whileBusy = (work) => async (/** @type {Event} */ event) => {
  const button = /** @type {HTMLElement} */ (event.currentTarget);
  if (button.ariaDisabled) return;
  button.ariaDisabled = 'true';
  await work().catch((error) => error.name === 'AbortError' || notify(messageOf(error), 'bad'));
  button.ariaDisabled = null;
};

/**
 * Puts one run, or one find of a hunt, in the library.
 * @param {string} id
 * @param {number} run
 * @param {AbortSignal} signal
 * @returns {Promise<{record: string, world: string}>}
 */
export const keepRecord = async (id, run, signal) =>
  (await request(evaluationApi(id, `/runs/${run}/record`), { method: 'POST', signal })).json();

const POLL_MS = 1000;

/**
 * Calls `load` every second while `isWanted`, until the page is left. A run of failures is reported once.
 * @param {() => Promise<void>} load
 * @param {() => boolean} isWanted
 * @param {AbortSignal} signal
 */
export async function poll(load, isWanted, signal) {
  let hasFailed = false;
  while (!signal.aborted) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    if (signal.aborted || document.hidden || !isWanted()) continue;
    try {
      await load();
      hasFailed = false;
    } catch (error) {
      if (!hasFailed && !signal.aborted) notify(messageOf(error), 'bad');
      hasFailed = true;
    }
  }
}
