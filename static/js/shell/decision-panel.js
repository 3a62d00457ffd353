/**
 * The latest decision: what was on offer, how likely each was, and what came of it.
 *
 * @import { Candidate, Decision } from 'jevsim-protocol'
 * @import { Workspace } from './workspace.js'
 */

import { html, nothing } from '/vendor/lit-html/lit-html.js';
import { dollars, percent, words } from '../format.js';
import { icon } from './icons.js';
import { facts } from './widgets.js';

/** @type {Record<Decision['source'], string>} */
const WHY_NO_FIGURES = {
  model: 'No request was sent.',
  rules: 'Rules is plain code, the control to beat. It has no probabilities.',
  random: 'Random picks blindly, as the floor. It has no probabilities.',
  matcher: 'Matcher is a control that reads only the options, and never the state. It has no probabilities.',
  oracle: 'Oracle is a control that tries each move on a copy of the true world. It has no probabilities.',
  local: 'Only one move was on offer, so nobody was asked.',
  fallback: 'The model failed, so Rules took this decision.',
  hand: 'A person picked this move.',
};

const NO_PROBABILITIES = 'This model gave no probabilities, so the confidence floor does not apply.';
/** @type {Record<string, string>} */
const YES_OR_NO = { true: 'Yes', false: 'No' };
const ROWS_THAT_FIT = 10;

export const STATUS_TONES = { applied: 'good', held: 'warn', stale: '', failed: 'bad' };

/** @param {Decision} decision @param {string | null | undefined} [id] */
export const labelOf = ({ candidates, choice }, id = choice) =>
  candidates.find((candidate) => candidate.id === id)?.label ?? id ?? 'No choice';

/** @param {Decision} decision */
export function deciderOf({ source, brain }) {
  return {
    model: brain,
    rules: 'Rules',
    random: 'Random',
    matcher: 'Matcher',
    oracle: 'Oracle',
    local: 'Only option',
    fallback: 'Rules, as fallback',
    hand: 'By hand',
  }[source];
}

/**
 * @param {{candidates: Candidate[]} & Partial<Decision>} decision
 * @param {{pick?: (id: string) => void, explain?: boolean}} [how]
 */
export function candidateList({ candidates, choice, probabilities, rules_choice }, { pick, explain } = {}) {
  /** @param {Candidate} candidate */
  const row = ({ id, label, offered, risk }) => {
    const probability = probabilities?.[id];
    const role = id === choice ? 'chosen' : offered ? '' : 'rejected';
    const pickButton = () => html`<button aria-label="Pick ${label}" @click=${() => pick?.(id)}>Pick</button>`;
    const share = probability === undefined ? nothing : percent(probability);
    return html`<li class=${role} title=${risk ?? nothing}>
      <span class="fill" .style=${`width: ${(probability ?? 0) * 100}%`}></span>
      <span class="mark"
        >${role === 'chosen' ? icon('check') : role ? icon('close') : risk ? icon('warning') : nothing}</span
      >
      <span class="name">
        ${label}${role === 'chosen' ? html`<span class="unseen">, chosen</span>` : nothing}
        ${explain ? html`<small><code>${id}</code> ${risk}</small>` : nothing}
      </span>
      ${id === rules_choice ? html`<span class="tag" title="What Rules would have picked">Rules</span>` : nothing}
      <span class="share">${offered ? (pick ? pickButton() : share) : 'unsafe'}</span>
    </li>`;
  };
  return html`<ul class="candidates" aria-label="Candidates" tabindex="0">
    ${candidates.map(row)}
  </ul>`;
}

/** Puts the chosen first and the withheld last, so that what matters is never scrolled away. @param {Decision} decision */
function ranked(decision) {
  const rank = (/** @type {Candidate} */ { id, offered }) =>
    id === decision.choice ? 2 : offered ? (decision.probabilities?.[id] ?? 0) : -1;
  return { ...decision, candidates: decision.candidates.toSorted((first, second) => rank(second) - rank(first)) };
}

