/**
 * What the model sees: the words that stand for the latest decision, whoever took it.
 *
 * @import { Decision, Prompt } from 'jevsim-protocol'
 * @import { Workspace } from './workspace.js'
 */

import { guard } from '/vendor/lit-html/directives/guard.js';
import { html } from '/vendor/lit-html/lit-html.js';
import { messageOf, postJson } from '../api.js';
import { words } from '../format.js';
import { BRIEFINGS } from './choices.js';

/** Nobody reads faster, and a drive takes several decisions a second. */
const ASK_EVERY_MS = 500;

/** Lays a state out as an outline, which is easier to read than its JSON. @param {unknown} value @returns {unknown} */
function outline(value) {
  if (typeof value !== 'object' || value === null) return String(value);
  if (Array.isArray(value))
    return value.length > 0
      ? html`<ul>
          ${value.map((item) => html`<li>${outline(item)}</li>`)}
        </ul>`
      : 'none';
  return html`<ul>
    ${Object.entries(value).map(([key, item]) => html`<li><code>${key}</code> ${outline(item)}</li>`)}
  </ul>`;
}

/** @param {Prompt} prompt */
export const promptText = ({ state, questions }) =>
  html`<div class="prompt">
    ${Object.entries(questions).map(
      ([id, { instructions, options }]) =>
        html`<p class="eyebrow">Question: ${id}</p>
          <p class="verbatim">${instructions}</p>
          ${Object.keys(options).length > 0 ? outline(options) : ''}`,
    )}
    <p class="eyebrow">State</p>
    ${outline(state)}
  </div>`;

export class PromptPanel {
  #workspace;
  #isAsking = false;
  /** @type {{decision: Decision, prompt?: Prompt, problem?: string} | null} */
  #shown = null;

  /** @param {Workspace} workspace */
  constructor(workspace) {
    this.#workspace = workspace;
  }

  /** @param {Decision} decision */
  async #ask(decision) {
    const { run, signal, refresh } = this.#workspace;
    const instructions = run.instructionHistory[decision.instructions_version] ?? '';
    this.#isAsking = true;
    this.#shown = await postJson(
      '/api/prompt',
      { world: run.world, situation: decision.situation, instructions },
      signal,
    ).then(
      (prompt) => ({ decision, prompt }),
      (error) => ({ decision, problem: messageOf(error) }),
    );
    refresh();
    await new Promise((resolve) => setTimeout(resolve, ASK_EVERY_MS));
    this.#isAsking = false;
    if (run.decision !== this.#shown?.decision) refresh();
  }

  render() {
    const { decision, briefing } = this.#workspace.run;
    const about = BRIEFINGS.find(({ value }) => value === briefing)?.about;
    const note = html`<p class="note">Under <b>${words(briefing)}</b>, ${about}.</p>`;
    if (!decision?.situation) {
      this.#shown = null;
      return html`${note}
        <p class="empty">What a model is told appears here at the first decision.</p>`;
    }
    if (decision !== this.#shown?.decision && !this.#isAsking) this.#ask(decision);
    const shown = this.#shown;
    if (!shown?.prompt)
      return html`${note}
        <p class="empty">${shown?.problem ?? 'Loading…'}</p>`;
    const { prompt } = shown;
    return html`${note}
      <p class="note">This is decision ${shown.decision.seq}, in the server's present wording.</p>
      ${guard([prompt], () => promptText(prompt))}`;
  }
}
