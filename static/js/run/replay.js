/**
 * A record being played. The server has already simulated it, so seeking is a look-up.
 *
 * @import { Playback } from 'jevsim-protocol'
 * @import { Protocol } from '../schema.js'
 */

import { getJson, recordUrl } from '../api.js';
import { Run, countUpTo, trackOf } from './run.js';

/** @param {string} id @param {Protocol} protocol @param {AbortSignal} signal @returns {Promise<Playback>} */
export async function loadPlayback(id, protocol, signal) {
  const playback = await getJson(recordUrl(id, '/playback'), signal);
  // Checking every number of a long drive would take seconds, and the lists are written from one type each.
  const sample = Object.entries(playback).map(([key, value]) => [
    key,
    Array.isArray(value) ? value.slice(0, 3) : value,
  ]);
  protocol.checked('playback', Object.fromEntries(sample));
  if (playback.frames.length === 0) throw new Error('This record has no frames to show. It can still be exported.');
  return playback;
}

/** @template {{tick: number}} Item @param {Item[]} items @param {number} tick @returns {Item | undefined} */
const latestBy = (items, tick) => items[Math.max(countUpTo(items, tick) - 1, 0)];

export class ReplayRun extends Run {
  playing = false;
  /** While stepping, how many decisions have been settled: several can share one tick. @type {number | null} */
  #steppedTo = null;

  /** @param {Playback} playback @param {Protocol} protocol @param {Playback | null} other A run to compare with. */
  constructor(playback, protocol, other) {
    const { header } = playback;
    super(header.world, protocol);
    this.playback = playback;
    this.other = other;
    this.recordId = playback.id;
    this.map = header.map;
    this.mapTitle = playback.map_title;
    this.sceneryUrl = playback.scenery_url;
    this.seed = header.setup.seed;
    this.assist = header.setup.assist;
    this.briefing = header.setup.briefing ?? 'advice';
    this.stepsPerSecond = header.steps_per_second;
    this.parent = header.parent ?? null;
    this.frames = playback.frames;
    this.track = trackOf(playback.frames);
    const ends = [playback, other].map((run) => (run ? lastTickOf(run) / run.header.steps_per_second : 0));
    this.lastTick = Math.round(Math.max(...ends) * this.stepsPerSecond);
    this.seek(0);
  }

  /** @param {boolean} playing */
  play(playing) {
    this.playing = playing;
    if (playing && this.playhead >= this.lastTick) this.seek(0);
    else this.#settle();
  }

  /** @param {number} speed */
  setSpeed(speed) {
    this.speed = speed;
    this.changed();
  }

  /** @param {number} tick */
  seek(tick) {
    this.#steppedTo = null;
    this.playhead = Math.min(Math.max(tick, 0), this.lastTick);
    this.#settle();
  }

  /** Pauses just as the decision at `index` is settled. @param {number} index */
  showDecision(index) {
    const decision = this.playback.decisions[index];
    if (!decision) return;
    this.playing = false;
    this.#steppedTo = index + 1;
    this.playhead = decision.tick;
    this.#settle();
  }

  /** @param {1 | -1} direction */
  step(direction) {
    const latest = this.decisions.length - 1;
    const isPastIt = this.playhead > (this.decision?.tick ?? 0);
    this.showDecision(direction < 0 && isPastIt ? latest : latest + direction);
  }

  /** @param {boolean} watching */
  watchDebugView(watching) {
    this.watchingDebugView = watching;
    this.#settle();
  }

  /** @param {number} elapsedS */
  advance(elapsedS) {
    if (!this.playing) return false;
    this.#steppedTo = null;
    this.playhead = Math.min(this.playhead + elapsedS * this.stepsPerSecond * this.speed, this.lastTick);
    this.playing = this.playhead < this.lastTick;
    // The panels follow ten times a second, as they do live.
    if (!this.playing || this.playhead - this.tick >= (this.stepsPerSecond * this.speed) / 10) this.#settle();
    return true;
  }

  #settle() {
    const { playback } = this;
    const tick = (this.tick = Math.floor(this.playhead));
    const ended = tick >= lastTickOf(playback);
    this.state = latestBy(this.frames, tick)?.state;
    this.layout = latestBy(playback.layouts, tick)?.layout;
    const next = this.frames[countUpTo(this.frames, tick)]?.state ?? this.state;
    this.readable = this.fits('frame', this.state) && this.fits('frame', next) && this.fits('layout', this.layout);
    this.debugView = this.watchingDebugView ? (latestBy(playback.debug_views, tick)?.state ?? null) : null;
    this.decisions = playback.decisions.slice(0, this.#steppedTo ?? countUpTo(playback.decisions, tick));
    this.events = playback.events.slice(0, countUpTo(playback.events, tick));
    this.brain = this.decision?.brain ?? playback.header.setup.brain.name;
    this.instructionsVersion = this.decision?.instructions_version ?? 0;
    this.instructionHistory = playback.instructions;
    this.instructions = playback.instructions[this.instructionsVersion] ?? '';
    this.status = ended ? 'ended' : this.playing ? 'running' : 'paused';
    this.result = ended ? playback.result : null;
    this.changed();
  }
}

/** @param {Playback} playback */
function lastTickOf({ frames, decisions, events }) {
  return Math.max(...[frames, decisions, events].map((items) => items.at(-1)?.tick ?? 0));
}
