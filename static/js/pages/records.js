/**
 * The library of saved runs: filter, open, compare, export, import and delete.
 *
 * @import { Summary } from 'jevsim-protocol'
 * @import { PageContext } from '../router.js'
 * @import { ImportedFile } from './record-import.js'
 */

import { live } from '/vendor/lit-html/directives/live.js';
import { repeat } from '/vendor/lit-html/directives/repeat.js';
import { html, nothing, render } from '/vendor/lit-html/lit-html.js';
import { ApiError, getJson, messageOf, recordUrl, request, withQuery } from '../api.js';
import { clock, dateTime, dollars, figure, shortId, words } from '../format.js';
import { navigate, replayUrl } from '../router.js';
import { loadProtocol } from '../schema.js';
import { confirm } from '../shell/confirm.js';
import { icon } from '../shell/icons.js';
import { notify } from '../shell/toasts.js';
import { outcomeBadge, picker } from '../shell/widgets.js';
import { visitor } from '../visitor.js';
import { Pager } from './pager.js';
import { importRecord, importReport } from './record-import.js';

const FILTERS = ['world', 'map', 'brain', 'outcome'];

/** @param {PageContext} context */
export async function show(context) {
  const library = new Library(context, await loadProtocol());
  // Another tab may have added or deleted records meanwhile.
  document.addEventListener('visibilitychange', () => document.hidden || library.load(), { signal: context.signal });
  await library.load();
}

class Library {
  #context;
  #protocol;
  #filters;
  /** @type {Pager<Summary>} */
  #pager;
  /** The values that each filter has in the whole store. @type {Record<string, {value: string, label?: string | null}[]>} */
  #choices = {};
  /** The records to compare. They stay selected across pages and filters. @type {Summary[]} */
  #selected = [];
  /** @type {{files: ImportedFile[], total: number} | null} */
  #latestImport = null;

