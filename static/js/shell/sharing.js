/** The dialog that makes, shows and revokes the read-only link to a session, a record or an evaluation. */

import { html, nothing, render } from '/vendor/lit-html/lit-html.js';
import { messageOf, request } from '../api.js';
import { visitor } from '../visitor.js';
import { icon } from './icons.js';
import { notify } from './toasts.js';
import { dialogContent } from './widgets.js';

const ABOUT = {
  session: 'Anyone with the link can watch this session until it closes, without signing in. They cannot change it.',
  record: 'Anyone with the link can play and export this record, without signing in. They cannot change it.',
  evaluation: 'Anyone with the link can read and download this evaluation, without signing in. They cannot change it.',
};

/** @param {keyof typeof ABOUT} kind @param {string} id */
async function openSharing(kind, id) {
  const dialog = Object.assign(document.createElement('dialog'), { ariaLabel: `Share this ${kind}` });

  /** @param {string} link */
  async function copy(link) {
    dialog.querySelector('input')?.select();
    try {
      await navigator.clipboard.writeText(link);
      render(view(link, 'The link is on the clipboard.'), dialog);
    } catch {
      render(view(link, 'The link is selected. Copy it from there.'), dialog);
    }
  }

  /** @param {string | null} link @param {string} note @returns {unknown} */
  const view = (link, note) =>
    dialogContent(
      `Share this ${kind}`,
      html`<div class="confirm">
        <p>${ABOUT[kind]}</p>
        ${link ? html`<input readonly aria-label="Link" .value=${link} />` : nothing}
        <div class="row">
          <p class="note spacer" role="status">${note}</p>
          ${link ? html`<button class="danger" @click=${() => ask('DELETE', 'The link is revoked.')}>Revoke</button>` : nothing}
          <button class="primary" @click=${() => (link ? copy(link) : ask('POST'))}>
            ${link ? 'Copy' : 'Make a link'}
          </button>
        </div>
      </div>`,
    );

  /** @param {string} method */
  async function ask(method, note = '') {
    try {
      const { path } = await (await request(`/api/${kind}s/${encodeURIComponent(id)}/share`, { method })).json();
      render(view(path && location.origin + path, note), dialog);
      return true;
    } catch (error) {
      dialog.close();
      notify(messageOf(error), 'bad');
      return false;
    }
  }

  if (!(await ask('GET'))) return;
  dialog.addEventListener('close', () => dialog.remove());
  document.querySelector('.page')?.append(dialog);
  dialog.showModal();
}

/** There is no button on a server without users, where everyone sees everything already. @param {keyof typeof ABOUT} kind @param {string} id */
export const shareButton = (kind, id) =>
  visitor.account
    ? html`<button aria-label="Share" title="Share a read-only link" @click=${() => openSharing(kind, id)}>
        ${icon('share')}<span class="roomy">Share</span>
      </button>`
    : nothing;
