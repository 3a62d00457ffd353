/**
 * A world's page: a live session, a fork, another's session, a replay or a comparison, as the address says.
 *
 * @import { PageContext } from '../router.js'
 * @import { Protocol } from '../schema.js'
 */

import { html, render } from '/vendor/lit-html/lit-html.js';
import { getAll, getJson, recordUrl } from '../api.js';
import { navigate, replayUrl } from '../router.js';
import { LiveRun } from '../run/live.js';
import { ReplayRun, loadPlayback } from '../run/replay.js';
import { adoptSession, sessionUrl, tabSession } from '../run/tab-session.js';
import { loadProtocol } from '../schema.js';
import { liveMode } from '../shell/live-mode.js';
import { watchMode } from '../shell/watch-mode.js';
import { problemPage } from '../shell/widgets.js';
import { Workspace } from '../shell/workspace.js';

const SETUP_KEYS = /** @type {const} */ (['map', 'brain', 'seed', 'assist']);

/** @param {PageContext} context */
export async function show(context) {
  const world = location.pathname.slice(1);
  const [protocol, module] = await Promise.all([loadProtocol(), import(`../worlds/${world}/index.js`)]);
  const record = context.query.get('record');
  const openSession = context.query.has('watch') ? openWatch : openLive;
  const opened = await (record
    ? openReplay(record, world, protocol, context)
    : openSession(world, protocol, context, module.setUpBy));
  if (!opened) return;
  const { run } = opened;
  const scenery = await getJson(run.sceneryUrl, context.signal).catch((error) => {
    // A record that did not verify has already said why, and is still shown.
    if (run instanceof ReplayRun && !run.playback.verified) return null;
    throw error;
  });
  const { createView } = scenery ? module : await import('../worlds/plain.js');
  await document.fonts.load('600 1em Inter');
  if (!context.signal.aborted) new Workspace({ ...context, ...opened, scenery, createView });
}

/** A tab has one session, so another world would end its run. @param {LiveRun} run @param {HTMLElement} root */
function askToLeave(run, root) {
  return new Promise((leave) => {
    const ways = html`<a class="button primary" href=${sessionUrl(run)}>Back to that run</a>
      <button @click=${leave}>End it and go on</button>`;
    const message = 'Opening another world ends it. It is then kept in Records, as abandoned.';
    render(problemPage(`A ${run.world} run is paused`, message, ways), root);
  });
}

/**
 * @param {string} world
 * @param {Protocol} protocol
 * @param {PageContext} context
 * @param {string[]} setUpBy
 */
async function openLive(world, protocol, { query, signal, root }, setUpBy = []) {
  const fork = query.get('fork');
  const [maps, forkedFrom] = await Promise.all([
    getAll('/api/maps', { world }),
    fork ? loadPlayback(fork, protocol, signal) : null,
  ]);
  const last = tabSession();
  if (last && last.world !== world && !['idle', 'ended'].includes(last.status)) await askToLeave(last, root);
  const isSame = (/** @type {LiveRun} */ run) =>
    run.world === world && SETUP_KEYS.every((key) => !query.has(key) || query.get(key) === String(run[key]));
  let run = last && !fork && isSame(last) ? last : null;
  if (!run) {
    const keys = fork ? ['fork', 'at', 'brain'] : SETUP_KEYS;
    run = await LiveRun.open(world, protocol, Object.fromEntries(keys.map((key) => [key, query.get(key)])), forkedFrom);
    if (signal.aborted) return run.close();
    adoptSession(run);
    if (last?.world === world && !fork) run.carryOver(last, setUpBy);
  }
  const live = run;
  // Coming back to this address must return to the fork, not make another.
  if (fork) history.replaceState(null, '', sessionUrl(live));
  signal.addEventListener('abort', () => live.pauseIfMoving());
  return {
    run: live,
    other: null,
    createMode: (/** @type {Workspace} */ workspace) => liveMode(workspace, live, maps),
  };
}

/** @param {string} world @param {Protocol} protocol @param {PageContext} context */
async function openWatch(world, protocol, { query, signal }) {
  const run = await LiveRun.open(world, protocol, { watch: query.get('watch') || 'none' }, null);
  if (signal.aborted) return run.close();
  signal.addEventListener('abort', () => run.close());
  return { run, other: null, createMode: (/** @type {Workspace} */ workspace) => watchMode(workspace, run) };
}

/**
 * @param {string} id
 * @param {string} world
 * @param {Protocol} protocol
 * @param {PageContext} context
 */
async function openReplay(id, world, protocol, { query, signal }) {
  const otherId = query.get('compare');
  const [{ replayMode }, playback, other, comparison] = await Promise.all([
    import('../shell/replay-mode.js'),
    loadPlayback(id, protocol, signal),
    otherId ? loadPlayback(otherId, protocol, signal) : null,
    otherId ? getJson(recordUrl(id, `/compare/${encodeURIComponent(otherId)}`), signal) : null,
  ]);
  if (playback.header.world !== world) {
    return navigate(replayUrl(playback.header.world, id, Object.fromEntries(query)), { replace: true });
  }
  if (comparison) protocol.checked('comparison', comparison);
  const run = new ReplayRun(playback, protocol, other);
  const decision = playback.decisions.findIndex(({ seq }) => String(seq) === query.get('decision'));
  if (decision >= 0) run.showDecision(decision);
  else if (query.has('t')) run.seek(Math.round((Number(query.get('t')) || 0) * run.stepsPerSecond));
  else if (other) run.seek(run.lastTick);
  return { run, other, createMode: (/** @type {Workspace} */ workspace) => replayMode(workspace, run, comparison) };
}
