/**
 * A live session: the socket, and the run that its messages describe.
 *
 * @import { BrainOffer, Budget, Controls, Frame, Playback, ServerMessage } from 'jevsim-protocol'
 * @import { Protocol } from '../schema.js'
 */

import { ApiError, messageOf, request, withQuery, withShareKey } from '../api.js';
import { notify } from '../shell/toasts.js';
import { Run, trackOf } from './run.js';

const FRAMES_KEPT = 16;
const LOG_LINES_KEPT = 500;
/** The picture runs this far behind the newest frame, so that a late one does not make it stutter. */
const PICTURE_DELAY_S = 0.15;
const RECONNECT_EVERY_MS = 1000;
/** A network that fails often closes nothing. A running session that is silent this long has been cut off. */
const MAX_SILENCE_MS = 8000;
const DEBUG_VIEW_EVERY_MS = 500;
/** Errors that a banner or the decision panel reports. */
const SHOWN_ELSEWHERE = [
  'model_failed',
  'out_of_budget',
  'silent',
  'shutting_down',
  'closed',
  'idle',
  'access_lost',
  'internal',
];

/** @typedef {{level: string, message: string, at_ms: number}} LogLine */

export class LiveRun extends Run {
  /** False for a watcher, to whom the run is as read-only as a record. */
  live = true;
  session = '';
  /** @type {'connecting' | 'open' | 'resuming' | 'lost'} */
  connection = 'connecting';
  /** Why the connection is lost. */
  problem = '';
  /** @type {BrainOffer[]} */
  brains = [];
  /** @type {Budget | null} */
  budget = null;
  /** @type {string[]} */
  notices = [];
  /** @type {LogLine[]} */
  log = [];
  maxInstructionChars = 0;
  saved = true;
  /** @type {WebSocket | null} */
  #socket = null;
  /** By type, with the latest value of each field. @type {Map<string, {type: string}>} */
  #sentWhileIdle = new Map();
  #secret = '';
  #lastError = '';
  #graceMs = 0;
  #droppedAtMs = 0;
  #timer = 0;
  #debugViewAskedAtMs = 0;
  /** @type {Playback | null} */
  #forkedFrom = null;

  /**
   * Resolves once there is a frame to show.
   * @param {string} world
   * @param {Protocol} protocol
   * @param {Record<string, string | null>} query
   * @param {Playback | null} forkedFrom
   */
  static async open(world, protocol, query, forkedFrom) {
    const run = new LiveRun(world, protocol);
    run.#forkedFrom = forkedFrom;
    run.live = !query.watch;
    run.#connect(query);
    while (run.connection === 'connecting') {
      await new Promise((resolve) => run.addEventListener('change', resolve, { once: true }));
    }
    if (run.connection === 'lost') throw new Error(run.problem);
    return run;
  }

  get takesCommands() {
    return this.live && this.connection === 'open' && this.status !== 'ended';
  }

  get isMoving() {
    return this.status === 'running' || this.status === 'deciding';
  }

  /** @param {{type: string, [field: string]: unknown}} message */
  send(message) {
    const { type } = message;
    if (this.status === 'idle') this.#sentWhileIdle.set(type, { ...this.#sentWhileIdle.get(type), ...message });
    if (this.live && this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify(message));
  }

  /** Takes over what the user wrote and set up in the session before. @param {LiveRun} last @param {string[]} types */
  carryOver(last, types) {
    if (last.instructions !== this.instructions) this.send({ type: 'set_instructions', text: last.instructions });
    last.#sentWhileIdle.forEach((message, type) => types.includes(type) && this.send(message));
  }

  pauseIfMoving() {
    if (this.isMoving) this.send({ type: 'pause' });
  }

