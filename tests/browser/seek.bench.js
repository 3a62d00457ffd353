/**
 * Measures how long a replay takes to open and to seek: `node tests/browser/seek.bench.js RECORD.json`.
 *
 * A seek lasts from the scrubber's input until the next frame has been painted. Chromium draws WebGL in software here,
 * which takes far longer than a graphics card does, so the page's own CPU time is given apart from the time elapsed.
 */

import { readFile } from 'node:fs/promises';
import { DESKTOP, launchBrowser, loaded, removeWebGl } from './support/index.js';
import { startServer } from './support/server.js';

const SEEKS = 30;

/** Runs in the page. */
async function timeSeek(share) {
  const scrubber = document.querySelector('.strip input');
  const began = performance.now();
  scrubber.value = Math.round(share * scrubber.max);
  scrubber.dispatchEvent(new Event('input'));
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  if (document.querySelector('.workspace').dataset.tick !== scrubber.value) throw new Error('The page did not seek.');
  return performance.now() - began;
}

function spread(times) {
  const sorted = times.toSorted((first, second) => first - second).map(Math.round);
  return { median: sorted[sorted.length >> 1], max: sorted.at(-1) };
}

async function measure(browser, url, webgl) {
  const page = await browser.newPage({ ...DESKTOP, reducedMotion: 'reduce' });
  page.setDefaultTimeout(300_000);
  if (!webgl) await page.addInitScript(removeWebGl);
  const began = performance.now();
  await page.goto(url);
  await loaded(page);
  const open_ms = Math.round(performance.now() - began);
  const devtools = await page.context().newCDPSession(page);
  await devtools.send('Performance.enable', { timeDomain: 'threadTicks' });
  const cpuMs = async () => {
    const { metrics } = await devtools.send('Performance.getMetrics');
    return metrics.find(({ name }) => name === 'TaskDuration').value * 1000;
  };
  // The first frame belongs to opening.
  await page.evaluate(timeSeek, 0);
  const [elapsed, cpu] = [[], []];
  for (let seek = 1; seek <= SEEKS; seek++) {
    const before = await cpuMs();
    // Steps of the golden ratio land far apart, and cover the run evenly.
    elapsed.push(await page.evaluate(timeSeek, (seek * 0.618034) % 1));
    cpu.push((await cpuMs()) - before);
  }
  await page.close();
  return { webgl, open_ms, seek_elapsed_ms: spread(elapsed), seek_cpu_ms: spread(cpu) };
}

const [server, browser] = await Promise.all([startServer(), launchBrowser()]);
try {
  const { id, world, sim_seconds, decisions } = await server.upload(await readFile(process.argv[2]));
  console.log(JSON.stringify({ world, sim_seconds, decisions }));
  for (const webgl of [false, true]) {
    console.log(JSON.stringify(await measure(browser, `${server.url}/${world}?record=${id}`, webgl)));
  }
} finally {
  await browser.close();
  await server.stop();
}
