/**
 * A run as the page shows it. A live session and a replay both fill one in, so the shell and the scenes serve both.
 *
 * @import { Assist, Briefing, Candidate, Decision, Event as RunEvent, Parent, Pause, RunResult, Status } from 'jevsim-protocol'
 * @import { Protocol } from '../schema.js'
 * @import { Moment, Point } from '../worlds/contract.js'
 */

/** @typedef {{type: string, [field: string]: unknown}} Command */
/** @typedef {{tick: number, state: any}} TimedState */
/** @typedef {{tick: number, position: Point}} TrackPoint */
/** @typedef {{seq: number, brain: string, candidates: Candidate[]}} OpenQuestion */

const reducedMotion = matchMedia('(prefers-reduced-motion: reduce)');
export const prefersReducedMotion = () => reducedMotion.matches;

/** How many of `items`, which are in order of tick, have happened by `tick`. @param {{tick: number}[]} items @param {number} tick */
export function countUpTo(items, tick) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (items[middle].tick <= tick) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** An angle between two others, by the short way round. @param {number} from @param {number} to @param {number} blend */
export function blendAngle(from, to, blend) {
  return from + Math.atan2(Math.sin(to - from), Math.cos(to - from)) * blend;
}

/**
 * @param {TimedState[]} frames At least one.
 * @param {number} tick
 * @param {number} stepsPerSecond
 * @returns {Moment<any>}
 */
export function momentAt(frames, tick, stepsPerSecond) {
  const count = countUpTo(frames, tick);
  const [before, after] = [frames[Math.max(count - 1, 0)], frames[Math.min(count, frames.length - 1)]];
  const blend = after.tick > before.tick ? (tick - before.tick) / (after.tick - before.tick) : 1;
  const [from, to] = [before.state, after.state];
  /** @param {number} axis */
  const along = (axis) => from.position[axis] + (to.position[axis] - from.position[axis]) * blend;
  return {
    from,
    to,
    blend,
    position: [along(0), along(1), along(2)],
    heading: blendAngle(from.heading, to.heading, blend),
    tick,
    seconds: tick / stepsPerSecond,
    reducedMotion: reducedMotion.matches,
  };
}

/** @param {TimedState[]} frames @returns {TrackPoint[]} */
export const trackOf = (frames) => frames.map(({ tick, state }) => ({ tick, position: state.position }));

/**
 * It fires `change` whenever any of it changes, and `refusal` when the server turns a command down.
 * @template [Layout=any]
 * @template [Frame=any]
 */
export class Run extends EventTarget {
  /** Whether it is the tab's own session. A watched one is as read-only as a record. */
  live = false;
  map = '';
  mapTitle = '';
  sceneryUrl = '';
  seed = 0;
  /** @type {Assist} */
  assist = 'guarded';
  /** @type {Briefing} */
  briefing = 'advice';
  stepsPerSecond = 30;
  /** @type {Parent | null} */
  parent = null;
  /** @type {Status} */
  status = 'idle';
  /** @type {Pause | null} */
  pause = null;
  brain = '';
  speed = 1;
  instructions = '';
  instructionsVersion = 0;
  /** The text of each version. @type {string[]} */
  instructionHistory = [];
  tick = 0;
  /** The tick that is being drawn, which lies between frames. */
  playhead = 0;
  /** The world's latest frame. */
  state = /** @type {Frame} */ (null);
  layout = /** @type {Layout} */ (null);
  /** False for a record whose frames have another shape than today's. Then only its poses are shown. */
  readable = true;
  /** The world's hidden truth, while `watchDebugView` is on. @type {any} */
  debugView = null;
  watchingDebugView = false;
  /** @type {TimedState[]} */
  frames = [];
  /** The vehicle's path. In a replay it runs on past `tick`. @type {TrackPoint[]} */
  track = [];
  /** The decisions that are settled by `tick`. @type {Decision[]} */
  decisions = [];
  /** The events that have happened by `tick`. @type {RunEvent[]} */
  events = [];
  /** @type {OpenQuestion | null} */
  question = null;
  /** The result, once the run has ended. @type {RunResult | null} */
  result = null;
  /** @type {string | null} */
  recordId = null;
  /** @type {WeakMap<object, boolean>} */
  #fitting = new WeakMap();

  /** @param {string} world @param {Protocol} protocol */
  constructor(world, protocol) {
    super();
    this.world = world;
    this.protocol = protocol;
  }

  get seconds() {
    return this.tick / this.stepsPerSecond;
  }

  get decision() {
    return this.decisions.at(-1) ?? null;
  }

  /** The decisions that this run took itself, which in a fork leaves out its parent's. */
  get ownDecisions() {
    return this.decisions.filter(({ seq }) => seq >= (this.parent?.seq ?? 0));
  }

  /** All that the brain knew at the latest decision, in the world's own shape. @returns {any} */
  get situation() {
    const situation = this.decision?.situation;
    return this.fits('situation', situation) ? situation : null;
  }

  /** Whether `send` can change the run now. */
  get takesCommands() {
    return false;
  }

  /** Sends one of the world's commands. A replay ignores it. @param {Command} _command */
  send(_command) {}

  /**
   * Has the tab's later sessions in this world begin with a command, merged over the last of its type.
   * @param {Command} _command
   * @param {{isPlaced?: boolean}} [_how] One that names a place is dropped when the map or the seed changes.
   */
  keep(_command, _how) {}

  /** @param {boolean} watching */
  watchDebugView(watching) {
    this.watchingDebugView = watching;
    if (!watching) this.debugView = null;
    this.changed();
  }

  /** Moves the playhead on by real time, and says whether it moved. @param {number} _elapsedS */
  advance(_elapsedS) {
    return false;
  }

  /** @returns {Moment<Frame>} */
  moment() {
    return momentAt(this.frames, this.playhead, this.stepsPerSecond);
  }

  /** Whether `value` has the shape of this world's `part`. @param {string} part @param {unknown} value */
  fits(part, value) {
    if (typeof value !== 'object' || value === null) return false;
    if (!this.#fitting.has(value)) this.#fitting.set(value, this.protocol.fits(`${this.world}_${part}`, value));
    return Boolean(this.#fitting.get(value));
  }

  changed() {
    this.dispatchEvent(new Event('change'));
  }
}
