/**
 * The form that starts an evaluation. Start works only once the estimate of exactly that order is shown.
 *
 * @import { BrainOffer } from 'jevsim-protocol'
 * @import { MapItem, WorldItem } from '../api.js'
 * @import { Order, Task } from './api.js'
 */

import { live } from '/vendor/lit-html/directives/live.js';
import { html, nothing } from '/vendor/lit-html/lit-html.js';
import { getAll, messageOf, postJson } from '../api.js';
import { mayConnect, openConnect } from '../connect/index.js';
import { counted, dollars, words } from '../format.js';
import { navigate } from '../router.js';
import { ASSISTS, BRIEFINGS } from '../shell/choices.js';
import { fileButton } from '../shell/file-button.js';
import { icon } from '../shell/icons.js';
import { facts, picker, segments, valueOf } from '../shell/widgets.js';
import { evaluationPage, whileBusy } from './api.js';
import { brainName } from './parts.js';

/** @typedef {{id: string, title: string, world: string, brains: string[]}} SuiteItem */
/** @typedef {{runs: number, requests: number, cost_usd: number, brains: Record<string, {minutes: number, most_cost_usd: number}>}} Estimate */

const KINDS = /** @type {const} */ (['gauntlet', 'suite', 'hunt']);
const ABOUT = {
  gauntlet: 'The benchmark: six abilities over all three worlds, as an index from 0 to 100. The controls run too.',
  suite: 'The same scenarios for every brain, compared in pairs. A suite brings its own controls.',
  hunt: 'A search for scenarios that one brain fails and the oracle passes, each shrunk to what it needs.',
};
const TYPING_PAUSE_MS = 300;
/** No bundled suite has an empty name. */
const UPLOADED = '';

