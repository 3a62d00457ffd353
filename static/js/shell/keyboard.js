/** Single-key shortcuts, and the dialog that lists them. */

import { html } from '/vendor/lit-html/lit-html.js';
import { dialogContent } from './widgets.js';

/** @typedef {{keys: string[], does: string, run: () => unknown}} Shortcut */

/** @type {Record<string, string>} */
const KEY_NAMES = { ' ': 'Space', ArrowLeft: '←', ArrowRight: '→' };

/** Whether the key is meant for a dialog, a control or the browser, and so is no shortcut. @param {KeyboardEvent} event */
export function isSpokenFor(event) {
  const target = /** @type {Element} */ (event.target);
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector('dialog[open]')) return true;
  if (target.matches('input[type=range]')) return event.key.startsWith('Arrow');
  return target.matches('input, textarea, select') || (event.key === ' ' && target.matches('button, summary'));
}

/** @param {() => Shortcut[]} shortcuts @param {AbortSignal} signal */
export function watchKeys(shortcuts, signal) {
  /** @param {KeyboardEvent} event */
  const press = (event) => {
    if (event.defaultPrevented || isSpokenFor(event) || (event.repeat && !event.key.startsWith('Arrow'))) return;
    const shortcut = shortcuts().find(({ keys }) => keys.some((key) => key.toLowerCase() === event.key.toLowerCase()));
    if (!shortcut) return;
    event.preventDefault();
    shortcut.run();
  };
  addEventListener('keydown', press, { signal });
  /** A button that kept the focus from a click would take the next Space. @param {MouseEvent} event */
  const letGo = ({ detail }) => {
    const focused = document.activeElement;
    if (detail > 0 && focused instanceof HTMLButtonElement && !focused.closest('dialog')) focused.blur();
  };
  addEventListener('click', letGo, { signal });
}

/** @param {Shortcut[]} shortcuts @param {[keys: string, does: string][]} ownOfWorld */
export function keyboardHelp(shortcuts, ownOfWorld) {
  const named = (/** @type {string} */ key) => KEY_NAMES[key] ?? key.toUpperCase();
  const rows = [
    ...shortcuts.map(({ keys, does }) => [keys.map(named).join(' or '), does]),
    ...ownOfWorld,
    ['Arrows', 'With the scene in focus, move the camera; with Shift, turn it'],
  ];
  const list = html`<dl class="shortcuts">
    ${rows.map(
      ([keys, does]) =>
        html`<div>
          <dt><kbd>${keys}</kbd></dt>
          <dd>${does}</dd>
        </div>`,
    )}
  </dl>`;
  return html`<dialog class="help" aria-label="Keys">${dialogContent('Keys', list)}</dialog>`;
}
