/**
 * The dialog that connects a model: pick a server, pick one of its models, test it and use it.
 *
 * @import { Problem, TestReport } from './test-report.js'
 */

import { live } from '/vendor/lit-html/directives/live.js';
import { html, nothing, render } from '/vendor/lit-html/lit-html.js';
import { getJson, messageOf, request } from '../api.js';
import { dialogContent, picker, valueOf } from '../shell/widgets.js';
import { problemNote, testReport } from './test-report.js';

/** @typedef {{name: string, title: string, base_url: string, key_env: string | null, has_key: boolean}} Provider */
/** @typedef {{name: string, table: Record<string, string | number | null>, has_key: boolean}} Connected */
/** @typedef {{providers: Provider[], apis: string[], connected: Connected[]}} Overview */
/** @typedef {{id: string, usd_per_million_tokens: number | null, usd_per_million_output_tokens: number | null}} Listed */

const PROPOSED_LATENCY_MS = '200';
const NUMBERS = ['usd_per_million_tokens', 'usd_per_million_output_tokens', 'simulated_latency_ms'];
/** A change to any other field makes the last test worthless. */
const KEEPS_TEST = ['name', 'simulated_latency_ms'];
const BLANK = {
  provider: '',
  base_url: '',
  api: '',
  key: '',
  model: '',
  name: '',
  usd_per_million_tokens: '',
  usd_per_million_output_tokens: '',
  simulated_latency_ms: '',
};

/** @typedef {keyof typeof BLANK} Field */

/** A brain's name for a model's id, such as `llama3-2-1b` for `library/llama3.2:1b`. @param {string} id */
const nameFor = (id) =>
  (id.split('/').at(-1) ?? '')
    .toLowerCase()
    .replace(/:latest$|\.gguf$/, '')
    .replaceAll(/[^a-z0-9_]+/g, '-')
    .slice(0, 32);

/** @param {(name: string) => void} use */
export async function openDialog(use) {
  const dialog = document.createElement('dialog');
  new ConnectDialog(dialog, await getJson('/api/models'), use).refresh();
  Object.assign(dialog, { className: 'connect', ariaLabel: 'Connect a model' });
  // Removing the dialog also forgets a key that was typed into it.
  dialog.addEventListener('close', () => dialog.remove());
  addEventListener('popstate', () => dialog.close(), { once: true });
  document.querySelector('.page')?.append(dialog);
  dialog.showModal();
}

class ConnectDialog {
  #dialog;
  #overview;
  #use;
  /** The fields, as they are typed. */
  #draft = { ...BLANK };
  /** @type {Listed[]} */
  #listed = [];
  /** @type {TestReport | null} */
  #report = null;
  /** @type {Problem | null} */
  #problem = null;
  /** What is being waited for, if anything. */
  #busy = '';

  /** @param {HTMLDialogElement} dialog @param {Overview} overview @param {(name: string) => void} use */
  constructor(dialog, overview, use) {
    this.#dialog = dialog;
    this.#overview = overview;
    this.#use = use;
    this.#pickProvider(overview.providers[0].name);
  }

