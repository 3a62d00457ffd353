/** Who the server takes this tab for. */

import { getJson } from './api.js';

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
 * @type {{role: 'operator' | 'user' | 'guest' | 'link' | 'stranger', account: Account | null}}
 */
export const visitor = { role: 'stranger', account: null };

/** @param {AbortSignal} [signal] */
export async function refreshVisitor(signal) {
  const known = await getJson('/api/me', signal).catch((error) => {
    if (!['unauthorized', 'too_many_attempts'].includes(error.code)) throw error;
    return { role: 'stranger', account: null };
  });
  Object.assign(visitor, known);
}
