/**
 * What the workspace has only in a live session: the set-up, the transport, the instructions and the log.
 *
 * @import { BrainOffer, RunResult } from 'jevsim-protocol'
 * @import { MapItem } from '../api.js'
 * @import { LiveRun } from '../run/live.js'
 * @import { Mode, Workspace } from './workspace.js'
 */

import { guard } from '/vendor/lit-html/directives/guard.js';
import { html, nothing } from '/vendor/lit-html/lit-html.js';
import { dollars, words } from '../format.js';
import { navigate } from '../router.js';
import { sessionUrl } from '../run/tab-session.js';
import { icon } from './icons.js';
import { liveBanner } from './live-banners.js';
import { resultPanel } from './result.js';
import { shareButton } from './sharing.js';
import { stripMarks, timelineTab } from './timeline.js';
import { notify } from './toasts.js';
import { logLines, picker, segments, valueOf } from './widgets.js';

const SPEEDS = [1, 2, 4];
const ASSISTS = [
  { value: 'guarded', label: 'Guarded' },
  { value: 'open', label: 'Open: may crash' },
];
const SHORTEST_STRIP_S = 30;

/** @param {BrainOffer} brain */
function brainOption({ name, kind, unavailable }) {
  const label = kind === 'model' ? name : `${words(name)} (control)`;
  return { value: name, label: unavailable ? `${label} (not set up)` : label };
}

/** @param {LiveRun} run */
function statusOf({ connection, status }) {
  if (connection === 'resuming') return { text: 'Reconnecting', tone: 'warn' };
  if (connection === 'lost') return { text: 'Disconnected', tone: 'bad' };
  const text = status === 'idle' ? 'Ready' : words(status);
  return { text, tone: { idle: '', running: 'good', deciding: 'good', paused: 'warn', ended: '' }[status] };
}

/** @param {LiveRun} run */
function budget({ budget }) {
  if (!budget) return nothing;
  const left = Math.max(budget.daily_usd - budget.today_usd, 0);
  return html`<dl class="budget">
    <div>
      <dt>Spent</dt>
      <dd>${dollars(budget.session_usd)}</dd>
    </div>
    <div>
      <dt>Left today</dt>
      <dd>${dollars(left)}</dd>
    </div>
    <div>
      <dt>Requests</dt>
      <dd>${budget.requests} / ${budget.max_requests}</dd>
    </div>
  </dl>`;
}

