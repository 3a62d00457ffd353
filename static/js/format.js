/** Figures and names as people read them. */

/** Writes a time as `1:05.3`. @param {number} seconds */
export function clock(seconds) {
  const tenths = Math.round(seconds * 10);
  return `${Math.floor(tenths / 600)}:${((tenths % 600) / 10).toFixed(1).padStart(4, '0')}`;
}

const CENTS = new Intl.NumberFormat('en-US', { style: 'currency', currency: 'USD' });
const FRACTIONS = new Intl.NumberFormat('en-US', { style: 'currency', currency: 'USD', maximumSignificantDigits: 2 });

/** One decision costs a few thousandths of a cent, which must not show as nothing. @param {number} amount */
export const dollars = (amount) => (amount > 0 && amount < 0.1 ? FRACTIONS : CENTS).format(amount);

/** @param {number} share */
export function percent(share) {
  if (share > 0 && share < 0.005) return '<1%';
  if (share < 1 && share >= 0.995) return '>99%';
  return `${Math.round(share * 100)}%`;
}

/** Writes `model_failed` as `Model failed`. @param {string} id */
export const words = (id) => id.charAt(0).toUpperCase() + id.slice(1).replaceAll('_', ' ');

/** Reaching the destination is the one outcome that sounds like a success and may not be. @param {{outcome: string, success: boolean}} result */
export const outcomeName = ({ outcome, success }) =>
  outcome === 'arrived' && !success ? 'Arrived, but failed' : words(outcome);

/** @type {Record<string, string>} */
const UNITS = {
  m: 'm',
  s: 's',
  ms: 'ms',
  mps: 'm/s',
  mps2: 'm/s²',
  mps3: 'm/s³',
  km: 'km',
  kmh: 'km/h',
  percent: '%',
  usd: 'USD',
};

/** Writes `distance_m` as `Distance (m)`. @param {string} id */
export function measureName(id) {
  const [, name, unit] = id.match(/^(.+)_([a-z0-9]+)$/) ?? [];
  return Object.hasOwn(UNITS, unit) ? `${words(name)} (${UNITS[unit]})` : words(id);
}

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${count.toLocaleString('en-US')} ${noun}${count === 1 ? '' : 's'}`;

/** @param {number} value */
export const figure = (value) => value.toLocaleString('en-US', { maximumFractionDigits: 1 });

/** @param {number} epochMs */
export const dateTime = (epochMs) => new Date(epochMs).toLocaleString([], { dateStyle: 'medium', timeStyle: 'short' });

/** @param {number} epochMs */
export const timeOfDay = (epochMs) => new Date(epochMs).toLocaleTimeString([], { hour12: false });

/** Ids begin with their time, so it is the end that tells them apart. @param {string} id */
export const shortId = (id) => id.slice(-8);
