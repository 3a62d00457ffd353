/**
 * A world's page: a live session, a fork, another's session, a replay or a comparison, as the address says.
 *
 * @import { Playback } from 'jevsim-protocol'
 * @import { PageContext } from '../router.js'
 * @import { Run } from '../run/run.js'
 * @import { Protocol } from '../schema.js'
 * @import { Mode } from '../shell/workspace.js'
 */

import { getJson, recordUrl, withQuery, withShareKey } from '../api.js';
import { mirrorInAddress, navigate, replayUrl } from '../router.js';
import { LiveRun } from '../run/live.js';
import { ReplayRun, loadPlayback } from '../run/replay.js';
import { loadProtocol } from '../schema.js';
import { liveMode } from '../shell/live-mode.js';
import { watchMode } from '../shell/watch-mode.js';
import { Workspace } from '../shell/workspace.js';
import { openLiveSession } from './live-session.js';

/** @typedef {{run: Run, other: Playback | null, createMode: (workspace: Workspace) => Mode}} Opened */

/** @param {PageContext} context */
export async function show(context) {
  const world = location.pathname.slice(1);
  const [protocol] = await Promise.all([loadProtocol(), viewOf(world)]);
  const record = context.query.get('record');
  const openSession = context.query.has('watch') ? openWatch : openLive;
  const opened = await (record ? openReplay(record, world, protocol, context) : openSession(world, protocol, context));
  for (let tab = ''; opened && !context.signal.aborted;) tab = await showMap(opened, context, tab);
}

const viewOf = (/** @type {string} */ world) => import(`../worlds/${world}/index.js`);

/**
 * Shows the run until it moves to another map, or the page is left. It gives the tab that was open by then.
 * @param {Opened} opened
 * @param {PageContext} context
 * @param {string} tab
 */
async function showMap(opened, context, tab) {
  const { run } = opened;
  const { sceneryUrl } = run;
  const moved = new AbortController();
  const signal = AbortSignal.any([context.signal, moved.signal]);
  run.addEventListener('change', () => run.sceneryUrl !== sceneryUrl && moved.abort(), { signal });
  const scenery = await getJson(sceneryUrl, signal).catch((error) => {
    // A record that did not verify has already said why, and is still shown.
    if (signal.aborted || (run instanceof ReplayRun && !run.playback.verified)) return null;
    throw error;
  });
  const { createView } = await (scenery ? viewOf(run.world) : import('../worlds/plain.js'));
  await document.fonts.load('600 1em Inter');
  if (signal.aborted) return tab;
  const workspace = new Workspace({ ...opened, root: context.root, signal, scenery, createView, tab });
  await new Promise((resolve) => signal.addEventListener('abort', resolve));
  return workspace.tab;
}

/** @param {string} world @param {Protocol} protocol @param {PageContext} context @returns {Promise<Opened>} */
async function openLive(world, protocol, context) {
  const { run, maps } = await openLiveSession(world, protocol, context);
  return { run, other: null, createMode: (workspace) => liveMode(workspace, run, maps) };
}

/** @param {string} world @param {Protocol} protocol @param {PageContext} context @returns {Promise<Opened>} */
async function openWatch(world, protocol, { query, signal }) {
  signal.throwIfAborted();
  const run = new LiveRun(world, protocol);
  signal.addEventListener('abort', () => run.connection.close());
  await run.connection.open({ watch: query.get('watch') || 'none' });
  // A watcher follows the owner into another world.
  const mirror = () => mirrorInAddress(withShareKey(withQuery(`/${run.world}`, { watch: run.session })));
  run.addEventListener('change', () => signal.aborted || mirror());
  return { run, other: null, createMode: (workspace) => watchMode(workspace, run) };
}

/**
 * @param {string} id
 * @param {string} world
 * @param {Protocol} protocol
 * @param {PageContext} context
 * @returns {Promise<Opened | void>}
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
  return { run, other, createMode: (workspace) => replayMode(workspace, run, comparison) };
}
