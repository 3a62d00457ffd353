/**
 * Saves the tab's session as a scenario file, or opens one.
 *
 * @import { OwnRun } from '../run/own.js'
 */

import { html, nothing, render } from '/vendor/lit-html/lit-html.js';
import { withQuery } from '../api.js';
import { navigate } from '../router.js';
import { fileButton } from './file-button.js';
import { icon } from './icons.js';
import { notify } from './toasts.js';
import { addDialog, dialogContent } from './widgets.js';

/** The server's limit. The text travels in the socket's address. */
const MAX_SCENARIO_BYTES = 16 << 10;
/** This only picks the page. The server reads the file, and says what is wrong with it. */
const WORLD_LINE = /^\s*world\s*=\s*["']([a-z]+)["']/m;

/** @param {OwnRun} run */
export function openScenarioDialog(run) {
  run.applyInstructions();
  const dialog = addDialog('Scenario');
  /** @param {File[]} files */
  async function open([file]) {
    dialog.close();
    if (file.size > MAX_SCENARIO_BYTES)
      return notify('That file is over 16 KB. Run it with jevsim run --scenario.', 'bad');
    const scenario = await file.text();
    if (!scenario.trim()) return notify('That file is empty.', 'bad');
    navigate(withQuery(`/${scenario.match(WORLD_LINE)?.[1] ?? run.world}`, { scenario }));
  }
  const body = html`<div class="confirm">
    <p>
      A scenario file holds the map, the seed, the settings, and what was done during the run, such as a hazard. Any
      brain can run it again, here or with <code>jevsim run --scenario</code>.
    </p>
    ${run.expect.length > 0 ? html`<p>This one expects <code>${run.expect.join(', ')}</code>.</p>` : nothing}
    <div class="row">
      ${fileButton('Open a file', { accept: '.toml' }, open)}
      <a class="button primary" href="/api/sessions/${encodeURIComponent(run.session)}/scenario.toml" download>
        ${icon('download')}Save this session
      </a>
    </div>
  </div>`;
  render(dialogContent('Scenario', body), dialog);
  dialog.showModal();
}
