/**
 * Imports record files, and gives one account of what came of each.
 *
 * @import { Summary } from 'jevsim-protocol'
 * @import { Protocol } from '../schema.js'
 */

import { html, nothing } from '/vendor/lit-html/lit-html.js';
import { messageOf, request } from '../api.js';
import { counted } from '../format.js';
import { replayUrl } from '../router.js';
import { icon } from '../shell/icons.js';

/** @typedef {{name: string, summary?: Summary, isNew?: boolean, problem?: string}} ImportedFile */

/** @param {File} file @param {Protocol} protocol @returns {Promise<ImportedFile>} */
export async function importRecord(file, protocol) {
  try {
    const headers = { 'Content-Type': 'application/json' };
    const response = await request('/api/records', { method: 'POST', headers, body: file });
    const summary = protocol.checked('summary', await response.json());
    return { name: file.name, summary, isNew: response.status === 201 };
  } catch (error) {
    return { name: file.name, problem: messageOf(error) };
  }
}

/** @param {ImportedFile} file */
function line({ name, summary, isNew, problem }) {
  if (!summary) return html`<li class="refused"><b>${name}</b> ${problem}</li>`;
  return html`<li>
    <a href=${replayUrl(summary.world, summary.id)}>${name}</a>${isNew ? nothing : ' was already here'}
  </li>`;
}

/**
 * The list is in order of when runs began, so an imported one may be pages away. This links to each.
 * @param {ImportedFile[]} files Those that have been tried so far.
 * @param {number} total
 * @param {() => void} dismiss
 */
export function importReport(files, total, dismiss) {
  const [refused, taken] = [files.filter(({ summary }) => !summary), files.filter(({ summary }) => summary)];
  const added = taken.filter(({ isNew }) => isNew).length;
  const counts = { imported: added, 'already here': taken.length - added, refused: refused.length };
  const parts = Object.entries(counts).flatMap(([fate, count]) => (count > 0 ? `${count} ${fate}` : []));
  const isDone = files.length === total;
  return html`<section class="sheet import-report" aria-label="Import">
    <h2 aria-live="polite">
      ${isDone ? `${counted(total, 'file')}: ${parts.join(', ')}` : `Importing ${files.length + 1} of ${total}…`}
    </h2>
    <button class="quiet" aria-label="Dismiss" ?disabled=${!isDone} @click=${dismiss}>${icon('close')}</button>
    <ul tabindex="0">
      ${[...refused, ...taken].map(line)}
    </ul>
  </section>`;
}