  /** @param {PageContext} context @param {import('../schema.js').Protocol} protocol */
  constructor(context, protocol) {
    this.#context = context;
    this.#protocol = protocol;
    this.#filters = Object.fromEntries(FILTERS.map((name) => [name, context.query.get(name) ?? '']));
    this.#pager = new Pager({
      path: '/api/records',
      query: () => this.#filters,
      check: (summary) => protocol.checked('summary', summary),
      refresh: () => this.#render(),
      signal: context.signal,
    });
  }

  async load() {
    // If the server is in trouble, the list says so.
    this.#choices = await getJson('/api/records/filters', this.#context.signal).catch(() => this.#choices);
    await this.#pager.load();
  }

  /** @param {string} filter @param {string} value */
  #labelOf(filter, value) {
    if (filter === 'world' || filter === 'outcome') return words(value);
    return this.#choices[filter]?.find((choice) => choice.value === value)?.label || value;
  }

  /** @param {string} name @param {string} value */
  #filter(name, value) {
    this.#filters[name] = value;
    history.replaceState(null, '', withQuery('/records', this.#filters));
    this.#pager.load([]);
  }

  /** One good file opens at once. Anything else gets a report. @param {HTMLInputElement} input */
  async #import(input) {
    const chosen = [...(input.files ?? [])];
    input.value = '';
    if (chosen.length === 0) return;
    const { files } = (this.#latestImport = { files: /** @type {ImportedFile[]} */ ([]), total: chosen.length });
    for (const file of chosen) {
      this.#render();
      files.push(await importRecord(file, this.#protocol));
    }
    const [{ name, summary, isNew }] = files;
    if (files.length > 1 || !summary || this.#context.signal.aborted) return this.load();
    notify(isNew ? `Imported ${name}.` : `${name} was already here, so one copy is kept.`);
    navigate(replayUrl(summary.world, summary.id));
  }

  /** @param {Summary} summary */
  async #delete({ id, world, map, brain, started_at_ms }) {
    const which = `${words(world)} on ${this.#labelOf('map', map)} by ${brain}, ${dateTime(started_at_ms)}.`;
    if (!(await confirm('Delete this record?', `${which} This cannot be undone.`, 'Keep it', 'Delete'))) return;
    try {
      await request(recordUrl(id), { method: 'DELETE' });
      notify(`Deleted ${shortId(id)}.`);
    } catch (error) {
      if (!(error instanceof ApiError && error.code === 'not_found')) return notify(messageOf(error), 'bad');
      notify(`${shortId(id)} had already been deleted.`);
    }
    this.#selected = this.#selected.filter((selected) => selected.id !== id);
    await this.load();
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
    const title = [words(world), this.#labelOf('map', summary.map), objective].filter(Boolean).join(' · ');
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
        <a href=${replayUrl(world, id)}>${title}</a>
        <small>${dateTime(summary.started_at_ms)}<span class="minor"> · ${shortId(id)}</span></small>
      </th>
      <td class="brain">
        ${summary.brain}
        <small>Seed ${summary.seed}<span class="minor">, ${summary.assist}</span></small>
        ${parent ? html`<small>Fork of ${shortId(parent.record)}</small>` : nothing}
      </td>
      <td class="outcome">${outcomeBadge(summary)}<small class="when-narrow">Score ${figure(summary.score)}</small></td>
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
        <button class="quiet" aria-label="Delete ${shortId(id)}" title="Delete" @click=${() => this.#delete(summary)}>
          ${icon('trash')}
        </button>
      </td>
    </tr>`;
  };

  #table() {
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
        ${repeat(this.#pager.items, ({ id }) => id, this.#row)}
      </tbody>
    </table>`;
  }

  /** @param {string} name */
  #filterPicker = (name) => {
    const chosen = this.#filters[name];
    const values = new Set([...(this.#choices[name] ?? []).map(({ value }) => value), ...(chosen ? [chosen] : [])]);
    const options = [...values].map((value) => ({ value, label: this.#labelOf(name, value) }));
    options.sort((first, second) => first.label.localeCompare(second.label));
    return picker(words(name), [{ value: '', label: 'Any' }, ...options], chosen, (value) => this.#filter(name, value));
  };

  #importButton() {
    if (visitor.role === 'guest') return html`<a class="button" href="/sign-in">Sign in to import</a>`;
    const chooser = () => /** @type {HTMLInputElement} */ (this.#context.root.querySelector('input[type=file]'));
    return html`<button @click=${() => chooser().click()}>${icon('upload')}Import</button>
      <input type="file" hidden multiple accept=".json,application/json" @change=${() => this.#import(chooser())} />`;
  }

  #importReport() {
    const dismiss = () => {
      this.#latestImport = null;
      this.#render();
    };
    return this.#latestImport ? importReport(this.#latestImport.files, this.#latestImport.total, dismiss) : nothing;
  }

  #render() {
    const [first, second] = this.#selected;
    const compare = () => navigate(replayUrl(first.world, first.id, { compare: second.id }));
    const isPair = first && first.world === second?.world;
    const hints = ['Select two records to compare them.', 'Select one more.', 'Two are selected.'];
    const hint = second && !isPair ? 'These two are of different worlds.' : hints[this.#selected.length];
    const isFiltered = Object.values(this.#filters).some(Boolean);
    const whenEmpty = isFiltered
      ? 'No record matches these filters.'
      : 'No records yet. Every run that you start is saved here.';
    const page = html`<div class="library">
      <header>
        <h1>Records</h1>
        ${this.#importButton()}
        <button class="primary" ?disabled=${!isPair} @click=${compare}>Compare</button>
      </header>
      <search class="filters">${FILTERS.map(this.#filterPicker)}</search>
      <div class="stack">
        ${this.#importReport()}
        <div class="sheet">${this.#pager.list(() => this.#table(), whenEmpty)}</div>
      </div>
      <footer>
        <p class="note">${hint}</p>
        ${this.#pager.buttons()}
      </footer>
    </div>`;
    render(page, this.#context.root);
  }
}
