/**
 * One decision in full: exactly what the brain was told, and exactly what it said.
 *
 * @import { Decision } from 'jevsim-protocol'
 * @import { Workspace } from './workspace.js'
 */

import { guard } from '/vendor/lit-html/directives/guard.js';
import { html, nothing } from '/vendor/lit-html/lit-html.js';
import { clock, words } from '../format.js';
import { visitor } from '../visitor.js';
import { candidateList, deciderOf, decisionFigures, labelOf, otherAnswers } from './decision-panel.js';
import { icon } from './icons.js';
import { snapshotForm } from './snapshot-form.js';
import { dialogContent, facts, tabs } from './widgets.js';

const JSON_TOKEN = /("(?:[^"\\]|\\.)*":?)/;

/** @param {unknown} value @param {string} whyNone */
function json(value, whyNone) {
  if (value === null || value === undefined) return html`<p class="empty">${whyNone}</p>`;
  const coloured = (/** @type {string} */ piece, /** @type {number} */ index) =>
    index % 2 ? html`<span class=${piece.endsWith(':') ? 'key' : 'string'}>${piece}</span>` : piece;
  return html`<pre class="json">
${guard([value], () => JSON.stringify(value, null, 2).split(JSON_TOKEN).map(coloured))}</pre>`;
}

/** @param {string} name @param {unknown} value */
function download(name, value) {
  const href = URL.createObjectURL(new Blob([JSON.stringify(value, null, 2)], { type: 'application/json' }));
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export class Inspector {
  #workspace;
  /** The decision that is shown, which stays while the run goes on. @type {Decision | null} */
  #decision = null;
  #tab = '';

  /** @param {Workspace} workspace */
  constructor(workspace) {
    this.#workspace = workspace;
  }

  /** @param {Decision | null} decision */
  open(decision) {
    if (!decision) return;
    this.#decision = decision;
    this.#workspace.openDialog('.inspector');
  }

  render() {
    const decision = this.#decision;
    return html`<dialog class="inspector" aria-label="Inspect a decision" @close=${() => this.#show(null)}>
      ${decision ? dialogContent(`Decision ${decision.seq}`, this.#body(decision), this.#tools(decision)) : nothing}
    </dialog>`;
  }

  /** @param {Decision | null} decision */
  #show(decision) {
    this.#decision = decision;
    this.#workspace.refresh();
  }

  /** @param {Decision} decision */
  #tools(decision) {
    const { mode, run } = this.#workspace;
    const all = mode.decisions();
    /** @param {number} step @param {'previous' | 'next'} name */
    const stepper = (step, name) => {
      const neighbour = all[all.indexOf(decision) + step];
      const go = () => neighbour && this.#show(neighbour);
      return html`<button aria-label="${words(name)} decision" aria-disabled=${!neighbour} @click=${go}>
        ${icon(name)}
      </button>`;
    };
    const save = () => download(`${run.world}-decision-${decision.seq}.json`, decision);
    return html`${stepper(-1, 'previous')}${stepper(1, 'next')}<button @click=${save}>${icon('download')}JSON</button>`;
  }

  /** @param {Decision} decision */
  #body(decision) {
    const { run, view, refresh } = this.#workspace;
    const notAsked = 'No model was asked for this decision. Situation has all that the brain could know.';
    const noReply = decision.request ? 'No valid reply came, and error bodies are never kept.' : notAsked;
    const instructions = run.instructionHistory[decision.instructions_version];
    const summary = () =>
      html`${facts([
        ['Decided by', deciderOf(decision)],
        ['Model', decision.model ?? '–'],
        ['Status', words(decision.status)],
        ['Asked at', clock(decision.asked_tick / run.stepsPerSecond)],
        ['Choice', labelOf(decision)],
        ['Rules would pick', labelOf(decision, decision.rules_choice)],
        ['Instructions', `Version ${decision.instructions_version}`],
        ['Requests', decision.requests ?? 0],
      ])}
      ${decisionFigures(decision)} ${decision.reason ? html`<p class="note reason">${decision.reason}</p>` : nothing}
      ${instructions ? html`<p class="verbatim">${instructions}</p>` : nothing}
      ${otherAnswers(decision, view.questions ?? {})}${candidateList(decision, { explain: true })}`;
    const knowledge = () => view.knowledge?.(decision.situation, decision.choice);
    const hasKnowledge = view.knowledge && run.fits('situation', decision.situation);
    const all = [
      { title: 'Summary', render: summary },
      ...(hasKnowledge ? [{ title: 'Knowledge', render: knowledge }] : []),
      { title: 'Request', render: () => json(decision.request, notAsked) },
      { title: 'Reply', render: () => json(decision.reply, noReply) },
      { title: 'Situation', render: () => json(decision.situation, 'This decision has no situation.') },
      ...(visitor.role === 'operator' ? [{ title: 'Snapshot', render: () => snapshotForm(run, decision) }] : []),
    ];
    return tabs('inspector-panel', all, this.#tab, (title) => {
      this.#tab = title;
      refresh();
    });
  }
}