  close() {
    clearTimeout(this.#timer);
    const socket = this.#socket;
    this.#socket = null;
    socket?.close(1000);
  }

  /** @param {boolean} watching */
  watchDebugView(watching) {
    super.watchDebugView(watching);
    if (watching) this.send({ type: 'get_debug_view' });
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

  /** @param {Record<string, string | null>} query */
  #connect(query) {
    const path = withShareKey(withQuery(`/ws/${this.world}`, query));
    const socket = (this.#socket = new WebSocket(location.origin.replace(/^http/, 'ws') + path));
    let opened = false;
    this.#watchSilence();
    socket.onopen = () => (opened = true);
    socket.onmessage = ({ data }) => {
      if (socket !== this.#socket) return;
      try {
        this.#take(this.protocol.checked('server_message', JSON.parse(data)));
        this.#watchSilence();
        this.changed();
      } catch (error) {
        this.#lose(messageOf(error));
      }
    };
    socket.onclose = async ({ reason }) => {
      // A browser hides why a socket was refused, so a plain request asks.
      const refusal = opened ? null : await request(path).catch((error) => error);
      if (socket !== this.#socket) return;
      const isFinal =
        refusal instanceof ApiError && !['unreachable', 'upgrade_required', 'http'].includes(refusal.code);
      if (isFinal) this.#lose(refusal.message);
      // The server closes with the code of its last error. Only a page that fell silent is welcome back.
      else if (reason && reason !== 'silent') this.#lose(this.#lastError || reason);
      else if (this.connection !== 'connecting') this.#resume();
      else if (refusal?.code === 'unreachable') this.#lose(refusal.message);
      else this.#lose('The WebSocket did not open. If there is a proxy in front of jevsim, let it pass WebSockets.');
    };
  }

  #watchSilence() {
    clearTimeout(this.#timer);
    const expectsWord = this.status === 'running' || this.connection === 'resuming';
    if (expectsWord) this.#timer = setTimeout(() => this.#resume(), MAX_SILENCE_MS);
  }

  #resume() {
    clearTimeout(this.#timer);
    // The old socket is left for the server to close: a goodbye from this side would end the session.
    this.#socket = null;
    const justDropped = this.connection === 'open';
    if (justDropped) this.#droppedAtMs = Date.now();
    if (Date.now() - this.#droppedAtMs > this.#graceMs) {
      this.#lose('The server could not be reached in time to resume. A run that had started is in Records.');
      return;
    }
    this.connection = 'resuming';
    this.changed();
    const query = { [this.live ? 'resume' : 'watch']: this.live ? this.#secret : this.session };
    this.#timer = setTimeout(() => this.#connect(query), justDropped ? 0 : RECONNECT_EVERY_MS);
  }

  /** @param {string} problem */
  #lose(problem) {
    this.close();
    this.connection = 'lost';
    this.problem = problem;
    this.changed();
  }

  /** @param {ServerMessage} message */
  #take(message) {
    switch (message.type) {
      case 'hello':
        this.#secret = message.resume;
        this.#graceMs = message.resume_grace_s * 1000;
        this.session = message.session;
        this.map = message.map;
        this.mapTitle = message.map_title;
        this.sceneryUrl = message.scenery_url;
        this.seed = message.seed;
        this.assist = message.assist;
        this.stepsPerSecond = message.steps_per_second;
        this.brains = message.brains;
        this.maxInstructionChars = message.max_instruction_chars;
        this.budget = message.budget;
        this.layout = this.protocol.checked(`${this.world}_layout`, message.layout);
        this.parent = message.parent ?? null;
        this.question = null;
        if (this.connection === 'connecting') this.notices = message.notices;
        this.#takeControls(message);
        break;
      case 'frame':
        this.#takeFrame(message);
        break;
      case 'layout':
        this.layout = this.protocol.checked(`${this.world}_layout`, message.layout);
        break;
      case 'question':
        this.question = message;
        break;
      case 'decision':
        this.decisions.push(message);
        if (this.question && this.question.seq <= message.seq) this.question = null;
        break;
      case 'event':
        this.events.push(message);
        break;
      case 'controls':
        this.#takeControls(message);
        break;
      case 'budget':
        this.budget = message;
        break;
      case 'reset':
        Object.assign(this, { decisions: [], events: [], track: [], question: null, result: null, recordId: null });
        this.parent = null;
        break;
      case 'log':
        this.log = [...this.log.slice(1 - LOG_LINES_KEPT), { ...message, at_ms: Date.now() }];
        break;
      case 'debug_view':
        if (this.watchingDebugView) this.debugView = message.view;
        break;
      case 'ended':
        Object.assign(this, { result: message.result, recordId: message.record, saved: message.saved, question: null });
        break;
      case 'error':
        this.#lastError = message.message;
        if (!SHOWN_ELSEWHERE.includes(message.code)) notify(message.message, 'bad');
        break;
    }
  }

  /** @param {Controls} controls */
  #takeControls({ brain, speed, instructions, instructions_version }) {
    Object.assign(this, { brain, speed, instructions, instructionsVersion: instructions_version });
    this.instructionHistory[instructions_version] = instructions;
  }

  /** @param {Frame} frame */
  #takeFrame(frame) {
    const { tick, status } = frame;
    const state = /** @type {any} */ (this.protocol.checked(`${this.world}_frame`, frame.state));
    if (this.#forkedFrom) this.#inherit(this.#forkedFrom, tick);
    if (tick < this.tick || this.frames.length === 0) this.playhead = tick;
    this.frames = [...this.frames.filter((kept) => kept.tick < tick).slice(-FRAMES_KEPT), { tick, state }];
    if (status === 'idle') this.track = [];
    this.track.push({ tick, position: state.position });
    Object.assign(this, { tick, status, state, pause: frame.pause ?? null, connection: 'open' });
    if (this.watchingDebugView && (!this.isMoving || Date.now() - this.#debugViewAskedAtMs > DEBUG_VIEW_EVERY_MS)) {
      this.#debugViewAskedAtMs = Date.now();
      this.send({ type: 'get_debug_view' });
    }
  }

  /** A fork begins with its parent's past, and with the question that the parent answered next. @param {Playback} parent @param {number} tick */
  #inherit(parent, tick) {
    const seq = this.parent?.seq ?? 0;
    const open = parent.decisions.find((decision) => decision.seq === seq);
    this.decisions = parent.decisions.filter((decision) => decision.seq < seq);
    this.events = [...parent.events.filter((event) => event.tick < tick), ...this.events];
    this.track = trackOf(parent.frames.filter((frame) => frame.tick < tick));
    this.question = open ? { seq, brain: this.brain, candidates: open.candidates } : null;
    this.#forkedFrom = null;
  }
}
