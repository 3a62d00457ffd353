/** Line icons on a 16-unit grid. */

import { html } from '/vendor/lit-html/lit-html.js';

const PATHS = {
  play: 'M4.5 2.8v10.4L13 8z',
  pause: 'M5.5 3v10M10.5 3v10',
  stop: 'M4 4h8v8H4z',
  reset: 'M2.8 8A5.2 5.2 0 1 0 4.6 4.1L2.8 5.8M2.8 2.6v3.2H6',
  previous: 'M4 3.5v9M12 3.5 6.5 8l5.5 4.5',
  next: 'M12 3.5v9M4 3.5 9.5 8 4 12.5',
  fork: 'M5 14V2M5 10.5c0-3.5 6.5-2 6.5-7.5M9.3 4.8l2.2-2.3 2.2 2.3',
  link: 'm6.5 9.5 3-3M7.3 4.4l1-1a3 3 0 0 1 4.3 4.3l-1 1M8.7 11.6l-1 1a3 3 0 0 1-4.3-4.3l1-1',
  download: 'M8 2.5v8M4.8 7.5 8 10.7l3.2-3.2M3 13.5h10',
  upload: 'M8 10.7v-8M4.8 5.7 8 2.5l3.2 3.2M3 13.5h10',
  trash: 'M3 4.5h10M6.3 4.5v-2h3.4v2M4.4 4.5l.6 9h6l.6-9',
  inspect: 'M11.5 7a4.5 4.5 0 1 1-9 0 4.5 4.5 0 0 1 9 0M10.4 10.4l3.1 3.1',
  close: 'm4 4 8 8M12 4l-8 8',
  check: 'm3 8.5 3.3 3.3L13 4.5',
  warning: 'M8 2.3 14.2 13H1.8zM8 6.6v3M8 11.3v.1',
  keys: 'M1.8 4h12.4v8H1.8zM5.5 9.6h5M4.5 6.6h.1M8 6.6h.1M11.4 6.6h.1',
  eye: 'M1.5 8S4 3.5 8 3.5 14.5 8 14.5 8 12 12.5 8 12.5 1.5 8 1.5 8M10 8a2 2 0 1 1-4 0 2 2 0 0 1 4 0',
  share: 'M8 10V2.3M5.3 4.8 8 2.1l2.7 2.7M5 7.5H3.3v6h9.4v-6H11',
  leave: 'M6.5 2.8H3v10.4h3.5M7 8h7M11.3 5.3 14 8l-2.7 2.7',
  camera: 'M1.8 4.5h8.7v7H1.8zM10.5 7l3.7-2v6l-3.7-2',
  arrow: 'M3 8h10M9 4l4 4-4 4',
};

/** @param {keyof typeof PATHS} name */
export const icon = (name) =>
  html`<svg class="icon" viewBox="0 0 16 16" aria-hidden="true"><path d=${PATHS[name]} /></svg>`;
