/**
 * Finds or opens the session that a world's address asks for.
 *
 * An address is obeyed once, when it is first visited. From then on it only mirrors the session, and the tab's set-up
 * wins over it. So Back, Forward and a reload never undo a choice, and never bring back a model.
 *
 * @import { BrainOffer } from 'jevsim-protocol'
 * @import { MapItem } from '../api.js'
 * @import { PageContext } from '../router.js'
 * @import { Query } from '../run/connection.js'
 * @import { Protocol } from '../schema.js'
 */

import { html, render } from '/vendor/lit-html/lit-html.js';
import { getAll, withQuery } from '../api.js';
import { isMirror, mirrorInAddress } from '../router.js';
import { OwnRun } from '../run/own.js';
import { loadPlayback } from '../run/replay.js';
import { rememberBrain, setup, setupOf, setupOfFork, usableBrain, usableMap } from '../run/setup.js';
import { showSession, tabSession } from '../run/tab-session.js';
import { problemPage } from '../shell/widgets.js';

const SETUP_KEYS = /** @type {const} */ (['map', 'brain', 'seed', 'assist', 'briefing']);
/** Each of these asks for a session of its own. */
const ORIGIN_KEYS = ['fork', 'scenario', 'scenario_of'];

/** @param {OwnRun} run */
function addressOf({ world, parent, scenario, map, brain, seed, assist, briefing }) {
  const origin = parent ? { fork: parent.record, at: parent.seq } : scenario;
  return withQuery(`/${world}`, origin ? { ...origin, brain } : { map, brain, seed, assist, briefing });
}

/** @param {OwnRun} run @param {string} world @param {URLSearchParams} query */
function isAskedFor(run, world, query) {
  const isSame =
    !ORIGIN_KEYS.some((key) => query.get(key)) &&
    SETUP_KEYS.every((key) => [String(run[key]), ''].includes(query.get(key) ?? ''));
  return run.world === world && (isMirror() || isSame);
}

/** @param {string} world @param {URLSearchParams} query @param {MapItem[]} maps @param {BrainOffer[]} brains @returns {Query} */
function wantedSession(world, query, maps, brains) {
  /** @param {string} key @param {string | number | undefined} remembered */
  const value = (key, remembered) => (isMirror() ? (remembered ?? query.get(key)) : query.get(key) || remembered);
  const [fork, at] = [query.get('fork'), query.get('at')];
  if (fork) {
    // A new fork that names no brain keeps its parent's.
    const remembered = isMirror() ? (setupOfFork(fork, at) ?? setup).brain : undefined;
    return { fork, at, brain: value('brain', usableBrain(remembered, brains)) };
  }
  const { map, seed, assist, briefing } = setupOf(world);
  return {
    scenario: query.get('scenario'),
    scenario_of: query.get('scenario_of'),
    map: value('map', usableMap(map, maps)),
    brain: value('brain', usableBrain(setup.brain, brains)),
    seed: value('seed', seed),
    assist: value('assist', assist),
    briefing: value('briefing', briefing),
  };
}

/** Resolves if the user agrees. @param {OwnRun} run @param {string} instead @param {HTMLElement} root */
function askToEnd(run, instead, root) {
  return new Promise((agree) => {
    const ways = html`<a class="button primary" href="/${run.world}">Back to that run</a>
      <button @click=${agree}>End it and go on</button>`;
    const message = `${instead} ends it. It is then kept in Records, as abandoned.`;
    render(problemPage(`A ${run.world} run is paused`, message, ways), root);
  });
}

/** @param {string} world @param {Protocol} protocol @param {PageContext} context */
export async function openLiveSession(world, protocol, { query, signal, root }) {
  const [maps, brains] = await Promise.all([getAll('/api/maps', { world }), getAll('/api/brains')]);
  signal.throwIfAborted();
  const last = tabSession();
  const pick = isMirror() ? null : query.get('pick');
  const run = last && isAskedFor(last, world, query) ? last : new OwnRun(world, protocol);
  if (run !== last) {
    const fork = query.get('fork');
    const wanted = wantedSession(world, query, maps, brains);
    const namesBrain = !isMirror() && query.get('brain');
    const instead = fork ? 'Forking' : last?.world === world ? 'Opening another set-up' : 'Opening another world';
    if (last?.isInProgress) await askToEnd(last, instead, root);
    const parent = fork ? await loadPlayback(fork, protocol, signal) : null;
    await run.open({ ...wanted, replace: tabSession()?.connection.secret }, parent);
    if (namesBrain) rememberBrain(run.brain);
  }
  // A page that was left meanwhile may have been followed by one with a session of its own.
  if (signal.aborted && tabSession() && tabSession() !== last) run.connection.close();
  else showSession(run, signal);
  signal.throwIfAborted();
  // An address alone never sets a model going, since that could spend money.
  if (pick && run !== last && run.parent && run.brainOffer?.kind !== 'model') run.pick(pick);
  const mirror = () => run.connection.status === 'open' && mirrorInAddress(addressOf(run));
  run.addEventListener('change', mirror, { signal });
  mirror();
  return { run, maps };
}
