/**
 * What the workspace has only for a record: the scrubber, the result, forking and comparing.
 *
 * @import { Comparison, Decision } from 'jevsim-protocol'
 * @import { ReplayRun } from '../run/replay.js'
 * @import { Mode, Workspace } from './workspace.js'
 */

import { guard } from '/vendor/lit-html/directives/guard.js';
import { live } from '/vendor/lit-html/directives/live.js';
import { html, nothing } from '/vendor/lit-html/lit-html.js';
import { recordUrl, withQuery } from '../api.js';
import { clock, dateTime, shortId, words } from '../format.js';
import { navigate, replayUrl } from '../router.js';
import { visitor } from '../visitor.js';
import { comparisonPanel } from './comparison.js';
import { icon } from './icons.js';
import { Plots } from './plots.js';
import { resultPanel } from './result.js';
import { shareButton } from './sharing.js';
import { recordedTimelineTab, stripMarks } from './timeline.js';
import { notify } from './toasts.js';
import { exportLinks, outcomeBadge, segments, toolbarFacts, valueOf } from './widgets.js';
import { WHY, Why } from './why.js';

const SPEEDS = [1, 2, 4, 8];

/** @param {Workspace} workspace @param {ReplayRun} run @param {Comparison | null} comparison @returns {Mode} */
export function replayMode(workspace, run, comparison) {
  const { playback, other } = run;
  const plots = new Plots(other ? [playback, other] : [playback], workspace.signal);
  const why = new Why(workspace, run);
  const canExplain = !other && why.mayHaveFailed;
  if (new URLSearchParams(location.search).has('why')) workspace.tab = WHY;
  const toggle = () => run.play(!run.playing);
  /** @param {Decision} decision */
  function goTo(decision) {
    if (decision === run.decision && decision.tick === run.tick) workspace.inspector.open(decision);
    else run.showDecision(playback.decisions.indexOf(decision));
  }
  const timeline = recordedTimelineTab(run, playback, goTo);
  const { started_at_ms, jevsim_version } = playback.header;
  const openLive = html`<a class="button" href=${withQuery(`/${run.world}`, { scenario_of: playback.id })}
    >${icon('play')}Open its scenario live</a
  >`;
  const origin = html`<div class="row">
      ${visitor.role === 'link' ? nothing : openLive}
      <a class="button" href=${recordUrl(playback.id, '/scenario.toml')} download>${icon('download')}Scenario file</a>
    </div>
    <p class="note">Recorded ${dateTime(started_at_ms)} by jevsim ${jevsim_version}.</p>`;
  const canFork = () => visitor.role !== 'link' && playback.verified && run.decision !== null;
  const fork = () => canFork() && navigate(withQuery(`/${run.world}`, { fork: playback.id, at: run.decision?.seq }));

  async function share() {
    const moment = run.decision?.tick === run.tick ? { decision: run.decision.seq } : { t: run.seconds.toFixed(2) };
    history.replaceState(null, '', replayUrl(run.world, playback.id, { compare: other?.id, ...moment }));
    try {
      await navigator.clipboard.writeText(location.href);
      notify('A link to this moment is on the clipboard.');
    } catch {
      notify('The address bar now has a link to this moment.');
    }
  }

  const toolbar = () =>
    html`<span class="badge ${playback.verified ? 'good' : 'warn'}">
        ${icon(playback.verified ? 'check' : 'warning')}${playback.verified ? 'Verified' : 'Not verified'}
      </span>
      ${toolbarFacts({
        [other ? 'Run A' : 'Record']: shortId(playback.id),
        Brain: playback.result.brain,
        Assist: words(run.assist),
        Briefing: words(run.briefing),
        Seed: run.seed,
      })}
      ${outcomeBadge(playback.result)}<span class="spacer"></span>
      ${other ? nothing : html`<div class="row" role="group" aria-label="Export">${exportLinks(playback.id)}${shareButton('record', playback.id)}</div>`}`;

  const strip = () =>
    html`<div class="strip">
      <span class="elapsed" .style=${`width: ${(run.tick / Math.max(run.lastTick, 1)) * 100}%`}></span>
      ${guard([], () => stripMarks(playback, run.lastTick))}
      <input
        type="range"
        aria-label="Moment"
        aria-valuetext=${clock(run.seconds)}
        max=${run.lastTick}
        .value=${live(String(run.tick))}
        @input=${(/** @type {Event} */ event) => run.seek(Number(valueOf(event)))}
      />
    </div>`;

  const transport = () =>
    html`<button class="primary go" title="Play or pause (P)" @click=${toggle}>
        ${icon(run.playing ? 'pause' : 'play')}${run.playing ? 'Pause' : 'Play'}
      </button>
      <button aria-label="Restart" title="Restart (N)" @click=${() => run.seek(0)}>${icon('reset')}</button>
      <button aria-label="Previous decision" title="Previous decision (←)" @click=${() => run.step(-1)}>
        ${icon('previous')}
      </button>
      <button aria-label="Next decision" title="Next decision (→)" @click=${() => run.step(1)}>${icon('next')}</button>
      ${segments(
        'Speed',
        SPEEDS,
        run.speed,
        (speed) => run.setSpeed(speed),
        (speed) => `${speed}×`,
      )}
      <span class="length">${clock(run.seconds)} / ${clock(run.lastTick / run.stepsPerSecond)}</span>
      <span class="spacer"></span>
      <button title="Link to this moment" @click=${share}>${icon('link')}<span class="roomy">Link</span></button>
      <button title="Go on live from this decision (F)" ?disabled=${!canFork()} @click=${fork}>
        ${icon('fork')}Fork here
      </button>`;

  const unverified = [playback, other].flatMap((record) => (record?.verified === false ? [record] : []));
  const banner = () =>
    unverified.map(
      ({ id, problem }) =>
        html`<section class="banner notice warn" role="status">
          <p class="body" tabindex="0">
            <b>${other ? shortId(id) : 'This run'} is drawn from its pose track.</b> ${problem}
          </p>
        </section>`,
    );

  const instructions = () =>
    html`<p class="note">Version ${run.instructionsVersion}, as of the decision shown.</p>
      ${run.instructions ? html`<p class="verbatim">${run.instructions}</p>` : html`<p class="empty">There were none.</p>`}`;

  return {
    status: () => ({ text: other ? 'Comparison' : 'Replay', tone: 'info' }),
    toolbar,
    toolbarTitle: 'Record',
    banner,
    strip,
    transport,
    wide: comparison !== null,
    tabs: () => [
      ...(comparison && other ? [{ title: 'Compare', render: () => comparisonPanel(run, other, comparison) }] : []),
      timeline,
      ...(canExplain ? [{ title: WHY, render: () => why.render() }] : []),
      ...(other ? [] : [{ title: 'Result', render: () => resultPanel(workspace, playback.result, origin) }]),
      { title: 'Plots', render: () => plots.element },
      { title: 'Instructions', render: instructions },
    ],
    traces: () => why.traces,
    decisions: () => playback.decisions,
    shortcuts: [
      { keys: ['p', ' '], does: 'Play or pause', run: toggle },
      { keys: ['ArrowLeft'], does: 'Previous decision', run: () => run.step(-1) },
      { keys: ['ArrowRight'], does: 'Next decision', run: () => run.step(1) },
      { keys: ['n'], does: 'Restart', run: () => run.seek(0) },
      { keys: ['f'], does: 'Fork from this decision', run: fork },
    ],
  };
}
