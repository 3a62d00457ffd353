/** Values that the browser keeps. One that blocks site data, or has no room left, throws at any use of its storage. */

/** @typedef {'localStorage' | 'sessionStorage'} Area */

/** @param {Area} area @param {string} key */
export function readStored(area, key) {
  try {
    return window[area].getItem(key);
  } catch {
    return null;
  }
}

/** @param {Area} area @param {string} key @param {string} value */
export function store(area, key, value) {
  try {
    window[area].setItem(key, value);
  } catch {
    // The value then lasts only as long as the page.
  }
}
