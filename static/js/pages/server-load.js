/**
 * The operator's view of the whole server: the last hour of spend and load, and what each account has taken.
 *
 * @import { Account } from '../visitor.js'
 */

import { html, nothing } from '/vendor/lit-html/lit-html.js';
import uPlot from '/vendor/uplot.js';
import { getJson } from '../api.js';
import { dollars, figure, percent, timeOfDay } from '../format.js';

const HEIGHT_PX = 56;
const SHORTEST_SPAN_MS = 60_000;

/** @typedef {{at_ms: number, today_usd: number, sessions: number, lateness_ms: number, cpu_cores: number}} Sample */

/** @type {{key: keyof Sample, title: string, show: (value: number) => string, least: number}[]} */
const PLOTS = [
  { key: 'today_usd', title: 'Spent today', show: dollars, least: 0.001 },
  { key: 'sessions', title: 'Sessions', show: figure, least: 4 },
  { key: 'lateness_ms', title: 'Lateness', show: (ms) => `${figure(ms)} ms`, least: 10 },
  { key: 'cpu_cores', title: 'CPU, of one core', show: percent, least: 0.2 },
];

/** @param {Account} account */
const accountRow = ({ name, today_usd, daily_usd, sessions, max_sessions }) =>
  html`<tr>
    <th scope="row">${name}</th>
    <td class="number">${sessions}${max_sessions === null ? nothing : ` of ${max_sessions}`}</td>
    <td class="number">${dollars(today_usd)}${daily_usd === null ? nothing : ` of ${dollars(daily_usd)}`}</td>
  </tr>`;

export class ServerLoad {
  /** @type {{overloaded: boolean, daily_usd: number, max_sessions: number, accounts: Account[], samples: Sample[]}} */
  #load = { overloaded: false, daily_usd: 0, max_sessions: 0, accounts: [], samples: [] };
  /** The sample under the pointer. @type {number | null} */
  #pointedAt = null;
  #signal;
  #plots;

  /** @param {() => void} refresh @param {AbortSignal} signal */
  constructor(refresh, signal) {
    this.#signal = signal;
    this.#plots = PLOTS.map(({ least }) => this.#plot(least, refresh));
  }

  /** @param {number} least The smallest top of its scale. @param {() => void} refresh */
  #plot(least, refresh) {
    const element = Object.assign(document.createElement('div'), { className: 'spark' });
    /** @param {uPlot} pointed */
    const point = ({ cursor }) => {
      if (this.#pointedAt === (cursor.idx ?? null)) return;
      this.#pointedAt = cursor.idx ?? null;
      queueMicrotask(refresh);
    };
    /** @type {uPlot.Options} */
    const options = {
      width: 100,
      height: HEIGHT_PX,
      legend: { show: false },
      axes: [{ show: false }, { show: false }],
      cursor: { y: false, drag: { x: false }, sync: { key: 'load' } },
      scales: {
        x: { time: false, range: (_, first, last) => [Math.min(first, last - SHORTEST_SPAN_MS), last] },
        y: { range: (_, __, most) => [0, Math.max(most, least) * 1.1] },
      },
      series: [{}, { stroke: '#5ee0ff', fill: '#5ee0ff1c', width: 2, points: { show: false } }],
      hooks: { setCursor: [point] },
    };
    const plot = new uPlot(options, [[], []], element);
    const resizing = new ResizeObserver(() => plot.setSize({ width: element.clientWidth, height: HEIGHT_PX }));
    resizing.observe(element);
    this.#signal.addEventListener('abort', () => {
      resizing.disconnect();
      plot.destroy();
    });
    return { element, plot };
  }

  get isOverloaded() {
    return this.#load.overloaded;
  }

  async update() {
    const { samples } = (this.#load = await getJson('/api/load', this.#signal));
    const column = (/** @type {keyof Sample} */ key) => samples.map((/** @type {Sample} */ sample) => sample[key]);
    this.#plots.forEach(({ plot }, index) => plot.setData([column('at_ms'), column(PLOTS[index].key)]));
  }

  plots() {
    const { samples, daily_usd, max_sessions } = this.#load;
    const sample = samples.at(this.#pointedAt ?? -1);
    /** @type {Partial<Record<keyof Sample, string>>} */
    const limits = { today_usd: dollars(daily_usd), sessions: figure(max_sessions) };
    const when =
      sample && (this.#pointedAt === null ? `since ${timeOfDay(samples[0].at_ms)}` : timeOfDay(sample.at_ms));
    return html`<section class="load" aria-label="Spend and load">
      ${PLOTS.map(
        ({ key, title, show }, index) =>
          html`<figure class="sheet">
            <figcaption>
              <small>${title}<span class="roomy"> ${when ? `· ${when}` : nothing}</span></small>
              <b>${sample ? show(sample[key]) : '–'}</b>
              ${limits[key] ? html`<span class="note">of ${limits[key]}</span>` : nothing}
            </figcaption>
            ${this.#plots[index].element}
          </figure>`,
      )}
    </section>`;
  }

  get hasAccounts() {
    return this.#load.accounts.length > 0;
  }

  accounts() {
    return html`<table class="list">
      <thead>
        <tr>
          <th>Account</th>
          <th class="number">Sessions</th>
          <th class="number">Spent today</th>
        </tr>
      </thead>
      <tbody>
        ${this.#load.accounts.toSorted((a, b) => b.today_usd - a.today_usd).map(accountRow)}
      </tbody>
    </table>`;
  }
}
