/**
 * The figures of a drive as people read them.
 *
 * @import { DriveRun } from './index.js'
 */

/** @param {number} mps */
export const kmh = (mps) => Math.round(mps * 3.6);

/** @param {number} metres */
export function range(metres) {
  const shown = Math.max(Math.round(metres), 0);
  return shown < 1000 ? { value: String(shown), unit: 'm' } : { value: (shown / 1000).toFixed(2), unit: 'km' };
}

/** @param {number} metres */
export const rangeText = (metres) => Object.values(range(metres)).join(' ');

/** Writes a time as `2:05`. @param {number} seconds */
export function minutes(seconds) {
  const whole = Math.max(Math.round(seconds), 0);
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, '0')}`;
}

/**
 * What asking a model has taken in this run. A request that was never sent has no latency. One that timed out counts
 * for as long as it was waited for, and any other failure is left out, since a quick error is not a quick answer.
 * @param {DriveRun} run
 */
export function usageOf({ ownDecisions: decisions }) {
  const sent = decisions.filter(({ requests }) => requests);
  const timed = sent.filter(({ failure, status }) => failure === 'timeout' || (!failure && status !== 'stale'));
  const latencies = timed.flatMap(({ latency_ms }) => latency_ms ?? []).sort((a, b) => a - b);
  const percentileMs = (/** @type {number} */ share) => latencies[Math.ceil(share * latencies.length) - 1];
  const sum = (/** @type {'input_tokens' | 'cost_usd'} */ field) =>
    decisions.reduce((total, decision) => total + (decision[field] ?? 0), 0);
  return {
    asked: sent.length,
    failed: sent.filter(({ failure }) => failure).length,
    latency: latencies.length
      ? { value: `${percentileMs(0.5)} / ${percentileMs(0.9)}`, unit: 'ms' }
      : { value: 'No answer' },
    tokens: sum('input_tokens'),
    costUsd: sum('cost_usd'),
  };
}

/** What the referee has counted. Those about people are listed once they are not zero. @param {DriveRun} run @returns {{label: string, value: string, tone: string}[]} */
export function countersOf({ state: { counters }, decisions }) {
  /** @param {string} label @param {number} amount @param {string} tone */
  const counter = (label, amount, tone, value = String(amount)) => ({ label, value, tone: amount > 0 ? tone : '' });
  const timer = (/** @type {string} */ label, /** @type {number} */ seconds) =>
    counter(label, seconds, 'warn', seconds > 0 ? `${seconds.toFixed(1)} s` : '0');
  const blame = counters.collisions > 0 ? ` (${counters.collisions_at_fault} at fault)` : '';
  const aboutPeople = [
    counter('Pedestrians hit', counters.pedestrians_hit, 'bad'),
    counter('Cyclists hit', counters.cyclists_hit, 'bad'),
    counter('Failed to yield', counters.yield_failures, 'bad'),
    counter('Close passes', counters.close_passes, 'bad'),
    counter('Let people cross', counters.pedestrian_yields, 'good'),
  ];
  return [
    counter('Collisions', counters.collisions, 'bad', counters.collisions + blame),
    counter('Red lights', counters.red_lights, 'bad'),
    counter('Missed stops', counters.stop_signs_missed, 'bad'),
    counter('Unsafe merges', counters.unsafe_lane_changes, 'bad'),
    timer('Speeding', counters.speeding_s),
    timer('Off road', counters.off_road_s),
    counter('Safety brakes', counters.safety_brakes, 'warn'),
    counter('Lane resets', counters.lane_resets, 'warn'),
    counter('Fallbacks', decisions.filter(({ source }) => source === 'fallback').length, 'warn'),
    ...aboutPeople.filter(({ tone }) => tone),
  ];
}
