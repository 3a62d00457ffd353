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

/** Pages are short, because laying out rows is most of what a seek costs. */
const PAGE_ROWS = 40;
/** So many equal decisions become one row, since a car at a red light takes four a second. */
const REPEATS_TO_FOLD = 12;
const STRIP_WIDTH = 1000;

/** @typedef {Decision | RunEvent} Entry */
/** @typedef {(decision: Decision) => void} Choose */

/** Merges the two lists, oldest first. @param {RunEvent[]} events @param {Decision[]} decisions @returns {Entry[]} */
const inOrder = (events, decisions) => [...events, ...decisions].sort((first, second) => first.tick - second.tick);

/** @param {Run} run @param {Entry} entry @param {Choose} choose @param {{times?: number, isCurrent?: boolean}} [marks] */
function row(run, entry, choose, { times = 1, isCurrent = false } = {}) {
  const time = html`<time>${clock(entry.tick / run.stepsPerSecond)}</time>`;
  if (!('seq' in entry)) return html`<li class="event">${time}<span>${entry.message}</span></li>`;
  const probability = entry.probabilities?.[entry.choice ?? ''];
  const status = html`<span class="badge ${STATUS_TONES[entry.status]}">${words(entry.status)}</span>`;
  return html`<li>
    <button aria-current=${isCurrent ? 'step' : nothing} @click=${() => choose(entry)}>
      ${time}<span class="seq">${entry.seq}</span><span class="name">${labelOf(entry)}</span>
      ${times > 1 ? html`<span class="badge">${times} times</span>` : nothing}
      ${entry.status === 'applied' ? nothing : status}
      <span class="share">${probability === undefined ? deciderOf(entry) : percent(probability)}</span>
    </button>
  </li>`;
}

/** @param {Entry} one @param {Entry | undefined} other */
function isRepeatOf(one, other) {
  if (!other || !('seq' in one && 'seq' in other)) return false;
  return one.choice === other.choice && one.status === other.status && one.brain === other.brain;
}

/** The latest rows, newest first. A long repeat is one row, its latest. @param {Entry[]} entries @param {number} most */
function folded(entries, most) {
  const rows = [];
  for (let latest = entries.length - 1; latest >= 0 && rows.length < most;) {
    let repeats = 1;
    while (isRepeatOf(entries[latest], entries[latest - repeats])) repeats++;
    const times = repeats < REPEATS_TO_FOLD ? 1 : repeats;
    rows.push({ entry: entries[latest], times });
    latest -= times;
  }
  return rows;
}

/** A live run's list, newest first. @param {Run} run @param {Choose} choose */
export function timelineTab(run, choose) {
  let most = PAGE_ROWS;
  const showMore = () => {
    most *= 4;
    run.changed();
  };
  function list() {
    const rows = folded(inOrder(run.events, run.decisions), most + 1);
    if (rows.length === 0) return html`<p class="empty">Decisions and events appear here as they happen.</p>`;
    return html`<ol class="timeline">
        ${repeat(
          rows.slice(0, most),
          ({ entry }) => entry,
          ({ entry, times }) => row(run, entry, choose, { times }),
        )}
      </ol>
      ${rows.length > most ? html`<p class="empty"><button @click=${showMore}>Show earlier</button></p>` : nothing}`;
  }
  return { title: 'Timeline', render: () => html`<div>${guard([run.decision, run.events.at(-1), most], list)}</div>` };
}

/**
 * A record's list, oldest first: the page of it that holds the decision shown.
 * @param {Run} run
 * @param {{decisions: Decision[], events: RunEvent[]}} history
 * @param {Choose} choose
 */
export function recordedTimelineTab(run, { decisions, events }, choose) {
  function list() {
    const first = Math.floor(Math.max(run.decisions.length - 1, 0) / PAGE_ROWS) * PAGE_ROWS;
    const [earlier, later] = [decisions[first - 1], decisions[first + PAGE_ROWS]];
    const onPage = events.filter(({ tick }) => tick > (earlier?.tick ?? -1) && tick <= (later?.tick ?? Infinity));
    const entries = inOrder(onPage, decisions.slice(first, first + PAGE_ROWS));
    if (entries.length === 0) return html`<p class="empty">This run has no decisions or events.</p>`;
    const turn = (/** @type {string} */ label, /** @type {Decision | undefined} */ to) =>
      to ? html`<p class="empty"><button @click=${() => choose(to)}>${label}</button></p>` : nothing;
    requestAnimationFrame(() =>
      document.querySelector('.timeline [aria-current]')?.scrollIntoView({ block: 'nearest' }),
    );
    return html`${turn('Earlier', earlier)}
      <ol class="timeline">
        ${entries.map((entry) => row(run, entry, choose, { isCurrent: entry === run.decision }))}
      </ol>
      ${turn('Later', later)}`;
  }
  return { title: 'Timeline', render: () => html`<div>${guard([run.decision], list)}</div>` };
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
