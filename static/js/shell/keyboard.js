/** Single-key shortcuts, and the dialog that lists them. */

import { html } from '/vendor/lit-html/lit-html.js';
import { dialogContent } from './widgets.js';

/** @typedef {{keys: string[], does: string, run: () => unknown}} Shortcut */

/** @type {Record<string, string>} */
const KEY_NAMES = { ' ': 'Space', ArrowLeft: '←', ArrowRight: '→' };

/** The keys besides letters and digits with which a closed list would change its choice. */
const STEPS_A_LIST = /^(Arrow|Page|Home$|End$)/;

/** Whether the key is meant for a dialog, a control or the browser, and so is no shortcut. @param {KeyboardEvent} event */
export function isForControl({ target, key, ctrlKey, metaKey, altKey }) {
  const focused = /** @type {Element} */ (target);
  if (ctrlKey || metaKey || altKey || document.querySelector('dialog[open]')) return true;
  if (focused.matches('input[type=range]')) return key.startsWith('Arrow');
  return focused.matches('input, textarea') || (key === ' ' && focused.matches('button, summary, select'));
}

/**
 * A closed list would take a shortcut as the first letter of a choice, and an arrow as the next choice. Either could
 * pick a paid model, so only an open list may change.
 * @param {KeyboardEvent} event
 */
function guardClosedList(event) {
  const list = event.target;
  if (!(list instanceof HTMLSelectElement) || isForControl(event)) return;
  if (event.key.length === 1) event.preventDefault();
  // Safari has no `showPicker`, and opens the list on these keys by itself.
  if (STEPS_A_LIST.test(event.key) && list.showPicker) {
    event.preventDefault();
    list.showPicker();
  }
}

/** @param {() => Shortcut[]} shortcuts @param {AbortSignal} signal */
export function watchKeys(shortcuts, signal) {
  /** @param {KeyboardEvent} event */
  const press = (event) => {
    if (event.defaultPrevented || isForControl(event) || (event.repeat && !event.key.startsWith('Arrow'))) return;
    const shortcut = shortcuts().find(({ keys }) => keys.some((key) => key.toLowerCase() === event.key.toLowerCase()));
    if (!shortcut) return;
    event.preventDefault();
    shortcut.run();
  };
  addEventListener('keydown', press, { signal });
  addEventListener('keydown', guardClosedList, { signal });

  // A button or a list that kept the focus from a click would take the next Space.
  let usesPointer = false;
  const dropFocus = (/** @type {string} */ selector) => () => {
    const focused = /** @type {HTMLElement | null} */ (document.activeElement);
    if (usesPointer && focused?.matches(selector) && !focused.closest('dialog')) focused.blur();
  };
  addEventListener('pointerdown', () => (usesPointer = true), { signal });
  addEventListener('keydown', () => (usesPointer = false), { signal });
  addEventListener('click', dropFocus('button'), { signal });
  addEventListener('change', dropFocus('select'), { signal });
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
