/** Imports an evaluation that ran elsewhere, from its folder or from an archive of it. */

import { html } from '/vendor/lit-html/lit-html.js';
import { messageOf, request } from '../api.js';
import { navigate } from '../router.js';
import { fileButton } from '../shell/file-button.js';
import { notify } from '../shell/toasts.js';
import { evaluationPage } from './api.js';

/** The server reads only these. A folder's records and reports can be far larger. */
const NEEDED_FILE = /^(plan\.json|summary\.json|runs.*\.jsonl|.*\.map)$/;

/** @param {File[]} files */
async function pack(files) {
  const needed = files.filter(({ name }) => NEEDED_FILE.test(name));
  if (!needed.some(({ name }) => name === 'plan.json')) {
    throw new Error('That folder has no plan.json. Choose the one that jevsim eval wrote.');
  }
  const { createTarGzip } = await import('/vendor/nanotar.js');
  const entries = needed.map(async (file) => ({ name: file.name, data: await file.arrayBuffer() }));
  return new Blob([/** @type {Uint8Array<ArrayBuffer>} */ (await createTarGzip(await Promise.all(entries)))]);
}

/** @param {Blob | Promise<Blob>} archive @param {AbortSignal} signal */
async function upload(archive, signal) {
  try {
    const headers = { 'Content-Type': 'application/gzip' };
    const response = await request('/api/evaluation-import', { method: 'POST', headers, body: await archive });
    const { id } = await response.json();
    if (!signal.aborted) navigate(evaluationPage(id));
  } catch (error) {
    notify(messageOf(error), 'bad');
  }
}

/** @param {AbortSignal} signal */
export const importButtons = (signal) =>
  html`${fileButton('Import a folder', { isFolder: true }, (files) => upload(pack(files), signal))}
  ${fileButton('Import an archive', { accept: '.gz,.tgz' }, ([file]) => upload(file, signal))}`;
