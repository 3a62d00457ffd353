/**
 * Small controls that several pages share.
 *
 * @import { RunResult } from 'jevsim-protocol'
 */

import { live } from '/vendor/lit-html/directives/live.js';
import { repeat } from '/vendor/lit-html/directives/repeat.js';
import { html, nothing } from '/vendor/lit-html/lit-html.js';
import { recordUrl } from '../api.js';
import { outcomeName, timeOfDay } from '../format.js';
import { icon } from './icons.js';

/** @typedef {{value: string, label: string, disabled?: boolean}} Option */

/** @param {Event} event */
export const valueOf = (event) => /** @type {HTMLInputElement} */ (event.currentTarget).value;

/**
 * @param {string} name
 * @param {Option[]} options
 * @param {string} chosen
 * @param {(value: string) => void} choose
 * @param {boolean} [disabled]
 */
export function picker(name, options, chosen, choose, disabled = false) {
  const change = (/** @type {Event} */ event) => choose(valueOf(event));
  return html`<label class="field">
    <span>${name}</span>
    <select aria-label=${name} ?disabled=${disabled} @change=${change}>
      ${options.map(
        ({ value, label, disabled }) =>
          html`<option value=${value} .selected=${live(value === chosen)} ?disabled=${disabled}>${label}</option>`,
      )}
    </select>
  </label>`;
}

/**
 * @template Value
 * @param {string} name
 * @param {readonly Value[]} values
 * @param {Value} chosen
 * @param {(value: Value) => void} choose
 * @param {(value: Value) => string} labelOf
 */
export function segments(name, values, chosen, choose, labelOf) {
  return html`<div class="segments" role="group" aria-label=${name}>
    ${values.map(
      (value) =>
        html`<button aria-pressed=${value === chosen} @click=${() => choose(value)}>${labelOf(value)}</button>`,
    )}
  </div>`;
}

/** @typedef {{title: string, render: () => unknown}} Tab */

/** @param {string} id @param {Tab[]} all @param {string} chosenTitle @param {(title: string) => void} choose */
export function tabs(id, all, chosenTitle, choose) {
  const chosen = all.find(({ title }) => title === chosenTitle) ?? all[0];
  /** @param {KeyboardEvent} event */
  const move = (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step) return;
    event.preventDefault();
    const index = (all.indexOf(chosen) + step + all.length) % all.length;
    choose(all[index].title);
    /** @type {HTMLElement} */ (event.currentTarget).querySelectorAll('button')[index].focus();
  };
  const button = (/** @type {Tab} */ tab) =>
    html`<button
      role="tab"
      aria-selected=${tab === chosen}
      aria-controls=${id}
      tabindex=${tab === chosen ? 0 : -1}
      @click=${() => choose(tab.title)}
    >
      ${tab.title}
    </button>`;
  const panel = (/** @type {Tab} */ tab) =>
    html`<div role="tabpanel" id=${id} aria-label=${tab.title} tabindex="0">${tab.render()}</div>`;
  // Keys keep the focus on its tab when another tab appears, and stop one panel opening where the last was scrolled to.
  const titleOf = (/** @type {Tab} */ { title }) => title;
  return html`<div class="tabs">
    <div role="tablist" @keydown=${move}>${repeat(all, titleOf, button)}</div>
    ${repeat([chosen], titleOf, panel)}
  </div>`;
}

/** @param {[name: string, value: unknown]} row */
const fact = ([name, value]) =>
  html`<div>
    <dt>${name}</dt>
    <dd>${value}</dd>
  </div>`;

/** @param {[name: string, value: unknown][]} rows */
export const facts = (rows) => html`<dl class="facts">${rows.map(fact)}</dl>`;

/** A row of figures for a toolbar, by name. @param {Record<string, unknown>} values */
export const toolbarFacts = (values) => html`<dl class="toolbar-facts">${Object.entries(values).map(fact)}</dl>`;

/**
 * A message over the scene. Only its body scrolls, so the ways forward are always in sight.
 * @param {string} tone
 * @param {string} title
 * @param {unknown} body
 * @param {unknown} [ways]
 */
export const banner = (tone, title, body, ways = nothing) =>
  html`<section class="banner ${tone}" role=${tone === 'bad' ? 'alert' : 'status'}>
    <h2>${title}</h2>
    <div class="body" tabindex="0">${body}</div>
    <div class="row">${ways}</div>
  </section>`;

/** @param {Pick<RunResult, 'outcome' | 'success'>} result */
export const outcomeBadge = ({ outcome, success }) =>
  html`<span class="badge ${success ? 'good' : ''}"
    >${success ? icon('check') : nothing}${outcomeName({ outcome, success })}</span
  >`;

/** @param {string} id */
export const exportLinks = (id) =>
  html`<a class="button" href=${recordUrl(id)} download="${id}.json">${icon('download')}JSON</a>
    <a class="button" href=${recordUrl(id, '/decisions.csv')} download="${id}.csv">${icon('download')}CSV</a>
    <a class="button" href=${recordUrl(id, '/run.mcap')} download="${id}.mcap">${icon('download')}MCAP</a>`;

/** Lists the lines, newest first. @param {{level: string, message: string, at_ms: number}[]} lines */
export function logLines(lines) {
  if (lines.length === 0) return html`<p class="empty">Nothing has been logged yet.</p>`;
  return html`<ol class="log">
    ${lines
      .toReversed()
      .map(
        ({ level, message, at_ms }) =>
          html`<li class=${level}>
            <time>${timeOfDay(at_ms)}</time
            ><span>${level === 'info' ? nothing : html`<b>${level}</b> `}${message}</span>
          </li>`,
      )}
  </ol>`;
}

/** @param {string} title @param {unknown} body @param {unknown} [tools] */
export function dialogContent(title, body, tools = nothing) {
  return html`<header>
      <h2>${title}</h2>
      ${tools}
      <form method="dialog"><button class="quiet" aria-label="Close">${icon('close')}</button></form>
    </header>
    ${body}`;
}

/** Puts an empty dialog in the page, which removes itself once it has been closed. @param {string} name */
export function addDialog(name) {
  const dialog = Object.assign(document.createElement('dialog'), { ariaLabel: name });
  dialog.addEventListener('close', () => dialog.remove());
  document.querySelector('.page')?.append(dialog);
  return dialog;
}

/** @param {string} title @param {string} message @param {unknown} [ways] What the user can do about it. */
export const problemPage = (title, message, ways = nothing) =>
  html`<section class="interlude" role="alert">
    <h1>${title}</h1>
    <p>${message}</p>
    <div class="row">${ways}</div>
  </section>`;