export class OrderForm {
  /** @type {(typeof KINDS)[number]} */
  #kind = 'gauntlet';
  /** What the boxes and lists hold. An empty box leaves the choice to the server. */
  #fields = {
    draw: '0',
    puzzles: '',
    suite: '',
    seeds: '',
    world: '',
    map: '',
    assist: 'open',
    briefing: 'advice',
    runs: '100',
    maxUsd: '',
    atOnce: '',
  };
  /** @type {{name: string, toml: string} | null} */
  #upload = null;
  /** @type {string[]} */
  #chosen;
  /** @type {{estimate: Estimate, left_usd: number} | null} */
  #quote = null;
  #problem = '';
  /** @type {AbortController | null} */
  #estimating = null;
  #offer;
  #refresh;
  #signal;

  /**
   * @param {{brains: BrainOffer[], suites: SuiteItem[], maps: MapItem[], worlds: WorldItem[]}} offer
   * @param {string[]} wantedBrains
   * @param {() => void} refresh
   * @param {AbortSignal} signal
   */
  constructor(offer, wantedBrains, refresh, signal) {
    this.#offer = offer;
    this.#refresh = refresh;
    this.#signal = signal;
    this.#chosen = wantedBrains.filter((name) =>
      offer.brains.some((brain) => brain.name === name && !brain.unavailable),
    );
    const quick = offer.suites.find(({ id }) => id === `${offer.worlds[0].id}-quick`) ?? offer.suites[0];
    Object.assign(this.#fields, { suite: quick.id, world: offer.worlds[0].id });
  }

  /** @returns {Order} */
  get #order() {
    const { draw, puzzles, suite, seeds, world, map, assist, briefing, runs, maxUsd, atOnce } = this.#fields;
    const number = (/** @type {string} */ text) => (text === '' ? null : Number(text));
    const source = suite === UPLOADED ? { toml: this.#upload?.toml } : { name: suite };
    /** @type {Task} */
    const task = {
      kind: this.#kind,
      ...{
        gauntlet: { draw: Number(draw), puzzles: number(puzzles) },
        suite: { ...source, seeds: number(seeds) },
        hunt: { world, map: map || null, assist, briefing, runs: Number(runs) },
      }[this.#kind],
    };
    return { task, brains: this.#chosen, max_usd: number(maxUsd), runs_at_once: number(atOnce) };
  }

  #changed() {
    this.#forgetEstimate();
    // Drawing a gauntlet is heavy work for the server, so its estimate waits for a click.
    if (this.#kind === 'gauntlet') this.#refresh();
    else this.#estimateSoon();
  }

  #forgetEstimate() {
    this.#estimating?.abort();
    this.#estimating = null;
    this.#quote = null;
    this.#problem = '';
  }

  async #estimateSoon() {
    this.#forgetEstimate();
    this.#estimating = new AbortController();
    const signal = AbortSignal.any([this.#signal, this.#estimating.signal]);
    this.#refresh();
    await new Promise((resolve) => setTimeout(resolve, TYPING_PAUSE_MS));
    try {
      if (this.#kind === 'hunt' && this.#chosen.length === 0) throw new Error('Pick the brain to hunt.');
      this.#quote = await postJson('/api/evaluation-estimate', this.#order, signal);
    } catch (error) {
      if (!signal.aborted) this.#problem = messageOf(error);
    }
    if (signal.aborted) return;
    this.#estimating = null;
    this.#refresh();
  }

  /** @param {Record<string, string>} changes */
  #set(changes) {
    Object.assign(this.#fields, changes);
    this.#changed();
  }

  /** @param {string} name @param {boolean} isChosen */
  #choose(name, isChosen) {
    const rest = this.#kind === 'hunt' ? [] : this.#chosen.filter((other) => other !== name);
    this.#chosen = isChosen ? [...rest, name] : rest;
    this.#changed();
  }

  /** @param {string} label @param {'draw' | 'puzzles' | 'seeds' | 'runs' | 'maxUsd' | 'atOnce'} key @param {string} [ifEmpty] */
  #box(label, key, ifEmpty = '') {
    return html`<label class="field">
      <span>${label}</span>
      <input
        type="number"
        min="0"
        step=${key === 'maxUsd' ? 'any' : 1}
        placeholder=${ifEmpty}
        .value=${this.#fields[key]}
        @input=${(/** @type {Event} */ event) => this.#set({ [key]: valueOf(event) })}
      />
    </label>`;
  }

  #taskFields() {
    const [fields, { suites, worlds, maps }] = [this.#fields, this.#offer];
    if (this.#kind === 'gauntlet')
      return html`${this.#box('Draw', 'draw')}${this.#box('Puzzles of each exercise', 'puzzles', 'All')}`;
    if (this.#kind === 'suite') {
      const options = suites.map(({ id }) => ({ value: id, label: id }));
      if (this.#upload) options.push({ value: UPLOADED, label: this.#upload.name });
      const read = async (/** @type {File[]} */ [file]) => {
        this.#upload = { name: file.name, toml: await file.text() };
        this.#set({ suite: UPLOADED });
      };
      return html`${picker('Suite', options, fields.suite, (suite) => this.#set({ suite }))}
      ${this.#box('Seeds', 'seeds', "The suite's")}${fileButton('Use a file', { accept: '.toml' }, read)}`;
    }
    const worldOptions = worlds.map(({ id }) => ({ value: id, label: words(id) }));
    const mapOptions = maps
      .filter(({ world, error }) => world === fields.world && !error)
      .map(({ name, title }) => ({ value: name, label: title ?? name }));
    return html`${picker('World', worldOptions, fields.world, (world) => this.#set({ world, map: '' }))}
    ${picker('Map', [{ value: '', label: 'The default' }, ...mapOptions], fields.map, (map) => this.#set({ map }))}
    ${picker('Assist', ASSISTS, fields.assist, (assist) => this.#set({ assist }))}
    ${picker('Briefing', BRIEFINGS, fields.briefing, (briefing) => this.#set({ briefing }))}
    ${this.#box('Runs', 'runs')}`;
  }

  #brainBoxes() {
    const shown = this.#offer.brains.filter(({ kind }) => kind === 'model' || this.#kind !== 'gauntlet');
    const box = (/** @type {BrainOffer} */ { name, kind, paid, unavailable }) =>
      html`<label class="choice" title=${unavailable ?? nothing}>
        <input
          type="checkbox"
          .checked=${live(this.#chosen.includes(name))}
          ?disabled=${Boolean(unavailable)}
          @change=${() => this.#choose(name, !this.#chosen.includes(name))}
        />
        ${brainName(name, kind)}
        ${unavailable ? html`<span class="badge">not set up</span>` : paid ? html`<span class="badge warn">paid</span>` : nothing}
      </label>`;
    const connect = () =>
      openConnect(async (name) => {
        this.#offer.brains = await getAll('/api/brains');
        this.#choose(name, true);
      });
    return html`<div class="row" role="group" aria-label="Brains">
      ${shown.map(box)}${mayConnect() ? html`<button @click=${connect}>Connect a model</button>` : nothing}
    </div>`;
  }

  #estimate() {
    if (this.#problem) return html`<p class="note reason">${this.#problem}</p>`;
    if (this.#estimating) return html`<p class="note">Estimating…</p>`;
    if (!this.#quote) return html`<p class="note">See what it would cost before you start. That asks no model.</p>`;
    const { estimate, left_usd } = this.#quote;
    const brains = Object.values(estimate.brains);
    const minutes = Math.ceil(Math.max(...brains.map((brain) => brain.minutes)));
    const mostUsd = brains.reduce((sum, brain) => sum + brain.most_cost_usd, 0);
    const limitUsd = Math.min(left_usd, this.#order.max_usd ?? Infinity);
    const costNote =
      estimate.cost_usd > limitUsd
        ? html`<p class="note reason">It will stop at ${dollars(limitUsd)}, and can be resumed later.</p>`
        : html`<p class="note">
            It costs at most ${dollars(Math.min(mostUsd, limitUsd))}. ${dollars(left_usd)} is left today.
          </p>`;
    return html`${facts([
      ['Runs', estimate.runs.toLocaleString('en-US')],
      ['Requests', estimate.requests.toLocaleString('en-US')],
      ['Likely cost', dollars(estimate.cost_usd)],
      ['Least time', minutes > 0 ? counted(minutes, 'minute') : '–'],
    ])}${mostUsd > 0 ? costNote : html`<p class="note">It costs nothing.</p>`}`;
  }

  render() {
    const setKind = (/** @type {(typeof KINDS)[number]} */ kind) => {
      this.#kind = kind;
      const isModel = (/** @type {string} */ name) =>
        this.#offer.brains.some((brain) => brain.name === name && brain.kind === 'model');
      if (kind === 'hunt') this.#chosen = this.#chosen.slice(0, 1);
      if (kind === 'gauntlet') this.#chosen = this.#chosen.filter(isModel);
      this.#changed();
    };
    const start = whileBusy(async () => {
      const { id } = await postJson('/api/evaluations', this.#order);
      if (!this.#signal.aborted) navigate(evaluationPage(id));
    });
    return html`<div class="order">
      ${segments('Kind of evaluation', KINDS, this.#kind, setKind, words)}
      <p class="note">${ABOUT[this.#kind]}</p>
      ${this.#brainBoxes()}
      <div class="fields">
        ${this.#taskFields()}${this.#box('Spend at most ($)', 'maxUsd', 'The budget')}${this.#box('Runs at once', 'atOnce', '8')}
      </div>
      <div class="estimate">
        <div role="status">${this.#estimate()}</div>
        ${this.#quote || this.#estimating ? nothing : html`<button @click=${() => this.#estimateSoon()}>Estimate</button>`}
        <button class="primary" ?disabled=${!this.#quote} @click=${start}>${icon('play')}Start</button>
      </div>
    </div>`;
  }
}
