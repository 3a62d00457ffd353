/**
 * Trades a token for a cookie. A stranger sees this in place of any page, and then gets the page that they asked for.
 *
 * @import { PageContext } from '../router.js'
 */

import { html, nothing, render } from '/vendor/lit-html/lit-html.js';
import { messageOf } from '../api.js';
import { setSignIn, visitor } from '../visitor.js';

/** @param {PageContext} context */
export async function show({ root }) {
  /** @param {SubmitEvent} event */
  async function signIn(event) {
    event.preventDefault();
    const token = String(new FormData(/** @type {HTMLFormElement} */ (event.target)).get('token')).trim();
    try {
      if (!/^[!-~]+$/.test(token)) throw new Error('A token has no spaces or accents. Paste it again.');
      await setSignIn(token);
      if (location.pathname === '/sign-in') location.replace('/');
      else location.reload();
    } catch (error) {
      render(view(messageOf(error)), root);
    }
  }

  const beGuest = () =>
    setSignIn().then(
      () => location.replace('/'),
      (error) => render(view(messageOf(error)), root),
    );

  const view = (/** @type {string} */ problem) =>
    html`<div class="home">
      <form class="sheet sign-in" method="post" @submit=${signIn}>
        <img src="/site/icon.svg" alt="" />
        <h1>Sign in to jevsim</h1>
        <p>Paste the token that this server's operator gave you.</p>
        <input
          name="token"
          type="password"
          aria-label="Token"
          placeholder="Token"
          autocomplete="current-password"
          required
        />
        <button class="primary">Sign in</button>
        ${visitor.hasStaleToken ? html`<button type="button" @click=${beGuest}>Go on as a guest</button>` : nothing}
        <p class="note reason" role="status">${problem}</p>
        <p class="note">An operator makes one with <code>jevsim user add NAME</code>.</p>
      </form>
    </div>`;

  document.title = 'Sign in · jevsim';
  render(view(visitor.hasStaleToken ? 'Your token no longer works here. Sign in with a new one.' : ''), root);
  root.querySelector('input')?.focus();
}
