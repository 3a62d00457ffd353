/**
 * The live run that this tab steers. It outlasts a change of map, seed, assist or briefing, each of which opens a new session,
 * and it gives every new session the tab's set-up.
 *
 * @import { Playback, ServerMessage } from 'jevsim-protocol'
 * @import { Query } from './connection.js'
 * @import { Command } from './run.js'
 */

import { messageOf } from '../api.js';
import { counted } from '../format.js';
import { notify } from '../shell/toasts.js';
import { LiveRun } from './live.js';
import { remember, rememberBrain, setup, setupOf, setupOfFork } from './setup.js';

const DEBUG_VIEW_EVERY_MS = 500;
/** The commands that let the brain decide, and so must come after what the user has typed. */
const STARTING_TYPES = ['start', 'retry', 'choose'];
/** The errors that a banner or the decision panel reports. */
const SHOWN_ELSEWHERE = [
  'model_failed',
  'out_of_budget',
  'silent',
  'shutting_down',
  'closed',
  'replaced',
  'signed_out',
  'idle',
  'access_lost',
  'internal',
];

export class OwnRun extends LiveRun {
  live = true;
  /** What the Seed box holds while it is being edited. @type {string | null} */
  typedSeed = null;
  /** The part of the address that names the scenario, if the session was opened from one. @type {Query | null} */
  scenario = null;
  /** What was typed in a scenario, whose own instructions the tab's set-up must not replace. @type {{instructions?: string}} */
  #scenarioSetup = {};
  /** The commands given while a session opens, which are meant for that session. @type {Command[]} */
  #waiting = [];
  /** @type {Pick<Playback, 'decisions' | 'instructions'> | null} */
  #parentHistory = null;
  /** The user's latest choice, which the server may not have confirmed yet. */
  #chosenBrain = '';
  #debugViewAskedAtMs = 0;

  get takesCommands() {
    return ['opening', 'open'].includes(this.connection.status) && this.status !== 'ended';
  }

  /** Whether closing the session would cut a run short. A fork that has not moved can be made again. */
  get isInProgress() {
    const hasBegun = !['idle', 'ended'].includes(this.status) && this.pause?.reason !== 'forked';
    return hasBegun && this.connection.status !== 'lost';
  }

  /** In some worlds Reset does not start the count afresh, and only a new session does. */
  get isAtRequestCap() {
    return this.budget !== null && this.budget.requests >= this.budget.max_requests;
  }

  get brainOffer() {
    return this.brains.find(({ name }) => name === this.brain);
  }

  /** What the Instructions box holds. */
  get typedInstructions() {
    return this.#instructionsSetup.instructions ?? this.instructions;
  }

  set typedInstructions(instructions) {
    remember(this.#instructionsSetup, { instructions });
    this.changed();
  }

  /** How many characters the typed instructions have over the limit. */
  get excessChars() {
    return Math.max([...this.typedInstructions].length - this.maxInstructionChars, 0);
  }

  /** The typed seed, if it is valid and is not the present one. */
  get nextSeed() {
    const seed = seedIn(this.typedSeed ?? '');
    return seed === this.seed ? null : seed;
  }

  get #instructionsSetup() {
    if (this.scenario) return this.#scenarioSetup;
    return (this.parent && setupOfFork(this.parent.record, this.parent.seq)) || setupOf(this.world);
  }

