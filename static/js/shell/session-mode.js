/**
 * What the workspace shows of a live session, to its own tab and to a watcher alike.
 *
 * @import { LiveRun } from '../run/live.js'
 * @import { Workspace } from './workspace.js'
 */

import { guard } from '/vendor/lit-html/directives/guard.js';
import { html, nothing } from '/vendor/lit-html/lit-html.js';
import { words } from '../format.js';
import { resultPanel } from './result.js';
import { stripMarks, timelineTab } from './timeline.js';
import { logLines } from './widgets.js';

const SHORTEST_STRIP_S = 30;
/** A quicker answer goes unremarked, or the status would flicker. */
const SLOW_ANSWER_MS = 1000;

/** @param {LiveRun} run */
function statusOf({ connection, status }) {
  if (connection.status === 'opening') return { text: 'Opening', tone: '' };
  if (connection.status === 'resuming') return { text: 'Reconnecting', tone: 'warn' };
  if (connection.status === 'lost') return { text: 'Disconnected', tone: 'bad' };
  const text = status === 'idle' ? 'Ready' : words(status);
  return { text, tone: { idle: '', running: 'good', deciding: 'good', paused: 'warn', ended: '' }[status] };
}

/** What the run is waiting for, if that is worth saying. @param {LiveRun} run */
function waitOf({ question, waiting, askedAtMs, isMoving, connection }) {
  if (!isMoving || connection.status !== 'open') return '';
  if (waiting) return waiting.message;
  const waitedMs = Date.now() - askedAtMs;
  if (!question || waitedMs < SLOW_ANSWER_MS) return '';
  return `Asking ${question.brain}: no answer for ${Math.floor(waitedMs / 1000)} s`;
}

/**
 * @param {Workspace} workspace
 * @param {LiveRun} run
 * @param {() => unknown} instructions The content of the Instructions tab.
 * @param {() => string} [remark] Words to show on the strip.
 */
export function sessionMode(workspace, run, instructions, remark = () => '') {
  function strip() {
    // The strip grows in steps, so that its marks stand still.
    const stepTicks = SHORTEST_STRIP_S * run.stepsPerSecond;
    const lastTick = (Math.floor(run.tick / stepTicks) + 1) * stepTicks;
    const text = waitOf(run) || remark();
    return html`<div class="strip live">
      <span class="elapsed" .style=${`width: ${(run.tick / lastTick) * 100}%`}></span>
      ${guard([run.decision, run.events.at(-1), lastTick], () => stripMarks(run, lastTick))}
      ${text ? html`<p class="remark">${text}</p>` : nothing}
    </div>`;
  }

  const timeline = timelineTab(run, (decision) => workspace.inspector.open(decision));
  // It comes with the run's end and not with the saved result, or a slow disk would move the tabs under the pointer.
  const resultTab = {
    title: 'Result',
    render: () => (run.result ? resultPanel(workspace, run.result) : html`<p class="empty">Saving the record…</p>`),
  };
  return {
    status: () => statusOf(run),
    strip,
    tabs: () => [
      timeline,
      ...(run.status === 'ended' ? [resultTab] : []),
      { title: 'Instructions', render: instructions },
      { title: 'Log', render: () => html`${guard([run.log], () => logLines(run.log))}` },
    ],
    decisions: () => run.decisions,
  };
}