  get #provider() {
    return this.#overview.providers.find(({ name }) => name === this.#draft.provider);
  }

  refresh() {
    const form = html`<form @submit=${this.#submit}>
      <fieldset ?disabled=${this.#busy !== ''}>${this.#serverFields()}${this.#modelFields()}</fieldset>
      <div role="status">${this.#status()}</div>
      ${this.#problem ? problemNote(this.#problem) : nothing} ${this.#report ? this.#useFields() : nothing}
      <div class="row actions">
        <button value="test" class=${this.#report ? '' : 'primary'} ?disabled=${this.#busy !== ''}>Test</button>
        <button value="use" class=${this.#report ? 'primary' : ''} ?disabled=${this.#busy !== '' || !this.#report}>
          Use this model
        </button>
      </div>
    </form>`;
    render(dialogContent('Connect a model', html`${form}${this.#connected()}`), this.#dialog);
  }

  /**
   * @param {string} label
   * @param {Field} field
   * @param {{type?: string, hint?: string, required?: boolean}} [how]
   */
  #input(label, field, { type = 'text', hint = '', required = false } = {}) {
    return html`<label class="field">
      <span>${label}</span>
      <input
        type=${type}
        min="0"
        step=${field === 'simulated_latency_ms' ? 1 : 'any'}
        autocomplete="off"
        autocapitalize="off"
        spellcheck="false"
        placeholder=${hint}
        ?required=${required}
        .value=${live(this.#draft[field])}
        @input=${(/** @type {Event} */ event) => this.#set(field, valueOf(event))}
      />
    </label>`;
  }

  #serverFields() {
    const { providers, apis } = this.#overview;
    const servers = [
      ...providers.map(({ name, title }) => ({ value: name, label: title })),
      { value: '', label: 'Another server' },
    ];
    const apiOptions = [
      ...(this.#provider ? [{ value: '', label: 'The usual one for the model' }] : []),
      ...apis.map((api) => ({ value: api, label: api })),
    ];
    return html`${picker('Provider', servers, this.#draft.provider, (name) => {
      this.#pickProvider(name);
      this.refresh();
    })}
    ${this.#input('Address', 'base_url', { required: true, hint: 'http://127.0.0.1:8080' })}
    ${picker('API', apiOptions, this.#draft.api, (api) => this.#set('api', api))}
    ${this.#input('Key', 'key', { type: 'password', hint: this.#keyHint() })}`;
  }

  #keyHint() {
    const { name, base_url } = this.#draft;
    const saved = this.#overview.connected.find((model) => model.name === name && model.table.base_url === base_url);
    if (saved?.has_key) return 'Saved; type to replace it';
    const provider = this.#provider;
    if (!provider?.key_env || provider.base_url !== base_url) return 'Only if the server wants one';
    return provider.has_key ? `From ${provider.key_env}` : 'Kept on the server, for this address only';
  }

  #modelFields() {
    const isBilled = Boolean(this.#draft.key || this.#draft.usd_per_million_tokens || this.#provider?.key_env);
    const prices = html`<div class="pair">
        ${this.#input('Input', 'usd_per_million_tokens', { type: 'number' })}
        ${this.#input('Output', 'usd_per_million_output_tokens', { type: 'number' })}
      </div>
      <p class="note">Prices in dollars for a million tokens. Budgets are kept by them.</p>`;
    const options = this.#listed.map(({ id }) => ({ value: id, label: id }));
    const isListed = options.some(({ value }) => value === this.#draft.model);
    const model = isListed
      ? picker('Model', [...options, { value: '', label: 'Type another…' }], this.#draft.model, (id) =>
          this.#set('model', id),
        )
      : this.#input('Model', 'model', { required: true, hint: 'Its id' });
    return html`<div class="pair">${model}<button type="button" @click=${this.#list}>List models</button></div>
      ${isBilled ? prices : nothing}`;
  }

  #status() {
    if (this.#busy) {
      return html`<progress aria-label="Waiting"></progress>
        <p class="note">${this.#busy}</p>`;
    }
    return this.#report ? testReport(this.#report) : nothing;
  }

  #useFields() {
    const waits = this.#draft.simulated_latency_ms !== '';
    const toggle = () => this.#set('simulated_latency_ms', waits ? '' : PROPOSED_LATENCY_MS);
    const why = this.#report?.slow
      ? 'This model is too slow for real time: its answers would come late, or Rules would drive in its place.'
      : 'Otherwise the world moves on while the model thinks.';
    return html`${this.#input('Name', 'name', { required: true })}
      <label class="check">
        <input type="checkbox" .checked=${live(waits)} @change=${toggle} />The world waits for the model
      </label>
      <p class="note ${this.#report?.slow ? 'reason' : ''}">${why}</p>
      ${waits ? html`<div class="latency">${this.#input('Each answer counts as (ms)', 'simulated_latency_ms', { type: 'number' })}</div>` : nothing}`;
  }

  #connected() {
    const row = (/** @type {Connected} */ model) =>
      html`<li>
        <p><b>${model.name}</b> <small>${model.table.model} at ${model.table.base_url}</small></p>
        <button aria-label="Edit ${model.name}" @click=${() => this.#edit(model)}>Edit</button>
        <button class="danger" aria-label="Remove ${model.name}" @click=${() => this.#remove(model)}>Remove</button>
      </li>`;
    const { connected } = this.#overview;
    if (connected.length === 0) return nothing;
    return html`<section>
      <h3 class="eyebrow">Connected</h3>
      <ul>
        ${connected.map(row)}
      </ul>
    </section>`;
  }

  /** @param {typeof BLANK} draft */
  #startFrom(draft) {
    [this.#draft, this.#listed, this.#report, this.#problem] = [draft, [], null, null];
  }

  /** A key that was typed for one provider must not go to the next. @param {string} provider */
  #pickProvider(provider) {
    const base_url = this.#overview.providers.find(({ name }) => name === provider)?.base_url ?? '';
    this.#startFrom({ ...BLANK, provider, base_url, api: provider ? '' : 'chat' });
  }

  /** @param {Connected} model */
  #edit({ name, table }) {
    const fields = Object.keys(BLANK).map((field) => [field, String(table[field] ?? '')]);
    this.#startFrom({ ...Object.fromEntries(fields), name });
    this.refresh();
  }

  /** @param {Field} field @param {string} value */
  #set(field, value) {
    const draft = this.#draft;
    if (field === 'model') {
      if (draft.name === nameFor(draft.model)) draft.name = nameFor(value);
      const listed = this.#listed.find(({ id }) => id === value);
      draft.usd_per_million_tokens = String(listed?.usd_per_million_tokens ?? '');
      draft.usd_per_million_output_tokens = String(listed?.usd_per_million_output_tokens ?? '');
    }
    if (field === 'base_url') this.#listed = [];
    if (!KEEPS_TEST.includes(field)) this.#report = null;
    draft[field] = value;
    this.refresh();
  }

  /** @param {string} path @returns {Promise<any>} */
  async #post(path) {
    const filled = Object.entries(this.#draft).filter(([, text]) => text.trim() !== '');
    const body = Object.fromEntries(
      filled.map(([field, text]) => [field, NUMBERS.includes(field) ? Number(text) : text]),
    );
    const headers = { 'Content-Type': 'application/json' };
    return (await request(path, { method: 'POST', headers, body: JSON.stringify(body) })).json();
  }

  /** @param {string} doing @param {() => Promise<void>} work */
  async #while(doing, work) {
    [this.#busy, this.#problem] = [doing, null];
    this.refresh();
    await work().catch((error) => (this.#problem = { message: messageOf(error) }));
    this.#busy = '';
    this.refresh();
  }

  #list = () =>
    this.#while('Asking the server for its models…', async () => {
      const { items, error } = await this.#post('/api/model-list');
      [this.#listed, this.#problem] = [items, error];
      if (items.length === 0) this.#problem ??= { message: 'The server lists no models. Give it one, or type an id.' };
      else if (!this.#listed.some(({ id }) => id === this.#draft.model)) this.#set('model', items[0].id);
    });

  #test = () =>
    this.#while('Asking one question. A model that has to be loaded first can take a minute.', async () => {
      this.#report = null;
      /** @type {TestReport} */
      const report = await this.#post('/api/model-test');
      [this.#report, this.#problem] = [report.ok ? report : null, report.error];
      if (report.slow) this.#draft.simulated_latency_ms ||= PROPOSED_LATENCY_MS;
    });

  #connect = () =>
    this.#while('Saving…', async () => {
      const { name } = await this.#post('/api/models');
      this.#dialog.close();
      this.#use(name);
    });

  /** @param {Connected} model */
  #remove = ({ name }) =>
    this.#while('Removing…', async () => {
      await request(`/api/models/${encodeURIComponent(name)}`, { method: 'DELETE' });
      this.#overview = await getJson('/api/models');
    });

  /** @param {SubmitEvent} event */
  #submit = (event) => {
    event.preventDefault();
    return /** @type {HTMLButtonElement} */ (event.submitter).value === 'use' ? this.#connect() : this.#test();
  };
}
