/** A button that asks for a file, or for a folder. */

import { html, nothing } from '/vendor/lit-html/lit-html.js';
import { icon } from './icons.js';

/** @param {string} label @param {{accept?: string, isFolder?: boolean}} wanted @param {(files: File[]) => unknown} use */
export function fileButton(label, { accept, isFolder = false }, use) {
  const open = (/** @type {Event} */ { currentTarget }) =>
    /** @type {HTMLElement} */ (/** @type {Element} */ (currentTarget).nextElementSibling).click();
  /** @param {Event} event */
  const take = (event) => {
    const input = /** @type {HTMLInputElement} */ (event.currentTarget);
    const files = [...(input.files ?? [])];
    // Without this, choosing the same file again would not count as a change.
    input.value = '';
    if (files.length > 0) use(files);
  };
  return html`<button type="button" @click=${open}>${icon('upload')}${label}</button>
    <input type="file" hidden accept=${accept ?? nothing} ?webkitdirectory=${isFolder} @change=${take} />`;
}
