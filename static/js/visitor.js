/** Who the server takes this tab for. */

import { getJson, request } from './api.js';

/**
 * @typedef {object} Account
 * @property {string} name
 * @property {number} today_usd
 * @property {number | null} daily_usd
 * @property {number} sessions
 * @property {number | null} max_sessions
 */

/**
 * On a server with no users, everyone is an operator with no account.
 * @type {{role: 'operator' | 'user' | 'guest' | 'link' | 'stranger', account: Account | null, hasStaleToken?: boolean}}
 */
export const visitor = { role: 'stranger', account: null };

const otherTabs = new BroadcastChannel('sign-in');
// What this tab shows belongs to whoever was signed in before.
otherTabs.onmessage = () => visitor.role !== 'link' && location.replace('/');

/** @param {AbortSignal} [signal] */
export async function refreshVisitor(signal) {
  const known = await getJson('/api/me', signal).catch((error) => {
    if (!['unauthorized', 'stale_token', 'too_many_attempts'].includes(error.code)) throw error;
    return { role: 'stranger', account: null, hasStaleToken: error.code === 'stale_token' };
  });
  Object.assign(visitor, known);
}

/**
 * Signs this browser in with a token, or with none, out.
 * @param {string} [token]
 */
export async function setSignIn(token) {
  const init = token ? { method: 'POST', headers: { Authorization: `Bearer ${token}` } } : { method: 'DELETE' };
  await request('/api/sign-in', init);
  otherTabs.postMessage(null);
}
