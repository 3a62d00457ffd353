/** The dialog that adds a city, from an OpenStreetMap file or a box to download. */

import { html, nothing } from '/vendor/lit-html/lit-html.js';
import { messageOf, withQuery } from '../../api.js';
import { percent } from '../../format.js';
import { dialogContent, facts } from '../../shell/widgets.js';

/** @typedef {{name: string, side: string, drivable_km: number, junctions: number, buildings: number, warnings: string[]}} Report */

const UNREACHABLE = 'The server cannot be reached, or broke the upload off. Check that jevsim is still running.';

/**
 * Unlike `fetch`, this says how much has been sent.
 * @param {string} url
 * @param {File | null} file
 * @param {(share: number) => void} onSent
 * @returns {Promise<Report>}
 */
const post = (url, file, onSent) =>
  new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open('POST', url);
    request.responseType = 'json';
    request.upload.onprogress = ({ loaded, total }) => onSent(loaded / total);
    request.onerror = () => reject(new Error(UNREACHABLE));
    request.onload = () => {
      if (request.status === 201) resolve(request.response);
      else reject(new Error(request.response?.error?.message ?? `The server answered ${request.status}.`));
    };
    request.send(file);
  });

export class MapImport {
  #refresh;
  /** How far the import is. `share` is null while that cannot be known. @type {{text: string, share: number | null} | null} */
  #progress = null;
  #problem = '';
  /** @type {Report | null} */
  #report = null;

  /** @param {() => void} refresh */
  constructor(refresh) {
    this.#refresh = refresh;
  }

  open = () => /** @type {HTMLDialogElement} */ (document.querySelector('.map-import')).showModal();

  render() {
    const form = html`<form class="drive-panel" @submit=${this.#submit}>
      <label>Name <input name="name" required autocomplete="off" placeholder="my_town" /></label>
      <label>File <input name="file" type="file" /></label>
      <p class="note">An .osm, .osm.gz, .osm.bz2, .osm.pbf or Overpass JSON file.</p>
      <label>Box <input name="bbox" autocomplete="off" placeholder="-123.17,49.26,-123.15,49.27" /></label>
      <p class="note">
        West, south, east and north in degrees, 1 to 2 km across. It crops the file; with no file, the server downloads
        it from OpenStreetMap.
      </p>
      <label>
        Traffic
        <select name="side">
          <option value="">Keeps to the local side</option>
          <option value="left">Keeps left</option>
          <option value="right">Keeps right</option>
        </select>
      </label>
      <button class=${this.#report ? '' : 'primary'} ?disabled=${this.#progress !== null}>Import</button>
      ${this.#problem ? html`<p class="problem" role="alert">${this.#problem}</p>` : nothing}
      <div class="drive-panel" role="status">${this.#status()}</div>
    </form>`;
    return html`<dialog class="map-import" aria-label="Add a city">${dialogContent('Add a city', form)}</dialog>`;
  }

  #status() {
    if (this.#progress) {
      const { text, share } = this.#progress;
      return html`<progress aria-label="Import" value=${share ?? nothing}></progress>
        <p>${text}</p>`;
    }
    if (!this.#report) return nothing;
    const { name, side, drivable_km, junctions, buildings, warnings } = this.#report;
    return html`${facts([
        ['Lanes', `${drivable_km} km`],
        ['Junctions', junctions],
        ['Buildings', buildings],
        ['Keeps', side],
      ])}
      <a class="button primary" href=${withQuery('/drive', { map: name })}>Drive in ${name}</a>
      ${warnings.map((warning) => html`<p class="note reason">${warning}</p>`)}`;
  }

  /** @param {SubmitEvent} event */
  #submit = async (event) => {
    event.preventDefault();
    const fields = new FormData(/** @type {HTMLFormElement} */ (event.currentTarget));
    const [name, bbox, side] = ['name', 'bbox', 'side'].map((field) => String(fields.get(field)).trim());
    const chosen = /** @type {File} */ (fields.get('file'));
    const file = chosen.name ? chosen : null;
    /** @param {string} text @param {number | null} share */
    const show = (text, share = null) => {
      this.#progress = { text, share };
      this.#refresh();
    };
    const sent = (/** @type {number} */ share) =>
      share < 1 ? show(`Uploading: ${percent(share)}`, share) : show('Building the lanes and junctions…');
    [this.#problem, this.#report] = ['', null];
    try {
      if (!file && !bbox) throw new Error('Choose a file, or enter a box.');
      // The server would take an empty body for no file, and download the box.
      if (file?.size === 0) throw new Error('The file is empty. Export the area from openstreetmap.org again.');
      if (file) sent(0);
      else show('Downloading the box and building its lanes. A busy server can take minutes.');
      this.#report = await post(withQuery('/api/maps', { name, bbox, side }), file, sent);
    } catch (error) {
      this.#problem = messageOf(error);
    }
    this.#progress = null;
    this.#refresh();
  };
}
