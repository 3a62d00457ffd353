/**
 * What went wrong: an evaluation's failures by reason, and a hunt's finds. Each leads to its replay.
 *
 * @import { FailureGroup, Summary, Turning } from './api.js'
 */

import { html, nothing } from '/vendor/lit-html/lit-html.js';
import { withQuery } from '../api.js';
import { clock, counted, words } from '../format.js';
import { navigate, replayUrl } from '../router.js';
import { icon } from '../shell/icons.js';
import { facts } from '../shell/widgets.js';
import { keepRecord, whileBusy } from './api.js';
import { brainName, section } from './parts.js';

/**
 * @typedef {object} Find
 * @property {string} sentence
 * @property {string[]} ingredients
 * @property {boolean} is_minimal
 * @property {number} found
 * @property {number} failed_again
 * @property {number} repeats
 * @property {Turning | null} turning_point
 * @property {string} record Its file, whose name has the find's number.
 */
/** @typedef {{runs: number, shrink_runs: number, failed_runs: number, hopeless_runs: number, unsorted_runs: number, failures: Find[]}} HuntResult */
/** @typedef {(run: number) => unknown} Ways */

/** The buttons that open a run of the evaluation `id`. @param {string} id @param {AbortSignal} signal @returns {Ways} */
export const waysInto = (id, signal) => (run) => {
  const open = (/** @type {(world: string, record: string) => string} */ addressOf) =>
    whileBusy(async () => {
      const { world, record } = await keepRecord(id, run, signal);
      navigate(addressOf(world, record));
    });
  return html`<div class="row">
    <button
      title="Replay it at its turning point"
      @click=${open((world, record) => replayUrl(world, record, { why: 1 }))}
    >
      ${icon('inspect')}Why?
    </button>
    <button @click=${open((world, record) => withQuery(`/${world}`, { scenario_of: record }))}>
      ${icon('play')}Open live
    </button>
  </div>`;
};

/** @param {Turning | null} turning */
const turningNote = (turning) =>
  turning
    ? html`<p class="note">
        At ${clock(turning.at_s)} it picked <code>${turning.choice}</code>, where <code>${turning.better}</code> would
        have worked.
      </p>`
    : nothing;

/** @param {Summary} summary @param {Ways} ways */
export function failureSection({ failures, brains }, ways) {
  /** @param {FailureGroup} group @param {number} index */
  const reasonOf = ({ reason, fair, runs, examples }, index) =>
    html`<details ?open=${index === 0}>
      <summary>
        ${words(reason)} <small>${counted(runs, 'run')}</small>
        ${fair ? nothing : html`<span class="badge warn">no move would have saved it</span>`}
      </summary>
      <ul class="cases">
        ${examples.map(
          ({ run, condition, map, seed, turning_point }) =>
            html`<li>
              <div>${condition} <small>${map}, seed ${seed}</small>${turningNote(turning_point)}</div>
              ${ways(run)}
            </li>`,
        )}
      </ul>
    </details>`;
  const blocks = Object.entries(brains).flatMap(([name, { kind }], place) => {
    const own = failures.filter(({ brain }) => brain === name);
    if (own.length === 0) return [];
    const count = own.reduce((sum, { runs }) => sum + runs, 0);
    return html`<details class="failures" ?open=${kind === 'model' || place === 0}>
      <summary>${brainName(name, kind)} <small>${counted(count, 'failed run')}</small></summary>
      ${own.map(reasonOf)}
    </details>`;
  });
  return section('Failures', blocks.length > 0 ? blocks : html`<p class="empty">No run has failed.</p>`);
}

/** @param {HuntResult} hunt @param {Ways} ways */
export function huntSections(hunt, ways) {
  /** @param {Find} find */
  const item = ({ sentence, ingredients, is_minimal, found, failed_again, repeats, turning_point, record }) =>
    html`<li>
      <div>
        <h3>${words(sentence)}</h3>
        <div class="row">${ingredients.map((ingredient) => html`<span class="badge info">${ingredient}</span>`)}</div>
        <p class="note">
          It accounts for ${counted(found, 'failed run')}.
          ${repeats > 0 ? `It failed again in ${failed_again} of ${counted(repeats, 'repeat')}.` : ''}
          ${is_minimal ? '' : 'The runs ran out before every ingredient was shown to be needed.'}
        </p>
        ${turningNote(turning_point)}
      </div>
      ${ways(Number(record.match(/\d+/)))}
    </li>`;
  const search = facts([
    ['Runs searched', hunt.runs],
    ['Failed, where the oracle passes', hunt.failed_runs],
    ['Failed by the oracle too', hunt.hopeless_runs],
    ['Runs to shrink the finds', hunt.shrink_runs],
  ]);
  const finds = html`<ul class="cases">
    ${hunt.failures.map(item)}
  </ul>`;
  const none = html`<p class="empty">The hunt found no scenario that this brain fails and the oracle passes.</p>`;
  const unsorted =
    hunt.unsorted_runs > 0 ? `No runs were left to shrink ${counted(hunt.unsorted_runs, 'other failure')}.` : '';
  return [section('Search', search), section('Finds', hunt.failures.length > 0 ? finds : none, unsorted)];
}