/** @param {Workspace} workspace @param {LiveRun} run @param {MapItem[]} maps @returns {Mode} */
export function liveMode(workspace, run, maps) {
  /** The instructions as they are being typed. @type {string | null} */
  let draft = null;
  let brainInAddress = run.brain;
  run.addEventListener(
    'change',
    () => {
      if (run.live && run.brain !== brainInAddress) history.replaceState(null, '', sessionUrl(run));
      brainInAddress = run.brain;
      if (draft === run.instructions) draft = null;
    },
    { signal: workspace.signal },
  );

  const send = (/** @type {string} */ type) => () => run.send({ type });
  const toggle = () => run.takesCommands && run.send({ type: run.isMoving ? 'pause' : 'start' });
  const restartWith = (/** @type {string} */ key) => (/** @type {string} */ value) =>
    navigate(sessionUrl(run, { [key]: value }));

  /** @param {string} brain */
  function setBrain(brain) {
    const unavailable = run.brains.find(({ name }) => name === brain)?.unavailable;
    if (unavailable) {
      notify(unavailable, 'bad');
      workspace.refresh();
    } else if (run.status === 'ended') restartWith('brain')(brain);
    else run.send({ type: 'set_brain', brain });
  }

  /** @param {Event} event */
  function setSeed(event) {
    const input = /** @type {HTMLInputElement} */ (event.currentTarget);
    if (input.reportValidity()) restartWith('seed')(String(input.valueAsNumber));
  }

  const brainPicker = () =>
    picker('Brain', run.brains.map(brainOption), run.brain, setBrain, run.connection !== 'open');

  function toolbar() {
    const options = maps.map(({ name, title, error }) => ({
      value: name,
      label: error ? `${name} (has an error)` : (title ?? name),
    }));
    // A fork may be on a map that only its record has.
    if (!maps.some(({ name }) => name === run.map)) options.push({ value: run.map, label: run.mapTitle });
    return html`${picker(workspace.view.mapNoun, options, run.map, restartWith('map'))} ${brainPicker()}
      ${picker('Assist', ASSISTS, run.assist, restartWith('assist'))}
      <label class="field seed">
        <span>Seed</span>
        <input
          type="number"
          required
          min="0"
          max=${Number.MAX_SAFE_INTEGER}
          .value=${String(run.seed)}
          @change=${setSeed}
        />
      </label>
      ${budget(run)}${shareButton('session', run.session)}`;
  }

  function transport() {
    const label = run.isMoving ? 'Pause' : run.status === 'paused' ? 'Resume' : 'Start';
    const setSpeed = (/** @type {number} */ speed) => run.send({ type: 'set_speed', speed });
    const isIdle = run.status === 'idle';
    return html`<button class="primary go" title="${label} (P)" ?disabled=${!run.takesCommands} @click=${toggle}>
        ${icon(run.isMoving ? 'pause' : 'play')}${label}
      </button>
      <button title="End the run and save it" ?disabled=${!run.takesCommands || isIdle} @click=${send('stop')}>
        ${icon('stop')}<span class="roomy">Stop</span>
      </button>
      <button title="Reset (N)" ?disabled=${run.connection !== 'open'} @click=${send('reset')}>
        ${icon('reset')}<span class="roomy">Reset</span>
      </button>
      ${segments('Speed', SPEEDS, run.speed, setSpeed, (speed) => `${speed}×`)}<span class="spacer"></span>`;
  }

  function instructions() {
    const text = draft ?? run.instructions;
    const excess = [...text].length - run.maxInstructionChars;
    /** @param {Event} event */
    const edit = (event) => {
      draft = valueOf(event);
      workspace.refresh();
    };
    const cannotApply = text === run.instructions || excess > 0 || !run.takesCommands;
    return html`<div class="instructions">
      <textarea
        aria-label="Instructions for the model"
        placeholder="Tell the model how to behave"
        .value=${text}
        @input=${edit}
      ></textarea>
      <div class="row">
        <p class="note">
          ${
            excess > 0
              ? `Shorten this by ${excess} characters.`
              : `Version ${run.instructionsVersion}. Only a model reads these, from its next decision.`
          }
        </p>
        <button ?disabled=${cannotApply} @click=${() => run.send({ type: 'set_instructions', text })}>Apply</button>
      </div>
    </div>`;
  }

  function strip() {
    // It grows in steps, so that the marks stand still.
    const stepTicks = SHORTEST_STRIP_S * run.stepsPerSecond;
    const lastTick = (Math.floor(run.tick / stepTicks) + 1) * stepTicks;
    return html`<div class="strip">
      <span class="elapsed" .style=${`width: ${(run.tick / lastTick) * 100}%`}></span>
      ${guard([run.decision, run.events.length, lastTick], () => stripMarks(run, lastTick))}
    </div>`;
  }

  const timeline = timelineTab(run, (decision) => workspace.inspector.open(decision));
  const resultTab = (/** @type {RunResult} */ result) => ({
    title: 'Result',
    render: () => resultPanel(workspace, result),
  });
  return {
    status: () => statusOf(run),
    toolbar,
    toolbarTitle: 'Setup',
    banner: () => liveBanner(workspace, run, brainPicker),
    strip,
    transport,
    tabs: () => [
      timeline,
      ...(run.result ? [resultTab(run.result)] : []),
      { title: 'Instructions', render: instructions },
      { title: 'Log', render: () => html`${guard([run.log], () => logLines(run.log))}` },
    ],
    pick: (choice) => {
      run.send({ type: 'choose', choice });
      run.send({ type: 'start' });
    },
    decisions: () => run.decisions,
    shortcuts: [
      { keys: ['p', ' '], does: 'Start, pause or resume', run: toggle },
      { keys: ['n'], does: 'Reset for a new run', run: send('reset') },
    ],
  };
}
