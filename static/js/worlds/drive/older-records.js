/**
 * Fills in what a record from before there were people and parked cars lacks, so that its traffic is still shown.
 *
 * @import { Playback } from 'jevsim-protocol'
 */

const FRAME = { people: [], cyclists: [], hazard: null };
const COUNTERS = { pedestrians_hit: 0, cyclists_hit: 0, yield_failures: 0, close_passes: 0, pedestrian_yields: 0 };
const SITUATION = { people: [] };
const LAYOUT = { pedestrians: 0, cyclists: 0, parked_percent: 0 };

/** @param {Playback} playback @returns {Playback} */
export function upgrade(playback) {
  // A verified record's frames were made just now.
  if (playback.verified) return playback;
  const frameOf = (/** @type {any} */ state) => ({ ...FRAME, ...state, counters: { ...COUNTERS, ...state?.counters } });
  const layoutOf = (/** @type {any} */ layout) => ({ ...LAYOUT, ...layout });
  const situationOf = (/** @type {any} */ situation) => situation && { ...SITUATION, ...situation };
  return {
    ...playback,
    decisions: playback.decisions.map((decision) => ({ ...decision, situation: situationOf(decision.situation) })),
    frames: playback.frames.map((timed) => ({ ...timed, state: frameOf(timed.state) })),
    layouts: playback.layouts.map((timed) => ({ ...timed, layout: layoutOf(timed.layout) })),
  };
}
