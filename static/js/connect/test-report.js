/** Shows what came of trying a model. */

import { html, nothing } from '/vendor/lit-html/lit-html.js';
import { dollars } from '../format.js';
import { facts } from '../shell/widgets.js';

/** @typedef {{message: string, server_said?: string | null}} Problem */

/**
 * @typedef {object} TestReport
 * @property {boolean} ok
 * @property {string} choice
 * @property {string} right_choice
 * @property {Record<string, number> | null} probabilities
 * @property {number} latency_ms
 * @property {boolean} slow
 * @property {number} cost_usd
 * @property {Problem | null} error
 */

/** The server's advice names keys of a settings file. Here they are the dialog's fields. */
const FIELDS = new Map([
  ['base_url', 'the address'],
  ['api', 'the API'],
  ['model', 'the model'],
  ['usd_per_million_tokens', 'The input price'],
  ['usd_per_million_output_tokens', 'The output price'],
]);

/** @param {string} message */
const inDialogWords = (message) =>
  message.replaceAll(/`(?:[\w.-]*\.)?(\w+)`:?/g, (whole, key) => FIELDS.get(key) ?? whole);

/** @param {Problem} problem */
export const problemNote = ({ message, server_said }) =>
  html`<div class="problem" role="alert">
    <p>${inDialogWords(message)}</p>
    ${server_said ? html`<p class="note">The server said: <q>${server_said}</q></p>` : nothing}
  </div>`;

/** @param {TestReport} report */
export function testReport({ choice, right_choice, probabilities, latency_ms, cost_usd }) {
  const notes = [
    choice === right_choice ? '' : `It works, but it picked ${choice} where ${right_choice} is plainly right.`,
    probabilities ? '' : 'It gives no probabilities, so the confidence floor and calibration will not apply.',
  ];
  return html`${facts([
    ['Answer', choice === right_choice ? 'Right' : 'Wrong'],
    ['Probabilities', probabilities ? 'Yes' : 'None'],
    ['Latency', latency_ms < 1000 ? `${latency_ms} ms` : `${(latency_ms / 1000).toFixed(1)} s`],
    ['Cost', dollars(cost_usd)],
  ])}
  ${notes.filter(Boolean).map((note) => html`<p class="note reason">${note}</p>`)}`;
}
