/**
 * The front page: what jevsim is, and a link to each world.
 *
 * @import { BrainOffer } from 'jevsim-protocol'
 * @import { WorldItem } from '../api.js'
 * @import { PageContext } from '../router.js'
 */

import { html, nothing, render } from '/vendor/lit-html/lit-html.js';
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
  }[kind];
  const state = sign_in_for ? 'Sign in to use' : unavailable ? 'Not set up' : 'Set up';
  return html`<li>
    <h3>
      ${name} ${kind === 'model' ? html`<span class="badge ${unavailable ? 'warn' : 'good'}">${state}</span>` : nothing}
    </h3>
    <p>${unavailable ?? about}</p>
  </li>`;
}

/** @param {PageContext} context */
export async function show({ root, worlds }) {
  const brains = await getAll('/api/brains');
  const connect = () => openConnect((brain) => navigate(withQuery(`/${worlds[0].id}`, { brain })));
  const page = html`<div class="home">
    <div>
      <header>
        <h1>Watch a model decide.</h1>
        <p>
          Code works out the moves, and a model picks one, in real time. See what it was asked, how sure it was and what
          it cost. Then replay the run, fork it, and compare it with plain rules.
        </p>
        ${mayConnect() ? html`<button class="primary" @click=${connect}>Connect a model</button>` : nothing}
      </header>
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
