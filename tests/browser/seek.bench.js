/**
 * Measures how long a replay takes to open and to seek: `node tests/browser/seek.bench.js RECORD.json`.
 *
 * A seek lasts from the scrubber's input to the end of the next animation frame's work: the panels, their layout, and
 * the scene's draw calls. It leaves out the graphics card's time, which is that of any other frame.
 */

import { readFile } from 'node:fs/promises';
import { launchBrowser, loaded } from './support/index.js';
import { startServer } from './support/server.js';

const SEEKS = 30;

/** Runs in the page. */
async function timeSeek(share) {
  const scrubber = document.querySelector('.strip input');
  const nextFrame = () => new Promise((resolve) => requestAnimationFrame(resolve));
  // Reading a pixel waits for the drawing that is still queued, so that no seek pays for the one before it.
  const context = document.querySelector('.scene > canvas').getContext('webgl2');
  context.readPixels(0, 0, 1, 1, context.RGBA, context.UNSIGNED_BYTE, new Uint8Array(4));
  await nextFrame();
  await nextFrame();
  const began = performance.now();
  scrubber.value = Math.round(share * scrubber.max);
  scrubber.dispatchEvent(new Event('input'));
  await nextFrame();
  document.body.getBoundingClientRect();
  if (document.querySelector('.workspace').dataset.tick !== scrubber.value) throw new Error('The page did not seek.');
  return performance.now() - began;
}

const [server, browser] = await Promise.all([startServer(), launchBrowser()]);
try {
  const { id, world, sim_seconds, decisions } = await server.upload(await readFile(process.argv[2]));
  // Few pixels, since they are drawn in software and are not what is measured.
  const page = await browser.newPage({
    viewport: { width: 1100, height: 680 },
    reducedMotion: 'reduce',
    deviceScaleFactor: 0.25,
  });
  page.setDefaultTimeout(300_000);
  const began = performance.now();
  await page.goto(`${server.url}/${world}?record=${id}`);
  await loaded(page);
  const open_ms = Math.round(performance.now() - began);
  const times = [];
  // Steps of the golden ratio land far apart, and cover the run evenly.
  for (let seek = 1; seek <= SEEKS; seek++) times.push(await page.evaluate(timeSeek, (seek * 0.618034) % 1));
  times.sort((first, second) => first - second);
  const at = (share) => Math.round(times[Math.ceil(share * SEEKS) - 1]);
  const seek_ms = { median: at(0.5), p90: at(0.9), max: at(1) };
  console.log(JSON.stringify({ world, sim_seconds, decisions, open_ms, seek_ms }));
} finally {
  await browser.close();
  await server.stop();
}
