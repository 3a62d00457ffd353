/**
 * What the workspace has only in the tab's own session: the set-up, the transport and the instructions.
 *
 * @import { MapItem } from '../api.js'
 * @import { OwnRun } from '../run/own.js'
 * @import { Mode, Workspace } from './workspace.js'
 */

import { live } from '/vendor/lit-html/directives/live.js';
import { html } from '/vendor/lit-html/lit-html.js';
import { counted } from '../format.js';
import { Race } from '../run/race.js';
import { icon } from './icons.js';
import { liveBanner } from './live-banners.js';
import { RACE, ghostsOf, openRaceDialog, racePanel } from './race-panel.js';
import { openScenarioDialog } from './scenario-dialog.js';
import { sessionMode } from './session-mode.js';
import { costWarning, setupBar } from './setup-bar.js';
import { segments, valueOf } from './widgets.js';

const SPEEDS = [1, 2, 4];

/** @param {OwnRun} run */
function instructionsPanel(run) {
  const { typedInstructions: text, excessChars } = run;
  const isApplied = text === run.instructions;
  let note = `Version ${run.instructionsVersion}. Only a model reads these, from its next decision.`;
  if (!isApplied) note = run.isMoving ? 'Not applied yet.' : 'Not applied yet. Starting applies it too.';
  if (excessChars > 0) note = `Shorten this by ${counted(excessChars, 'character')}.`;
  return html`<div class="instructions">
    <textarea
      aria-label="Instructions for the model"
      placeholder="Tell the model how to behave"
      .value=${live(text)}
      @input=${(/** @type {Event} */ event) => (run.typedInstructions = valueOf(event))}
    ></textarea>
    <div class="row">
      <p class="note ${isApplied ? '' : 'reason'}">${note}</p>
      <button ?disabled=${isApplied || excessChars > 0 || !run.takesCommands} @click=${() => run.applyInstructions()}>
        Apply
      </button>
    </div>
  </div>`;
}

/** @param {Workspace} workspace @param {OwnRun} run @param {MapItem[]} maps @returns {Mode} */
export function liveMode(workspace, run, maps) {
  const send = (/** @type {string} */ type) => () => run.send({ type });
  /** With a new seed in the box, the main button starts that seed, whatever the old run is doing. */
  const nextStep = () => {
    if (run.nextSeed !== null) return 'Start';
    return run.isMoving ? 'Pause' : run.status === 'paused' ? 'Resume' : 'Start';
  };
  const canStep = () => run.takesCommands || run.nextSeed !== null;
  const step = () => canStep() && run.send({ type: nextStep() === 'Pause' ? 'pause' : 'start' });

  function transport() {
    const label = nextStep();
    const canStop = run.takesCommands && run.status !== 'idle';
    const setSpeed = (/** @type {number} */ speed) => run.setSpeed(speed);
    return html`<button class="primary go" title="${label} (P)" ?disabled=${!canStep()} @click=${step}>
        ${icon(label === 'Pause' ? 'pause' : 'play')}${label}
      </button>
      <button title="End the run and save it" ?disabled=${!canStop} @click=${send('stop')}>
        ${icon('stop')}<span class="roomy">Stop</span>
      </button>
      <button title="Reset (N)" ?disabled=${run.connection.status !== 'open'} @click=${send('reset')}>
        ${icon('reset')}<span class="roomy">Reset</span>
      </button>
      ${segments('Speed', SPEEDS, run.speed, setSpeed, (speed) => `${speed}×`)}<span class="spacer"></span>`;
  }

  const remark = () => (run.status === 'idle' || run.pause?.reason === 'forked' ? costWarning(run) : '');
  const session = sessionMode(workspace, run, () => instructionsPanel(run), remark);
  const race = new Race(run, workspace.signal);
  race.addEventListener('change', workspace.refresh);
  const raceTab = { title: RACE, render: () => racePanel(workspace, run, race) };
  const tools = () =>
    html`<button
        title="Run this scenario against other brains, from its start"
        ?disabled=${run.status !== 'idle' || !run.takesCommands}
        @click=${() => openRaceDialog(workspace, run, race)}
      >
        Head to head
      </button>
      <button
        class=${run.scenario ? 'in-use' : ''}
        title="Save or open a scenario file"
        ?disabled=${run.connection.status !== 'open'}
        @click=${() => openScenarioDialog(run)}
      >
        Scenario
      </button>`;
  return {
    ...session,
    tabs: () => (race.rivals.length > 0 ? [raceTab, ...session.tabs()] : session.tabs()),
    traces: () => ghostsOf(race),
    advance: (elapsedS) => race.rivals.map((rival) => rival.advance(elapsedS)).includes(true),
    toolbar: () => setupBar(run, maps, workspace.view.mapNoun, tools()),
    toolbarTitle: 'Setup',
    banner: () => liveBanner(workspace, run),
    transport,
    pick: (choice) => run.pick(choice),
    shortcuts: [
      { keys: ['p', ' '], does: 'Start, pause or resume', run: step },
      { keys: ['n'], does: 'Reset for a new run', run: send('reset') },
    ],
  };
}
