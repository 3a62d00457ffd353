/**
 * The pickers that set a live session up, and what it has spent.
 *
 * @import { BrainOffer } from 'jevsim-protocol'
 * @import { MapItem } from '../api.js'
 * @import { OwnRun } from '../run/own.js'
 */

import { live } from '/vendor/lit-html/directives/live.js';
import { html, nothing } from '/vendor/lit-html/lit-html.js';
import { getAll, messageOf } from '../api.js';
import { mayConnect, openConnect } from '../connect/index.js';
import { dollars, words } from '../format.js';
import { ASSISTS, BRIEFINGS } from './choices.js';
import { shareButton } from './sharing.js';
import { notify } from './toasts.js';
import { picker, toolbarFacts, valueOf } from './widgets.js';

/** No brain has an empty name. */
const CONNECT = { value: '', label: 'Connect a model…' };

/** @param {BrainOffer} brain */
function brainOption({ name, kind, paid, unavailable, sign_in_for }) {
  if (unavailable) return { value: name, label: `${name} (${sign_in_for ? 'sign in' : 'not set up'})` };
  return { value: name, label: kind !== 'model' ? `${words(name)} (control)` : paid ? `${name} (paid)` : name };
}

/** @param {OwnRun} run */
function connectModel(run) {
  // The list goes back to the present brain, in case the dialog is dismissed.
  run.changed();
  openConnect(async (name) => {
    try {
      run.brains = await getAll('/api/brains');
      run.chooseBrain(name);
    } catch (error) {
      notify(messageOf(error), 'bad');
    }
  });
}

/** @param {OwnRun} run */
export function brainPicker(run) {
  const options = [...run.brains.map(brainOption), ...(mayConnect() ? [CONNECT] : [])];
  const choose = (/** @type {string} */ brain) =>
    brain === CONNECT.value ? connectModel(run) : run.chooseBrain(brain);
  const isCutOff = ['resuming', 'lost'].includes(run.connection.status);
  return picker('Brain', options, run.brain, choose, isCutOff);
}

/** @param {import('jevsim-protocol').Budget} budget */
const leftToday = ({ daily_usd, today_usd }) => dollars(Math.max(daily_usd - today_usd, 0));

/** Says that the brain costs money, or is empty if it is free. @param {OwnRun} run */
export const costWarning = ({ brainOffer, brain, budget }) =>
  brainOffer?.paid && budget ? `Each decision by ${brain} costs money. ${leftToday(budget)} left today.` : '';

/** The seed is taken only once the user has finished with the box. @param {OwnRun} run */
function seedBox(run) {
  /** @param {Event} event */
  const edit = (event) => {
    run.typedSeed = valueOf(event);
    run.changed();
  };
  return html`<label class="field seed">
    <span>Seed</span>
    <input
      type="number"
      min="0"
      max=${Number.MAX_SAFE_INTEGER}
      .value=${live(run.typedSeed ?? String(run.seed))}
      @input=${edit}
      @blur=${() => document.hasFocus() && run.applySeed()}
      @keydown=${(/** @type {KeyboardEvent} */ { key }) => key === 'Enter' && run.applySeed()}
    />
  </label>`;
}

/** @param {OwnRun} run @param {MapItem[]} maps @param {string} mapNoun @param {unknown} tools */
export function setupBar(run, maps, mapNoun, tools) {
  const { budget } = run;
  const options = maps.map(({ name, title, error }) => ({
    value: name,
    label: error ? `${name} (has an error)` : (title ?? name),
  }));
  // A fork may be on a map that only its record has.
  if (!maps.some(({ name }) => name === run.map)) options.push({ value: run.map, label: run.mapTitle });
  const spending =
    budget &&
    toolbarFacts({
      Spent: dollars(budget.session_usd),
      'Left today': leftToday(budget),
      Requests: `${budget.requests} / ${budget.max_requests}`,
    });
  return html`${picker(mapNoun, options, run.map, (map) => run.change({ map }))} ${brainPicker(run)}
    ${picker('Assist', ASSISTS, run.assist, (assist) => run.change({ assist }))}
    ${picker('Briefing', BRIEFINGS, run.briefing, (briefing) => run.change({ briefing }))} ${seedBox(run)}
    <div class="row">${tools}</div>
    <div class="spending">${spending ?? nothing}${shareButton('session', run.session)}</div>`;
}
