/** A long list, read a page at a time. It never shows rows that its latest request did not give. */

import { html } from '/vendor/lit-html/lit-html.js';
import { getJson, messageOf, withQuery } from '../api.js';

const PAGE_SIZE = 50;

/** @template Item */
export class Pager {
  /** @type {Item[]} */
  items = [];
  /** Why the latest request failed. */
  problem = '';
  /** @type {string | null} */
  #next = null;
  /** The cursor of each page that has been turned. @type {string[]} */
  #cursors = [];
  #loads = 0;
  #source;

  /**
   * @param {object} source
   * @param {string} source.path
   * @param {() => Record<string, string>} source.query
   * @param {(item: Item) => Item} [source.check] Throws for an item that cannot be shown.
   * @param {() => void} source.refresh
   * @param {AbortSignal} source.signal
   */
  constructor(source) {
    this.#source = source;
  }

  /** @param {string[]} cursors An empty list means the first page. @returns {Promise<void>} */
  async load(cursors = this.#cursors) {
    const { path, query, check = (item) => item, refresh, signal } = this.#source;
    const thisLoad = ++this.#loads;
    this.#cursors = cursors;
    const page = await getJson(withQuery(path, { ...query(), limit: PAGE_SIZE, after: cursors.at(-1) }), signal)
      .then(({ items, next }) => ({ items: items.map(check), next, problem: '' }))
      .catch((error) => ({ items: [], next: null, problem: messageOf(error) }));
    if (thisLoad !== this.#loads) return;
    // All the rows of a later page may have been deleted.
    if (page.items.length === 0 && !page.problem && cursors.length > 0) return this.load(cursors.slice(0, -1));
    [this.items, this.#next, this.problem] = [page.items, page.next, page.problem];
    refresh();
  }

  /** @param {() => unknown} table @param {string} whenEmpty */
  list(table, whenEmpty) {
    if (!this.problem) return this.items.length > 0 ? table() : html`<p class="empty">${whenEmpty}</p>`;
    return html`<div class="empty" role="alert">
      <p>The list could not be read. ${this.problem}</p>
      <button @click=${() => this.load()}>Try again</button>
    </div>`;
  }

  buttons() {
    const [cursors, next] = [this.#cursors, this.#next];
    return html`<button ?disabled=${cursors.length === 0} @click=${() => this.load(cursors.slice(0, -1))}>Newer</button>
      <button ?disabled=${!next} @click=${() => next && this.load([...new Set([...cursors, next])])}>Older</button>`;
  }
}
