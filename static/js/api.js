/** Calls to the server's HTTP API. */

/**
 * @template Item
 * @typedef {{items: Item[], next: string | null}} Page
 */
/** @typedef {{id: string, title: string, summary: string, default_map: string}} WorldItem */
/** @typedef {{id: string, name: string, world: string, title: string | null, error: string | null}} MapItem */

export class ApiError extends Error {
  /** @param {string} code @param {string} message */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/**
 * A path with the parameters that have a value.
 * @param {string} path
 * @param {Record<string, string | number | null | undefined>} parameters
 */
export function withQuery(path, parameters) {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(parameters)) {
    if (value !== null && value !== undefined && value !== '') query.set(name, String(value));
  }
  return query.size ? `${path}?${query}` : path;
}

/** The key of the read-only link that this page was opened by. */
export const shareKey = () => new URLSearchParams(location.search).get('share');

/** @param {string} path */
export function withShareKey(path) {
  const url = new URL(path, location.origin);
  return withQuery(url.pathname, { ...Object.fromEntries(url.searchParams), share: shareKey() });
}

/** @param {string} id @param {string} [part] */
export const recordUrl = (id, part = '') => withShareKey(`/api/records/${encodeURIComponent(id)}${part}`);

/** Throws an `ApiError` unless the server says yes. @param {string} url @param {RequestInit} [options] */
export async function request(url, options) {
  const response = await fetch(withShareKey(url), options).catch((error) => {
    if (error.name === 'AbortError') throw error;
    throw new ApiError('unreachable', 'The server cannot be reached. Check that jevsim is still running.');
  });
  if (response.ok) return response;
  const body = await response.json().catch(() => null);
  throw new ApiError(body?.error?.code ?? 'http', body?.error?.message ?? `The server answered ${response.status}.`);
}

/** @param {string} url @param {AbortSignal} [signal] @returns {Promise<any>} */
export const getJson = async (url, signal) => (await request(url, { signal })).json();

/** @param {string} url @param {unknown} value @param {AbortSignal} [signal] @returns {Promise<any>} */
export async function postJson(url, value, signal) {
  const headers = { 'Content-Type': 'application/json' };
  return (await request(url, { method: 'POST', headers, body: JSON.stringify(value), signal })).json();
}

/**
 * Reads every page of a short list.
 * @param {string} path
 * @param {Record<string, string | null>} [parameters]
 * @returns {Promise<any[]>}
 */
export async function getAll(path, parameters = {}) {
  const items = [];
  let after = null;
  do {
    /** @type {Page<unknown>} */
    const page = await getJson(withQuery(path, { ...parameters, after }));
    items.push(...page.items);
    after = page.next;
  } while (after);
  return items;
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));
