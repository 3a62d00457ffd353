/** A question before something that cannot be undone. */

import { html, render } from '/vendor/lit-html/lit-html.js';
import { dialogContent } from './widgets.js';

/**
 * Resolves to whether the user agreed.
 * @param {string} title
 * @param {string} consequence
 * @param {string} noLabel
 * @param {string} yesLabel
 * @returns {Promise<boolean>}
 */
export function confirm(title, consequence, noLabel, yesLabel) {
  const dialog = Object.assign(document.createElement('dialog'), { ariaLabel: title });
  const form = html`<form method="dialog" class="confirm">
    <p>${consequence}</p>
    <div class="row"><button>${noLabel}</button><button class="danger" value="yes">${yesLabel}</button></div>
  </form>`;
  render(dialogContent(title, form), dialog);
  document.querySelector('.page')?.append(dialog);
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener('close', () => {
      dialog.remove();
      resolve(dialog.returnValue === 'yes');
    }),
  );
}
