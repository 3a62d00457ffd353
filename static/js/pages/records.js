/**
 * The library of saved runs: filter, open, compare, export, import and delete.
 *
 * @import { Summary } from 'jevsim-protocol'
 * @import { Page } from '../api.js'
 * @import { PageContext } from '../router.js'
 */

import { live } from '/vendor/lit-html/directives/live.js';
import { repeat } from '/vendor/lit-html/directives/repeat.js';
import { html, nothing, render } from '/vendor/lit-html/lit-html.js';
import { getJson, messageOf, recordUrl, request, withQuery } from '../api.js';
import { clock, dateTime, dollars, figure, shortId, words } from '../format.js';
import { navigate, replayUrl } from '../router.js';
import { loadProtocol } from '../schema.js';
import { icon } from '../shell/icons.js';
import { notify } from '../shell/toasts.js';
import { dialogContent, outcomeBadge, picker, valueOf } from '../shell/widgets.js';

const PAGE_SIZE = 50;
const FILTERS = /** @type {const} */ (['world', 'map', 'brain', 'outcome']);

/** @param {PageContext} context */
export async function show(context) {
  await new Library(context, await loadProtocol()).load();
}

class Library {
  #context;
  #protocol;
  #filters;
  /** @type {Page<Summary>} */
  #page = { items: [], next: null };
  /** The cursor of each page that has been turned. @type {(string | null)[]} */
  #cursors = [];
  /** They stay selected across pages and filters. @type {Summary[]} */
  #selected = [];
  /** @type {Summary | null} */
  #deleting = null;
  /** Values seen so far, to suggest in the filters. */
  #seen = { map: new Set(), brain: new Set(), outcome: new Set() };
  #latestLoad = 0;

  /** @param {PageContext} context @param {import('../schema.js').Protocol} protocol */
  constructor(context, protocol) {
    this.#context = context;
    this.#protocol = protocol;
    this.#filters = Object.fromEntries(FILTERS.map((name) => [name, context.query.get(name) ?? '']));
  }

