/**
 * Decisions and events over time: as a list, and as marks on a strip.
 *
 * @import { Decision, Event as RunEvent } from 'jevsim-protocol'
 * @import { Run } from '../run/run.js'
 */

import { guard } from '/vendor/lit-html/directives/guard.js';
import { repeat } from '/vendor/lit-html/directives/repeat.js';
import { html, nothing } from '/vendor/lit-html/lit-html.js';
import { clock, percent, words } from '../format.js';
import { STATUS_TONES, deciderOf, labelOf } from './decision-panel.js';

/** Laying out rows is most of what a seek costs. */
const FIRST_ROWS = 40;
const STRIP_WIDTH = 1000;

/** The list's tab, newest first. @param {Run} run @param {(decision: Decision) => void} choose */
export function timelineTab(run, choose) {
  let rows = FIRST_ROWS;
  const showMore = () => {
    rows *= 4;
    run.changed();
  };
  const list = () => timelineList(run, rows, choose, showMore);
  return { title: 'Timeline', render: () => html`<div>${guard([run.decision, run.events.at(-1), rows], list)}</div>` };
}

/** @param {Run} run @param {number} rows @param {(decision: Decision) => void} choose @param {() => void} showMore */
function timelineList(run, rows, choose, showMore) {
  const total = run.decisions.length + run.events.length;
  if (total === 0) return html`<p class="empty">Decisions and events appear here as they happen.</p>`;
  const entries = [...run.events.slice(-rows), ...run.decisions.slice(-rows)]
    .sort((first, second) => first.tick - second.tick)
    .slice(-rows)
    .reverse();
  /** @param {Decision | RunEvent} entry */
  const row = (entry) => {
    const time = html`<time>${clock(entry.tick / run.stepsPerSecond)}</time>`;
    if (!('seq' in entry)) return html`<li class="event">${time}<span>${entry.message}</span></li>`;
    const probability = entry.probabilities?.[entry.choice ?? ''];
    const status = html`<span class="badge ${STATUS_TONES[entry.status]}">${words(entry.status)}</span>`;
    return html`<li>
      <button @click=${() => choose(entry)}>
        ${time}<span class="seq">${entry.seq}</span><span class="name">${labelOf(entry)}</span>
        ${entry.status === 'applied' ? nothing : status}
        <span class="share">${probability === undefined ? deciderOf(entry) : percent(probability)}</span>
      </button>
    </li>`;
  };
  const hasEarlier = total > entries.length;
  return html`<ol class="timeline">
      ${repeat(entries, (entry) => entry, row)}
    </ol>
    ${hasEarlier ? html`<p class="empty"><button @click=${showMore}>Show earlier</button></p>` : nothing}`;
}

/**
 * A decision is a bar, as tall as its confidence if it has one; an event is a dot above.
 * @param {{decisions: Decision[], events: RunEvent[]}} history
 * @param {number} lastTick
 */
export function stripMarks({ decisions, events }, lastTick) {
  const x = (/** @type {number} */ tick) => ((tick / Math.max(lastTick, 1)) * STRIP_WIDTH).toFixed(1);
  const bars = (/** @type {Decision['status']} */ wanted) =>
    decisions
      .filter(({ status }) => status === wanted)
      .map(({ tick, confidence }) => `M${x(tick)} 27v-${(4 + 12 * (confidence ?? 0.5)).toFixed(1)}`)
      .join('');
  const density = decisions.length > 200 ? 'dense' : '';
  return html`<svg
    class="marks ${density}"
    viewBox="0 0 ${STRIP_WIDTH} 28"
    preserveAspectRatio="none"
    aria-hidden="true"
  >
    <path class="applied" d=${bars('applied')} />
    <path class="stale" d=${bars('stale')} />
    <path class="held" d=${bars('held')} />
    <path class="failed" d=${bars('failed')} />
    <path class="events" d=${events.map(({ tick }) => `M${x(tick)} 4v.01`).join('')} />
  </svg>`;
}