/** The answers to the world's other questions. @param {Decision} decision @param {Record<string, string>} labels */
export function otherAnswers({ answers, truths }, labels) {
  return Object.entries(labels).flatMap(([id, label]) => {
    const answer = answers?.[id];
    if (!answer) return [];
    const share =
      answer.type === 'choice_only'
        ? null
        : answer.type === 'noul'
          ? answer.noul
          : (answer.probabilities[answer.choice] ?? 0);
    const choice = answer.type === 'noul' ? '' : (YES_OR_NO[answer.choice] ?? words(answer.choice));
    const truth = truths?.[id] === undefined ? nothing : html`<small>in fact ${truths[id] ? 'yes' : 'no'}</small>`;
    return html`<div class="answer">
      <span>${label}</span>${truth}
      ${share === null ? html`<span class="spacer"></span>` : html`<span class="meter"><span .style=${`width: ${share * 100}%`}></span></span>`}
      <b>${choice} ${share === null ? nothing : percent(share)}</b>
    </div>`;
  });
}

/** @param {Decision} decision */
export function decisionFigures(decision) {
  const { source, answers, probabilities, confidence, requests, latency_ms, input_tokens, cost_usd } = decision;
  if (!requests) return html`<p class="note">${WHY_NO_FIGURES[source]}</p>`;
  const note = source !== 'model' ? WHY_NO_FIGURES[source] : answers && !probabilities ? NO_PROBABILITIES : '';
  return html`${note ? html`<p class="note">${note}</p>` : nothing}
  ${facts([
    ['Confidence', confidence?.toFixed(2) ?? '–'],
    ['Latency', typeof latency_ms === 'number' ? `${latency_ms} ms` : '–'],
    ['Tokens', (input_tokens ?? 0).toLocaleString('en-US')],
    ['Cost', dollars(cost_usd ?? 0)],
  ])}`;
}

/** @param {Workspace} workspace @param {boolean} isCramped */
export function decisionPanel({ run, view, mode, inspector }, isCramped) {
  const { decision, question } = run;
  const isOpen = question && (run.status !== 'running' || !decision);
  const isHeldUp = run.status === 'paused' && run.takesCommands;
  let body;
  if (question && isOpen) {
    body = html`<header>
        <h2>Decision ${question.seq}</h2>
        <span class="badge">${isHeldUp ? 'Open' : `Asking ${question.brain}…`}</span>
      </header>
      ${candidateList(question, { pick: run.takesCommands ? mode.pick : undefined })}`;
  } else if (decision) {
    const canPick = isHeldUp && decision.status === 'failed';
    const mayScroll = isCramped || decision.candidates.length > ROWS_THAT_FIT;
    body = html`<header>
        <h2>Decision ${decision.seq}</h2>
        <span class="badge ${STATUS_TONES[decision.status]}">${words(decision.status)}</span>
        <span class="decider">${deciderOf(decision)}</span>
        <button title="Inspect (I)" @click=${() => inspector.open(decision)}>${icon('inspect')}Inspect</button>
      </header>
      ${candidateList(mayScroll ? ranked(decision) : decision, { pick: canPick ? mode.pick : undefined })}
      ${decision.reason ? html`<p class="note reason">${decision.reason}</p>` : nothing}
      ${otherAnswers(decision, view.questions ?? {})}${decisionFigures(decision)}`;
  } else {
    body = html`<header><h2>Decision</h2></header>
      <ol class="primer">
        <li><b>Code offers moves</b>and works out where each one leads.</li>
        <li><b>The brain picks one.</b>A model also says how likely it found each.</li>
        <li><b>Code checks it again</b>against the world as it is by then, and carries it out.</li>
      </ol>`;
  }
  return html`<section class="decision" aria-label="Latest decision">${body}</section>`;
}
