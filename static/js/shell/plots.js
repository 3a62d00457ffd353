/**
 * Plots of one or two records over simulated time.
 *
 * @import { Playback } from 'jevsim-protocol'
 */

import uPlot from '/vendor/uplot.js';
import { measureName } from '../format.js';
import { COLORS } from '../scene/paths.js';

const HEIGHT_PX = 120;
const AXIS = { stroke: '#9aa8bb', font: '11px Inter', grid: { stroke: '#ffffff12', width: 1 }, ticks: { show: false } };

/** Each figure's values by second, under the figure's name. @param {Playback} record */
function seriesOf({ seconds, decisions, header, result }) {
  /** @type {Map<string, Map<number, number>>} */
  const series = new Map();
  /** @param {number} tick @param {Record<string, unknown>} figures */
  const add = (tick, figures) => {
    for (const [name, value] of Object.entries(figures)) {
      if (typeof value !== 'number') continue;
      series.set(name, (series.get(name) ?? new Map()).set(tick / header.steps_per_second, value));
    }
  };
  const end = { ...result, tick: Math.round(result.sim_seconds * header.steps_per_second), tally: result };
  for (const { tick, score, metrics, tally } of [...seconds, end]) {
    add(tick, { score, .../** @type {object} */ (metrics), decisions: tally.decisions, cost_usd: tally.cost_usd });
  }
  for (const { tick, confidence, latency_ms } of decisions) add(tick, { confidence, latency_ms });
  return series;
}

export class Plots {
  element = Object.assign(document.createElement('div'), { className: 'plots' });
  /** @type {uPlot[] | undefined} */
  #plots;

  /** The plots are made when they are first shown. @param {Playback[]} records @param {AbortSignal} signal */
  constructor(records, signal) {
    const resizing = new ResizeObserver(() => {
      const width = this.element.clientWidth;
      if (width === 0) return;
      this.#plots ??= this.#make(records, width);
      for (const plot of this.#plots) plot.setSize({ width, height: HEIGHT_PX });
    });
    resizing.observe(this.element);
    signal.addEventListener('abort', () => {
      resizing.disconnect();
      this.#plots?.forEach((plot) => plot.destroy());
    });
  }

  /** @param {Playback[]} records @param {number} width */
  #make(records, width) {
    const all = records.map(seriesOf);
    const names = [...new Set(all.flatMap((series) => [...series.keys()]))];
    const isFlatZero = (/** @type {string} */ name) =>
      all.every((series) => ![...(series.get(name)?.values() ?? [])].some(Boolean));
    const lines = records.map((_, side) => ({
      label: records.length > 1 ? 'AB'[side] : 'Value',
      stroke: [COLORS.trail, COLORS.other][side],
      dash: side ? [6, 4] : undefined,
      width: 2,
      spanGaps: true,
      points: { show: false },
    }));
    return names
      .filter((name) => name === 'score' || !isFlatZero(name))
      .map((name) => {
        const tables = all.map((series) => series.get(name) ?? new Map());
        const options = {
          title: measureName(name),
          width,
          height: HEIGHT_PX,
          scales: { x: { time: false } },
          cursor: { y: false, sync: { key: 'run' } },
          axes: [
            { ...AXIS, size: 22 },
            { ...AXIS, size: 56, values: (/** @type {uPlot} */ _, /** @type {number[]} */ ticks) => ticks.map(String) },
          ],
          series: [{ label: 'Seconds' }, ...lines],
        };
        return new uPlot(
          options,
          uPlot.join(tables.map((table) => [[...table.keys()], [...table.values()]])),
          this.element,
        );
      });
  }
}
