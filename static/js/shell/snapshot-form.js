/**
 * Saves a decision with what is expected of it, for `jevsim check`.
 *
 * @import { Decision } from 'jevsim-protocol'
 * @import { Run } from '../run/run.js'
 */

import { keyed } from '/vendor/lit-html/directives/keyed.js';
import { html } from '/vendor/lit-html/lit-html.js';
import { messageOf, request, withQuery } from '../api.js';

/** @param {Run} run @param {Decision} decision @param {HTMLFormElement} form */
async function save(run, decision, form) {
  const { name, expect, note } = Object.fromEntries(new FormData(form));
  const instructions = run.instructionHistory[decision.instructions_version] ?? '';
  const body = JSON.stringify({ world: run.world, expect, note, instructions, situation: decision.situation });
  const headers = { 'Content-Type': 'application/json' };
  const response = await request(withQuery('/api/snapshots', { name: String(name) }), {
    method: 'POST',
    headers,
    body,
  });
  return `Saved. Ask it again with: jevsim check ${(await response.json()).name}`;
}

/** @param {Run} run @param {Decision} decision @param {string | null} [expected] The choice to suggest. */
export function snapshotForm(run, decision, expected = decision.choice ?? decision.rules_choice) {
  if (!decision.situation) return html`<p class="empty">This decision has no situation.</p>`;
  /** @param {SubmitEvent} event */
  const submit = async (event) => {
    event.preventDefault();
    const form = /** @type {HTMLFormElement} */ (event.currentTarget);
    const output = /** @type {HTMLOutputElement} */ (form.querySelector('output'));
    try {
      Object.assign(output, { value: await save(run, decision, form), className: 'saved' });
    } catch (error) {
      Object.assign(output, { value: messageOf(error), className: 'refused' });
    }
  };
  const moves = decision.candidates.filter(({ offered }) => offered).map(({ id }) => id);
  const form = html`<form class="snapshot" @submit=${submit}>
    <p class="note">
      Keep this situation as a test. <code>jevsim check</code> asks it again with the wording of the day, and says
      whether the answer is the one that you expect.
    </p>
    <label>Name <input name="name" required maxlength="64" value="${run.world}_${decision.seq}" /></label>
    <label>
      Expectation
      <input name="expect" required spellcheck="false" value="choice = ${expected}" />
    </label>
    <p class="note">
      Such as <code>choice = ${moves.slice(0, 2).join(' | ')}, p > 0.5</code>, or with <code>!=</code>, or with a
      question's id in place of <code>choice</code>. On offer here: <code>${moves.join(', ')}</code>.
    </p>
    <label>Note <input name="note" maxlength="1000" placeholder="Why that answer is right" /></label>
    <button class="primary">Save snapshot</button>
    <output></output>
  </form>`;
  return html`${keyed(decision, form)}`;
}