  /** @param {Query} query @param {Playback | null} [parent] The record that it forks. */
  async open(query, parent = null) {
    this.#parentHistory = parent && { decisions: parent.decisions, instructions: parent.instructions };
    try {
      await this.connection.open(query);
      const { scenario, scenario_of } = query;
      this.scenario = scenario || scenario_of ? { scenario, scenario_of } : null;
      this.#rememberSession();
      this.#restoreSetup();
      for (const command of this.#waiting) this.send(command);
    } finally {
      this.#waiting = [];
    }
  }

  /** Opens a new session that differs in these ways. If it is refused, the old one stays. @param {Query} changes */
  async change(changes) {
    if (this.connection.status === 'opening') await this.connection.settled();
    const { map, seed, assist, briefing, connection, isInProgress } = this;
    // A scenario fixes all of these, so to change one is to leave it.
    const conditions = (Object.keys(changes).length === 0 && this.scenario) || { map, seed, assist, briefing };
    const replace = connection.status === 'lost' ? null : connection.secret;
    this.#leaveFork();
    // The controls show the new session at once, so that the user's next click is meant for it.
    Object.assign(this, changes, { status: 'idle', pause: null, result: null });
    try {
      await this.open({ ...conditions, brain: this.#chosenBrain || this.brain, ...changes, replace });
      if (isInProgress) notify('The run so far is kept in Records, as abandoned.');
    } catch (error) {
      if (!replace) return;
      notify(messageOf(error), 'bad');
      connection.resume();
    }
  }

  /** @param {Command} command */
  send(command) {
    const starts = STARTING_TYPES.includes(command.type);
    if (starts) this.applySeed();
    if (this.connection.status === 'opening') this.#waiting.push(command);
    else if (!starts || this.applyInstructions()) this.connection.send(command);
  }

  /** @param {Command} command @param {{isPlaced?: boolean}} [how] */
  keep(command, { isPlaced = false } = {}) {
    const own = setupOf(this.world);
    const list = isPlaced ? 'placedCommands' : 'commands';
    remember(own, { [list]: { ...own[list], [command.type]: { ...own[list]?.[command.type], ...command } } });
  }

  /** This is the only way that a model comes to be the tab's brain, besides an address that names it. @param {string} brain */
  chooseBrain(brain) {
    const unavailable = this.brains.find(({ name }) => name === brain)?.unavailable;
    if (unavailable) {
      notify(unavailable, 'bad');
      return this.changed();
    }
    rememberBrain((this.#chosenBrain = brain));
    if (this.status === 'ended') this.send({ type: 'reset' });
    this.send({ type: 'set_brain', brain });
  }

  /** Takes the open decision by hand, and goes on. @param {string} choice */
  pick(choice) {
    this.send({ type: 'choose', choice });
    this.send({ type: 'start' });
  }

  /** @param {number} speed */
  setSpeed(speed) {
    remember(setupOf(this.world), { speed });
    this.send({ type: 'set_speed', speed });
  }

  /** Opens a session with the typed seed, or puts the present seed back in the box. */
  applySeed() {
    const { typedSeed, nextSeed } = this;
    if (typedSeed === null) return;
    this.typedSeed = null;
    if (nextSeed !== null) this.change({ seed: nextSeed });
    if (seedIn(typedSeed) === null) notify(`A seed is a whole number, 0 or more. It is still ${this.seed}.`, 'bad');
    this.changed();
  }

  /** Says whether the session can take the typed instructions. */
  applyInstructions() {
    const { typedInstructions: text, excessChars } = this;
    if (excessChars > 0) notify(`Shorten the instructions by ${counted(excessChars, 'character')} first.`, 'bad');
    else if (text !== this.instructions) this.send({ type: 'set_instructions', text });
    return excessChars === 0;
  }

  /** @param {boolean} watching */
  watchDebugView(watching) {
    super.watchDebugView(watching);
    if (watching) this.send({ type: 'get_debug_view' });
  }

  /** @protected @param {ServerMessage} message */
  take(message) {
    if (message.type === 'reset') this.#leaveFork();
    super.take(message);
    if (message.type === 'frame') {
      this.#showParentHistory();
      this.#followDebugView();
    } else if (message.type === 'debug_view' && this.watchingDebugView) {
      this.debugView = message.view;
    } else if (message.type === 'error' && !SHOWN_ELSEWHERE.includes(message.code)) {
      notify(message.message, 'bad');
      this.dispatchEvent(new Event('refusal'));
    }
  }

  #rememberSession() {
    const { map, seed, assist, briefing, brain, parent } = this;
    const own = setupOf(this.world);
    if (this.brainOffer?.kind !== 'model') rememberBrain(brain);
    if (this.scenario) return;
    if (parent) remember(setup, { fork: { ...setupOfFork(parent.record, parent.seq), ...parent, brain } });
    else
      remember(own, {
        map,
        seed,
        assist,
        briefing,
        ...(own.map === map && own.seed === seed ? {} : { placedCommands: {} }),
      });
  }

  #restoreSetup() {
    const { speed = this.speed, commands, placedCommands } = setupOf(this.world);
    if (speed !== this.speed) this.send({ type: 'set_speed', speed });
    if (this.excessChars === 0) this.applyInstructions();
    if (!this.parent && !this.scenario)
      Object.values({ ...commands, ...placedCommands }).forEach((command) => this.send(command));
  }

  /** The runs after a fork keep what was typed in it. Its parent's instructions never replace typed ones. */
  #leaveFork() {
    if (!this.parent) return;
    const own = setupOf(this.world);
    remember(own, { instructions: this.#instructionsSetup.instructions ?? own.instructions ?? this.instructions });
  }

  /** A fork begins with its parent's decisions, and with the question that the parent answered next. */
  #showParentHistory() {
    const { parent, brain } = this;
    if (!parent || !this.#parentHistory) return;
    const { decisions, instructions } = this.#parentHistory;
    if (this.decisions.length === 0) {
      this.decisions = decisions.filter(({ seq }) => seq < parent.seq);
      for (const { instructions_version: version } of this.decisions) {
        this.instructionHistory[version] = instructions[version];
      }
    }
    const open = this.pause?.reason === 'forked' && decisions.find(({ seq }) => seq === parent.seq);
    if (open && this.decision?.seq !== open.seq)
      this.question ??= { seq: open.seq, brain, candidates: open.candidates };
  }

  #followDebugView() {
    const isFresh = this.isMoving && Date.now() - this.#debugViewAskedAtMs < DEBUG_VIEW_EVERY_MS;
    if (!this.watchingDebugView || isFresh) return;
    this.#debugViewAskedAtMs = Date.now();
    this.send({ type: 'get_debug_view' });
  }
}

/** @param {string} text */
function seedIn(text) {
  const seed = text.trim() ? Number(text) : NaN;
  return Number.isSafeInteger(seed) && seed >= 0 ? seed : null;
}
