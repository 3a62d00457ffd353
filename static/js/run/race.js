/**
 * Head to head: other brains run the tab's scenario, each in a session of its own, and start and pause with it.
 *
 * @import { Decision } from 'jevsim-protocol'
 * @import { OwnRun } from './own.js'
 */

import { request } from '../api.js';
import { LiveRun } from './live.js';

/** It fires `change` whenever a rival does. */
export class Race extends EventTarget {
  /** @type {LiveRun[]} */
  rivals = [];
  #own;
  #hasBegun = false;
  /** The last command that each rival was sent, since its status shows that only later. @type {WeakMap<LiveRun, string>} */
  #lastSent = new WeakMap();

  /** @param {OwnRun} own @param {AbortSignal} signal The race ends with the page. */
  constructor(own, signal) {
    super();
    this.#own = own;
    this.signal = signal;
    own.addEventListener('change', this.#follow, { signal });
    document.addEventListener('visibilitychange', this.#follow, { signal });
    signal.addEventListener('abort', () => this.#end());
  }

  /** Opens a session for each brain, and starts them all. If one is refused, nothing starts. @param {string[]} brains */
  async start(brains) {
    const own = this.#own;
    this.#end();
    const file = await request(`/api/sessions/${encodeURIComponent(own.session)}/scenario.toml`, {
      signal: this.signal,
    });
    const scenario = await file.text();
    const rivals = brains.map(() => new LiveRun(own.world, own.protocol));
    try {
      await Promise.all(rivals.map((rival, index) => rival.connection.open({ scenario, brain: brains[index] })));
      this.signal.throwIfAborted();
    } catch (error) {
      for (const rival of rivals) rival.connection.close();
      throw error;
    }
    for (const rival of rivals) rival.addEventListener('change', () => this.dispatchEvent(new Event('change')));
    this.rivals = rivals;
    own.send({ type: 'start' });
  }

  /** The first decision at which a rival picked another move than the tab's run. @param {LiveRun} rival @returns {[Decision, Decision] | null} */
  parting(rival) {
    const own = this.#own.decisions;
    const index = own.findIndex(
      ({ choice }, index) => index < rival.decisions.length && rival.decisions[index].choice !== choice,
    );
    return index < 0 ? null : [own[index], rival.decisions[index]];
  }

  #end() {
    for (const rival of this.rivals) rival.connection.close();
    [this.rivals, this.#hasBegun] = [[], false];
  }

  #follow = () => {
    const own = this.#own;
    if (this.rivals.length === 0) return;
    if (own.status !== 'idle') this.#hasBegun = true;
    const isOver = this.#hasBegun && own.status === 'idle';
    if (isOver || ['opening', 'lost'].includes(own.connection.status)) return this.#end();
    if (!this.#hasBegun) return;
    // The others may still be on their way when the tab's run has ended by itself.
    const shouldMove = own.isMoving || (own.status === 'ended' && !document.hidden);
    const type = own.result?.outcome === 'stopped' ? 'stop' : shouldMove ? 'start' : 'pause';
    for (const rival of this.rivals) {
      if (rival.status === 'ended' || this.#lastSent.get(rival) === `${type} ${own.speed}`) continue;
      this.#lastSent.set(rival, `${type} ${own.speed}`);
      if (rival.speed !== own.speed) rival.connection.send({ type: 'set_speed', speed: own.speed });
      rival.connection.send({ type });
    }
  };
}
