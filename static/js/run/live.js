/**
 * A live run, as its session's messages describe it. This is all that a watcher has; `OwnRun` adds the steering.
 *
 * @import { BrainOffer, Budget, Controls, Decision, Frame, ServerMessage } from 'jevsim-protocol'
 * @import { Protocol } from '../schema.js'
 * @import { Point } from '../worlds/contract.js'
 */

import { Connection } from './connection.js';
import { Run } from './run.js';

const FRAMES_KEPT = 16;
const LOG_LINES_KEPT = 500;
/** The picture runs this far behind the newest frame, so that a late one does not make it stutter. */
const PICTURE_DELAY_S = 0.15;
/** After `hello` these come by the thousand, and drawing the panels for each would take minutes. */
const HISTORY_TYPES = ['decision', 'event', 'log', 'trail'];
const HISTORY_SHOWN_EVERY_MS = 100;

/** @typedef {{level: string, message: string, at_ms: number}} LogLine */
/** @typedef {Extract<ServerMessage, {type: 'hello'}>} Hello */

export class LiveRun extends Run {
  session = '';
  /** @type {BrainOffer[]} */
  brains = [];
  /** @type {Budget | null} */
  budget = null;
  /** @type {string[]} */
  notices = [];
  /** The bounds that the session's scenario sets on a success. @type {string[]} */
  expect = [];
  /** @type {LogLine[]} */
  log = [];
  maxInstructionChars = 0;
  saved = true;
  /** Why the world stands still although the run goes on. @type {NonNullable<Frame['waiting']> | null} */
  waiting = null;
  /** When the open question was asked, by `Date.now`. */
  askedAtMs = 0;
  /** It waits for its frame, so that the layout and the state are never of different runs. @type {Hello | null} */
  #hello = null;
  #historyTimer = 0;

  /** @param {string} world @param {Protocol} protocol */
  constructor(world, protocol) {
    super(world, protocol);
    this.connection = new Connection(world, protocol, (message) => {
      this.take(message);
      // A heartbeat changes nothing but how long an answer has taken, and a page that stands still must not be redrawn.
      if (message.type === 'heartbeat' && !this.isMoving) return;
      if (!HISTORY_TYPES.includes(message.type)) this.changed();
      else this.#historyTimer ||= setTimeout(() => this.changed(), HISTORY_SHOWN_EVERY_MS);
    });
    this.connection.addEventListener('change', () => this.changed());
  }

  get isMoving() {
    return this.status === 'running' || this.status === 'deciding';
  }

  changed() {
    clearTimeout(this.#historyTimer);
    this.#historyTimer = 0;
    super.changed();
  }

  /** @param {number} elapsedS */
  advance(elapsedS) {
    if (this.playhead === this.tick) return false;
    const stepsPerS = this.stepsPerSecond * this.speed;
    const behindS = (this.tick - this.playhead) / stepsPerS;
    const pace = this.status === 'running' ? Math.max(behindS / PICTURE_DELAY_S, 0.5) : 1.5;
    const steady = 1 + (pace - 1) * 0.5;
    this.playhead = Math.min(Math.max(this.playhead + elapsedS * stepsPerS * steady, this.frames[0].tick), this.tick);
    return true;
  }

  /** @protected @param {ServerMessage} message */
  take(message) {
    switch (message.type) {
      case 'hello':
        this.#hello = message;
        break;
      case 'frame':
        this.#takeFrame(message);
        break;
      case 'layout':
        this.layout = this.protocol.checked(`${this.world}_layout`, message.layout);
        break;
      case 'question':
        this.question = message;
        this.askedAtMs = Date.now();
        break;
      case 'decision':
        this.#takeDecision(message);
        break;
      case 'event':
        this.events.push(message);
        break;
      case 'trail':
        this.#takeTrail(message.poses);
        break;
      case 'controls':
        this.#takeControls(message);
        break;
      case 'budget':
        this.budget = message;
        break;
      case 'reset':
        this.#forgetRun();
        break;
      case 'log':
        this.log = [...this.log.slice(1 - LOG_LINES_KEPT), message];
        break;
      case 'ended':
        Object.assign(this, { result: message.result, recordId: message.record, saved: message.saved, question: null });
        break;
    }
  }

  #forgetRun() {
    Object.assign(this, { decisions: [], events: [], track: [], question: null, result: null, recordId: null });
    this.parent = null;
  }

  /** All of the run's history follows a `hello`, so nothing from before it is kept. @param {Hello} hello */
  #takeHello(hello) {
    if (this.connection.status === 'opening') this.notices = hello.notices;
    this.#forgetRun();
    this.log = [];
    this.frames = [];
    this.instructionHistory = [];
    this.session = hello.session;
    this.world = hello.world;
    this.map = hello.map;
    this.mapTitle = hello.map_title;
    this.sceneryUrl = hello.scenery_url;
    this.seed = hello.seed;
    this.assist = hello.assist;
    this.briefing = hello.briefing;
    this.expect = hello.expect;
    this.stepsPerSecond = hello.steps_per_second;
    this.brains = hello.brains;
    this.maxInstructionChars = hello.max_instruction_chars;
    this.budget = hello.budget;
    this.layout = this.protocol.checked(`${this.world}_layout`, hello.layout);
    this.parent = hello.parent ?? null;
    this.#takeControls(hello);
  }

  /** @param {Controls} controls */
  #takeControls({ brain, speed, instructions, instructions_version }) {
    Object.assign(this, { brain, speed, instructions, instructionsVersion: instructions_version });
    this.instructionHistory[instructions_version] = instructions;
  }

  /** @param {Frame} frame */
  #takeFrame(frame) {
    if (this.#hello) this.#takeHello(this.#hello);
    this.#hello = null;
    const { tick, status } = frame;
    const state = /** @type {any} */ (this.protocol.checked(`${this.world}_frame`, frame.state));
    if (tick < this.tick || this.frames.length === 0) this.playhead = tick;
    this.frames = [...this.frames.filter((kept) => kept.tick < tick).slice(-FRAMES_KEPT), { tick, state }];
    if (status === 'idle') this.track = [];
    this.track.push({ tick, position: state.position });
    Object.assign(this, { tick, status, state, pause: frame.pause ?? null, waiting: frame.waiting ?? null });
  }

  /** A fork that resumes is sent the decisions that it already has from its parent's record. @param {Decision} decision */
  #takeDecision(decision) {
    if (decision.seq <= (this.decision?.seq ?? 0))
      this.decisions = this.decisions.filter(({ seq }) => seq < decision.seq);
    this.decisions.push(decision);
    if (this.question && this.question.seq <= decision.seq) this.question = null;
  }

  /** @param {[tick: number, x: number, y: number, z: number, heading: number][]} poses */
  #takeTrail(poses) {
    const earlier = poses.map(([tick, x, y, z]) => ({ tick, position: /** @type {Point} */ ([x, y, z]) }));
    this.track = [...earlier, ...this.track].sort((first, second) => first.tick - second.tick);
  }
}
