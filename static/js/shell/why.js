/**
 * "Why?" in a replay: the server's explanation of a failure, with its turning point shown in the scene.
 *
 * @import { Explanation, TurningPoint } from 'jevsim-protocol'
 * @import { ReplayRun } from '../run/replay.js'
 * @import { Trace } from '../scene/traces.js'
 * @import { Point } from '../worlds/contract.js'
 * @import { Workspace } from './workspace.js'
 */

import { html, nothing } from '/vendor/lit-html/lit-html.js';
import { getJson, messageOf, recordUrl, withQuery } from '../api.js';
import { clock, words } from '../format.js';
import { COLORS } from '../scene/paths.js';
import { visitor } from '../visitor.js';
import { labelOf } from './decision-panel.js';
import { icon } from './icons.js';
import { promptText } from './prompt.js';
import { snapshotForm } from './snapshot-form.js';

export const WHY = 'Why?';

/** @param {string} name @param {string} color @param {Point[]} path @returns {Trace[]} */
function traceOf(name, color, path) {
  const track = path.map((position, tick) => ({ tick, position }));
  return path.length > 0 ? [{ name, color, track, tick: path.length, position: path[path.length - 1] }] : [];
}

export class Why {
  #workspace;
  #run;
  #isAsked = false;
  /** @type {Explanation | null} */
  #explanation = null;
  #problem = '';
  /** @type {Trace[]} */
  #traces = [];

  /** @param {Workspace} workspace @param {ReplayRun} run */
  constructor(workspace, run) {
    this.#workspace = workspace;
    this.#run = run;
  }

  /** A run can arrive and still break its scenario's bounds, which only the explanation knows. */
  get mayHaveFailed() {
    const { result, header, verified } = this.#run.playback;
    return verified && (!result.success || Boolean(header.setup.expect?.length));
  }

  get traces() {
    return this.#workspace.tab === WHY ? this.#traces : [];
  }

  async #ask() {
    [this.#isAsked, this.#problem] = [true, ''];
    try {
      /** @type {Explanation} */
      const explanation = await getJson(recordUrl(this.#run.playback.id, '/explanation'), this.#workspace.signal);
      const point = explanation.turning_point;
      this.#explanation = explanation;
      if (point) {
        this.#traces = [
          ...traceOf('Taken', COLORS.rejected, point.path_taken),
          ...traceOf('Works', COLORS.chosen, point.better_path),
        ];
        if (this.#workspace.tab === WHY) this.#seek(point.seq);
      }
    } catch (error) {
      this.#problem = messageOf(error);
    }
    this.#workspace.refresh();
  }

  /** @param {number} seq */
  #decision(seq) {
    return this.#run.playback.decisions.find((decision) => decision.seq === seq);
  }

  /** @param {number} seq */
  #seek(seq) {
    this.#run.showDecision(this.#run.playback.decisions.findIndex((decision) => decision.seq === seq));
  }

  /** @param {number} seq @param {string} id */
  #label(seq, id) {
    const decision = this.#decision(seq);
    return decision ? labelOf(decision, id) : id;
  }

  /** @param {TurningPoint} point */
  #turningPoint({ seq, at_s, choice, better, goes_on_with, told }) {
    const [run, decision] = [this.#run, this.#decision(seq)];
    const fork = withQuery(`/${run.world}`, { fork: run.playback.id, at: seq, brain: goes_on_with, pick: better[0] });
    const forkTitle = `Picks ${this.#label(seq, better[0])}, and ${words(goes_on_with)} goes on from there`;
    const snapshot = decision && visitor.role === 'operator' && snapshotForm(run, decision, better.join(' | '));
    return html`<div class="row">
        ${visitor.role === 'link' ? nothing : html`<a class="button primary" href=${fork} title=${forkTitle}>${icon('fork')}Fork with the better move</a>`}
        <button @click=${() => this.#seek(seq)}>Go to ${clock(at_s)}</button>
      </div>
      <dl class="ways">
        <div class="taken">
          <dt>Taken</dt>
          <dd>${this.#label(seq, choice)}</dd>
        </div>
        <div class="works">
          <dt>Works</dt>
          <dd>${better.map((id) => this.#label(seq, id)).join(', ')}</dd>
        </div>
      </dl>
      ${
        told
          ? html`<details>
              <summary>What a model is told there</summary>
              ${promptText(told)}
            </details>`
          : nothing
      }
      ${
        snapshot
          ? html`<details>
              <summary>Save it as a snapshot</summary>
              ${snapshot}
            </details>`
          : nothing
      }`;
  }

  /** The explanation takes the server seconds, so it is asked for only once it is looked at. */
  render() {
    if (!this.#isAsked) this.#ask();
    if (this.#problem) {
      const again = () => {
        this.#isAsked = false;
        this.#workspace.refresh();
      };
      return html`<p class="note reason">${this.#problem}</p>
        <button @click=${again}>Try again</button>`;
    }
    if (!this.#explanation) return html`<p class="empty" role="status">Trying the other moves…</p>`;
    const { sentence, turning_point, costly } = this.#explanation;
    const costlyPicks = costly.map(
      ({ seq, at_s, choice, best }) =>
        html`<p class="costly">
          <button @click=${() => this.#seek(seq)}>Go to ${clock(at_s)}</button>
          <span>${this.#label(seq, choice)}, where the best was ${this.#label(seq, best)}.</span>
        </p>`,
    );
    return html`<div class="why">
      <p>${sentence}</p>
      ${turning_point ? this.#turningPoint(turning_point) : nothing}
      ${
        costly.length > 0
          ? html`<p class="eyebrow">The picks that cost most</p>
              ${costlyPicks}`
          : nothing
      }
    </div>`;
  }
}
