/** In each state of each page, at each size, every control can be reached and nothing lies over it. */

import assert from 'node:assert/strict';
import { test } from 'node:test';
import {
  PHONE,
  assertAccessible,
  assertFitsScreens,
  button,
  loaded,
  openTab,
  untilTick,
  useApp,
} from './support/index.js';

const app = useApp({ 'drive.map': 'grid' });

async function check(page, state) {
  await assertFitsScreens(page, state);
  await assertAccessible(page);
}

test('a live flight: idle, failed, ended and forked', async (t) => {
  const page = await app.open(t, '/flight?brain=scripted', PHONE);
  await openTab(page, 'Setup');
  await check(page, 'flight-idle');
  await openTab(page, 'Decision');
  await button(page, 'Start').tap();
  await page.locator('.decision .chosen').waitFor();
  app.model.status = 401;
  await button(page, 'Retry').waitFor();
  await check(page, 'flight-failed');
  await button(page, 'Inspect').tap();
  await check(page, 'flight-inspector');
  await button(page, 'Close').tap();
  await button(page, 'Stop').tap();
  await page.getByRole('link', { name: 'Replay' }).tap();
  await button(page, 'Next decision').tap();
  await button(page, 'Fork here').tap();
  await button(page, 'Go on').waitFor();
  await check(page, 'flight-forked');
  await button(page, 'Stop').tap();
  await page.getByRole('link', { name: 'Compare with parent' }).waitFor();
  await check(page, 'flight-ended');
});

test('a live drive: with a notice, driven by hand, with the hazards and with the large map', async (t) => {
  const page = await app.open(t, '/drive', PHONE);
  await page.waitForFunction(() => getComputedStyle(document.querySelector('.minimap')).position === 'absolute');
  await check(page, 'drive-idle');
  await button(page, 'Autopilot').tap();
  await button(page, 'Accelerate').waitFor();
  await assertFitsScreens(page, 'drive-idle-by-hand');
  await button(page, 'Accelerate').tap();
  await untilTick(page, 1);
  await button(page, 'Pause').tap();
  await check(page, 'drive-by-hand');
  await button(page, 'Hazards').tap();
  await check(page, 'drive-hazards');
  await button(page, 'Hazards').tap();
  await button(page, 'Enlarge the map').tap();
  await assertFitsScreens(page, 'drive-large-map');
  await button(page, 'Stop').tap();
  await button(page, 'New run').waitFor();
  await assertFitsScreens(page, 'drive-ended');
});

test('the front page, the rover, the lists, a replay and a comparison', async (t) => {
  const flights = [
    await app.server.save('flight', '--brain', 'scripted'),
    await app.server.save('flight', '--seed', '9'),
  ];
  const rover = await app.server.save('rover');
  const { id: session } = (await app.server.getJson('/api/sessions?closed=true')).items[0] ?? {};
  const paths = {
    home: '/',
    rover: '/rover',
    replay: `/rover?record=${rover.id}&decision=4`,
    comparison: `/flight?record=${flights[0].id}&decision=4&compare=${flights[1].id}`,
    sessions: `/sessions?session=${session ?? ''}`,
    records: '/records',
  };
  const page = await app.open(t, null, PHONE);
  for (const [state, path] of Object.entries(paths)) {
    await page.goto(path);
    await loaded(page);
    assert.equal(await page.locator('.interlude').count(), 0);
    await check(page, state);
  }
  assert.match(await page.locator(`tr[data-id="${flights[1].id}"]`).innerText(), /Seed 9.*Score 100/s);
});
