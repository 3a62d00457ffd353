/**
 * What kept a drive that arrived from being a success, by the rules in `docs/drive.md`.
 *
 * @import { RunResult } from 'jevsim-protocol'
 */

import { counted, figure } from '../../format.js';

const OFFENCES = {
  collisions: 'collision',
  red_lights: 'red light',
  stop_signs_missed: 'missed stop sign',
  unsafe_lane_changes: 'unsafe lane change',
  yield_failures: 'missed yield',
  close_passes: 'too-close overtake',
  lane_resets: 'lane reset',
};

/** @param {RunResult} result */
export function faults({ outcome, metrics }) {
  if (outcome !== 'arrived') return [];
  const counts = /** @type {Record<string, number>} */ (metrics);
  const found = [
    ...Object.entries(OFFENCES).flatMap(([name, noun]) => (counts[name] > 0 ? [counted(counts[name], noun)] : [])),
    ...(counts.off_road_s >= 1 ? [`${figure(counts.off_road_s)} s off the road`] : []),
    ...(counts.speeding_s >= 2 ? [`${figure(counts.speeding_s)} s of speeding`] : []),
  ];
  return found.length > 0 ? found : ['it arrived after the deadline'];
}