  async load() {
    const thisLoad = ++this.#latestLoad;
    const query = { ...this.#filters, limit: PAGE_SIZE, after: this.#cursors.at(-1) };
    /** @type {Page<Summary>} */
    const page = await getJson(withQuery('/api/records', query), this.#context.signal);
    if (thisLoad !== this.#latestLoad) return;
    for (const summary of page.items) {
      this.#protocol.checked('summary', summary);
      for (const name of /** @type {const} */ (['map', 'brain', 'outcome'])) this.#seen[name].add(summary[name]);
    }
    this.#page = page;
    this.#render();
  }

  /** Does something, then shows the list as it stands. @param {() => unknown} change */
  async #reloadAfter(change) {
    try {
      await change();
      await this.load();
    } catch (error) {
      if (!this.#context.signal.aborted) notify(messageOf(error), 'bad');
    }
  }

  /** @param {string} name @param {string} value */
  #filter(name, value) {
    this.#filters[name] = value.trim();
    history.replaceState(null, '', withQuery('/records', this.#filters));
    this.#reloadAfter(() => (this.#cursors = []));
  }

  /** One file opens at once; several are listed. @param {HTMLInputElement} input */
  async #import(input) {
    const files = [...(input.files ?? [])];
    input.value = '';
    for (const file of files) {
      try {
        const headers = { 'Content-Type': 'application/json' };
        const response = await request('/api/records', { method: 'POST', headers, body: file });
        const { world, id } = this.#protocol.checked('summary', await response.json());
        notify(
          response.status === 201 ? `Imported ${file.name}.` : `${file.name} was already here, so one copy is kept.`,
        );
        if (files.length === 1 && !this.#context.signal.aborted) navigate(replayUrl(world, id));
      } catch (error) {
        notify(`${file.name} was not imported. ${messageOf(error)}`, 'bad');
      }
    }
  }

  /** @param {Summary} summary */
  async #delete({ id }) {
    await request(recordUrl(id), { method: 'DELETE' });
    this.#selected = this.#selected.filter((selected) => selected.id !== id);
    notify(`Deleted ${shortId(id)}.`);
  }

  /** @param {Summary} summary */
  #row = (summary) => {
    const { id, world, parent } = summary;
    const { objective } = /** @type {{objective?: string}} */ (summary.metrics ?? {});
    const others = this.#selected.filter((selected) => selected.id !== id);
    const isSelected = others.length < this.#selected.length;
    const toggle = () => {
      this.#selected = isSelected ? others : [...others.slice(-1), summary];
      this.#render();
    };
    const askToDelete = () => {
      this.#deleting = summary;
      this.#render();
      this.#context.root.querySelector('dialog')?.showModal();
    };
    return html`<tr class=${isSelected ? 'selected' : ''} data-id=${id}>
      <td>
        <input
          type="checkbox"
          aria-label="Select ${shortId(id)} to compare"
          .checked=${live(isSelected)}
          @change=${toggle}
        />
      </td>
      <th scope="row">
        <a href=${replayUrl(world, id)}>${words(world)} · ${summary.map}${objective ? ` · ${objective}` : ''}</a>
        <small>${dateTime(summary.started_at_ms)}<span class="minor"> · ${shortId(id)}</span></small>
      </th>
      <td class="brain">
        ${summary.brain}
        <small class="minor"
          >Seed ${summary.seed}, ${summary.assist}${parent ? `, fork of ${shortId(parent.record)}` : ''}</small
        >
      </td>
      <td>${outcomeBadge(summary)}</td>
      <td class="number minor">${figure(summary.score)}</td>
      <td class="number minor">${clock(summary.sim_seconds)}</td>
      <td class="number minor">${summary.decisions}</td>
      <td class="number minor">${dollars(summary.cost_usd)}</td>
      <td class="tools">
        <a
          class="button quiet minor"
          aria-label="Export ${shortId(id)}"
          title="Export"
          href=${recordUrl(id)}
          download="${id}.json"
          >${icon('download')}</a
        >
        <button class="quiet" aria-label="Delete ${shortId(id)}" title="Delete" @click=${askToDelete}>
          ${icon('trash')}
        </button>
      </td>
    </tr>`;
  };

  #table() {
    const { items } = this.#page;
    if (items.length === 0) {
      const isFiltered = Object.values(this.#filters).some(Boolean);
      return html`<p class="empty">
        ${isFiltered ? 'No record matches these filters.' : 'No records yet. Every run that you start is saved here.'}
      </p>`;
    }
    return html`<table class="list">
      <thead>
        <tr>
          <th><span class="unseen">Compare</span></th>
          <th>Run</th>
          <th>Brain</th>
          <th>Outcome</th>
          ${['Score', 'Time', 'Decisions', 'Cost'].map((name) => html`<th class="number minor">${name}</th>`)}
          <th><span class="unseen">Actions</span></th>
        </tr>
      </thead>
      <tbody>
        ${repeat(items, ({ id }) => id, this.#row)}
      </tbody>
    </table>`;
  }

  #filterBar() {
    const worlds = this.#context.worlds.map(({ id }) => ({ value: id, label: words(id) }));
    const typed = Object.entries(this.#seen).map(
      ([name, values]) =>
        html`<label class="field">
          <span>${words(name)}</span>
          <input
            list="${name}-values"
            placeholder="Any"
            autocapitalize="none"
            .value=${this.#filters[name]}
            @change=${(/** @type {Event} */ event) => this.#filter(name, valueOf(event))}
          />
          <datalist id="${name}-values">
            ${[...values].sort().map((value) => html`<option value=${value}></option>`)}
          </datalist>
        </label>`,
    );
    const setWorld = (/** @type {string} */ world) => this.#filter('world', world);
    return html`<search class="filters">
      ${picker('World', [{ value: '', label: 'Any' }, ...worlds], this.#filters.world, setWorld)}${typed}
    </search>`;
  }

  #confirmation() {
    const summary = this.#deleting;
    if (!summary) return nothing;
    return dialogContent(
      'Delete this record?',
      html`<form method="dialog" class="confirm">
        <p>
          ${words(summary.world)} on ${summary.map} by ${summary.brain}, ${dateTime(summary.started_at_ms)}. This cannot
          be undone.
        </p>
        <div class="row">
          <button>Keep it</button>
          <button class="danger" @click=${() => this.#reloadAfter(() => this.#delete(summary))}>Delete</button>
        </div>
      </form>`,
    );
  }

  #render() {
    const { root } = this.#context;
    const [first, second] = this.#selected;
    const { next } = this.#page;
    const compare = () => navigate(replayUrl(first.world, first.id, { compare: second.id }));
    const isPair = first && first.world === second?.world;
    const hints = ['Select two records to compare them.', 'Select one more.', 'Two are selected.'];
    const hint = second && !isPair ? 'These two are of different worlds.' : hints[this.#selected.length];
    const chooser = () => /** @type {HTMLInputElement} */ (root.querySelector('input[type=file]'));
    const page = html`<div class="library">
      <header>
        <h1>Records</h1>
        <button @click=${() => chooser().click()}>${icon('upload')}Import</button>
        <input
          type="file"
          hidden
          multiple
          accept=".json,application/json"
          @change=${() => this.#reloadAfter(() => this.#import(chooser()))}
        />
        <button class="primary" ?disabled=${!isPair} @click=${compare}>Compare</button>
      </header>
      ${this.#filterBar()}
      <div class="sheet">${this.#table()}</div>
      <footer>
        <p class="note">${hint}</p>
        <button ?disabled=${this.#cursors.length === 0} @click=${() => this.#reloadAfter(() => this.#cursors.pop())}>
          Newer
        </button>
        <button
          ?disabled=${!next}
          @click=${() => this.#cursors.includes(next) || this.#reloadAfter(() => this.#cursors.push(next))}
        >
          Older
        </button>
      </footer>
      <dialog aria-label="Delete a record">${this.#confirmation()}</dialog>
    </div>`;
    render(page, root);
  }
}
