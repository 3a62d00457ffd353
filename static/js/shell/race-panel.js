/**
 * A race as the workspace shows it: the choice of rivals, the standings, and the ghosts in the scene.
 *
 * @import { BrainOffer } from 'jevsim-protocol'
 * @import { LiveRun } from '../run/live.js'
 * @import { OwnRun } from '../run/own.js'
 * @import { Race } from '../run/race.js'
 * @import { Trace } from '../scene/traces.js'
 * @import { Workspace } from './workspace.js'
 */

import { live } from '/vendor/lit-html/directives/live.js';
import { html, nothing, render } from '/vendor/lit-html/lit-html.js';
import { messageOf } from '../api.js';
import { clock, figure, outcomeName } from '../format.js';
import { replayUrl } from '../router.js';
import { COLORS } from '../scene/paths.js';
import { labelOf } from './decision-panel.js';
import { addDialog, dialogContent } from './widgets.js';

export const RACE = 'Race';
const RIVAL_COLORS = [COLORS.other, '#ffcd70', '#b9a2ff'];

/** @param {Race} race @returns {Trace[]} */
export const ghostsOf = ({ rivals }) =>
  rivals.map((rival, index) => {
    const { tick, position } = rival.moment();
    return { name: rival.brain, color: RIVAL_COLORS[index], track: rival.track, tick, position };
  });

/** @param {Workspace} workspace @param {OwnRun} run @param {Race} race */
export function openRaceDialog(workspace, run, race) {
  // A rival gets the scenario as the session has it, so what was typed must be there first.
  run.applySeed();
  if (!run.applyInstructions()) return;
  /** @type {Set<string>} */
  const chosen = new Set();
  let [problem, isStarting] = ['', false];
  const dialog = addDialog('Head to head');

  async function start() {
    [problem, isStarting] = ['', true];
    draw();
    try {
      await run.connection.settled();
      await race.start([...chosen]);
      workspace.showTab(RACE);
      dialog.close();
    } catch (error) {
      [problem, isStarting] = [messageOf(error), false];
      draw();
    }
  }

  /** @param {BrainOffer} brain */
  function box({ name, kind, paid }) {
    const toggle = () => {
      if (!chosen.delete(name)) chosen.add(name);
      draw();
    };
    const isFull = chosen.size >= RIVAL_COLORS.length && !chosen.has(name);
    return html`<label class="choice">
      <input type="checkbox" .checked=${live(chosen.has(name))} ?disabled=${isFull} @change=${toggle} />${name}
      ${kind !== 'model' ? html`<span class="badge">control</span>` : paid ? html`<span class="badge warn">paid</span>` : nothing}
    </label>`;
  }

  function draw() {
    const rivals = run.brains.filter(({ unavailable }) => !unavailable);
    const body = html`<div class="confirm">
      <p>
        Pick up to ${RIVAL_COLORS.length} rivals for <b>${run.brain}</b>. Each runs this scenario as a ghost that
        touches nobody, and leaves a record.
      </p>
      <div class="choices" role="group" aria-label="Rivals">${rivals.map(box)}</div>
      ${problem ? html`<p class="note reason" role="alert">${problem}</p>` : nothing}
      <div class="row">
        <button class="primary" ?disabled=${chosen.size === 0 || isStarting} @click=${start}>Start the race</button>
      </div>
    </div>`;
    render(dialogContent('Head to head', body), dialog);
  }
  draw();
  dialog.showModal();
}

/** @param {Workspace} workspace @param {OwnRun} own @param {Race} race */
export function racePanel({ view }, own, race) {
  /** A success leads, then those under way, then the failures. @param {LiveRun} run @returns {number[]} */
  const standingOf = (run) =>
    run.result
      ? [run.result.success ? 2 : 0, run.result.score, -run.result.sim_seconds]
      : [1, view.progress?.(run).value ?? 0, 0];
  /** @param {LiveRun} first @param {LiveRun} second */
  const byLead = (first, second) =>
    standingOf(second)
      .map((value, index) => value - standingOf(first)[index])
      .find(Boolean) ?? 0;
  const runs = [own, ...race.rivals];

  /** @param {LiveRun} run */
  function doing(run) {
    if (run.result) return `Score ${figure(run.result.score)} in ${clock(run.result.sim_seconds)}`;
    if (run.connection.status === 'lost') return run.connection.problem;
    if (run.pause && run.pause.reason !== 'user') return run.pause.message;
    return run.decision ? labelOf(run.decision) : 'No pick yet';
  }

  /** @param {LiveRun} rival */
  function parting(rival) {
    const [mine, theirs] = race.parting(rival) ?? [];
    if (!mine || !theirs) return 'The same picks so far.';
    return `Parted at ${clock(theirs.tick / rival.stepsPerSecond)}: ${labelOf(theirs)}, against ${labelOf(mine)}.`;
  }

  /** @param {LiveRun} run */
  function row(run) {
    const color = run === own ? COLORS.trail : RIVAL_COLORS[race.rivals.indexOf(run)];
    const place = 1 + runs.filter((other) => byLead(other, run) < 0).length;
    const comparison =
      run !== own && own.recordId && run.recordId && replayUrl(own.world, own.recordId, { compare: run.recordId });
    return html`<li .style=${`--color: ${color}`}>
      <p>
        <b>${place}. ${run.brain}</b> ${run === own ? html`<small>this tab</small>` : nothing}
        <span>${run.result ? outcomeName(run.result) : view.progress?.(run).text}</span>
      </p>
      <p>${doing(run)}</p>
      ${run === own ? nothing : html`<p class="note">${parting(run)} ${comparison ? html`<a href=${comparison}>Compare</a>` : nothing}</p>`}
    </li>`;
  }
  return html`<ol class="race" aria-label="Standings">
    ${runs.toSorted(byLead).map(row)}
  </ol>`;
}
