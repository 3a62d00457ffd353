/** Short messages that go away by themselves. */

import { html, render } from '/vendor/lit-html/lit-html.js';
import { icon } from './icons.js';

const SHOWN_FOR_MS = { good: 4000, bad: 12_000 };
const MOST_AT_ONCE = 3;

/** @type {{message: string, tone: string}[]} */
let toasts = [];

/** @param {typeof toasts} next */
function show(next) {
  toasts = next;
  const items = toasts.map(
    (toast) =>
      html`<div class="toast ${toast.tone}">
        <p>${toast.message}</p>
        <button class="quiet" aria-label="Dismiss" @click=${() => dismiss(toast)}>${icon('close')}</button>
      </div>`,
  );
  render(items, /** @type {HTMLElement} */ (document.getElementById('toasts')));
}

/** @param {object} toast */
const dismiss = (toast) => show(toasts.filter((other) => other !== toast));

/** @param {string} message @param {'good' | 'bad'} [tone] */
export function notify(message, tone = 'good') {
  const toast = { message, tone };
  show([...toasts.filter((other) => other.message !== message), toast].slice(-MOST_AT_ONCE));
  setTimeout(() => dismiss(toast), SHOWN_FOR_MS[tone]);
}
