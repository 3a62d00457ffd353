/**
 * The front page: what jevsim is, the three steps from watching to measuring, and a link to each world.
 *
 * @import { BrainOffer } from 'jevsim-protocol'
 * @import { WorldItem } from '../api.js'
 * @import { PageContext } from '../router.js'
 */

import { html, render } from '/vendor/lit-html/lit-html.js';
import { getAll, withQuery } from '../api.js';
import { mayConnect, openConnect } from '../connect/index.js';
import { navigate } from '../router.js';
import { icon } from '../shell/icons.js';

/** @param {WorldItem} world */
const card = ({ id, title, summary }) =>
  html`<li>
    <a class="card" href="/${id}">
      <img src="/js/worlds/${id}/preview.jpg" alt="" />
      <h2>${title}${icon('arrow')}</h2>
      <p>${summary}</p>
    </a>
  </li>`;

/** @param {BrainOffer} brain */
function brainRow({ name, kind, unavailable, sign_in_for }) {
  const about = {
    model: 'A model. It is told the state and the moves in words, and picks one.',
    rules: 'Plain code that sees what a model sees. The control to beat.',
    random: 'A blind pick among the same moves. The floor.',
    matcher: 'It reads only the options, never the state. What word-spotting scores.',
    oracle: 'It tries each move on a copy of the true world. The ceiling.',
  }[kind];
  const state = sign_in_for ? 'Sign in to use' : unavailable ? 'Not set up' : 'Set up';
  return html`<li>
    <h3>
      ${name}
      ${kind === 'model' ? html`<span class="badge ${unavailable ? 'warn' : 'good'}">${state}</span>` : html`<span class="badge">control</span>`}
    </h3>
    <p>${unavailable ?? about}</p>
  </li>`;
}

/** @param {string} firstWorld @param {BrainOffer[]} brains */
function steps(firstWorld, brains) {
  const connect = () => openConnect((brain) => navigate(withQuery(`/${firstWorld}`, { brain })));
  const models = brains.filter(({ kind, unavailable }) => kind === 'model' && !unavailable);
  const connectNote = mayConnect()
    ? 'A hosted model, or one on your own machine.'
    : "This server's operator connects its models.";
  return html`<ol class="steps" aria-label="Getting started">
    <li>
      <a class="button ${models.length > 0 ? '' : 'primary'}" href=${withQuery(`/${firstWorld}`, { brain: 'rules' })}
        >Watch a run</a
      >
      <p>Plain rules decide, so it needs no key and costs nothing.</p>
    </li>
    <li>
      ${mayConnect() ? html`<button @click=${connect}>Connect a model</button>` : html`<b>Pick a model</b>`}
      <p>${models.length > 0 ? `Ready: ${models.map(({ name }) => name).join(', ')}.` : connectNote}</p>
    </li>
    <li>
      <a class="button ${models.length > 0 ? 'primary' : ''}" href="/evaluations">Run the gauntlet</a>
      <p>Score it from 0 to 100, and see why it fails. You see the cost first.</p>
    </li>
  </ol>`;
}

/** @param {PageContext} context */
export async function show({ root, worlds }) {
  const brains = await getAll('/api/brains');
  const page = html`<div class="home">
    <div>
      <header>
        <h1>Watch a model decide.</h1>
        <p>
          Code works out the moves, and a model picks one, in real time. See what it was asked, how sure it was and what
          it cost. Then measure it, find the decision where it failed, and try again from there.
        </p>
      </header>
      ${steps(worlds[0].id, brains)}
      <ul class="cards" aria-label="Worlds">
        ${worlds.map(card)}
      </ul>
      <h2 class="eyebrow">Who can decide, in any world</h2>
      <ul class="brains" aria-label="Brains">
        ${brains.map(brainRow)}
      </ul>
    </div>
  </div>`;
  render(page, root);
}
