/** A phone, by touch alone. The drive's own touch controls are tested with the drive. */

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { PHONE, assertAccessible, button, tickOf, until, untilStatus, untilTick, useApp } from './support/index.js';

const app = useApp();

const tapTab = (page, name) => page.getByRole('tab', { name, exact: true }).tap();

/** Each finger is `[from, to]`, both `[right, down]` in shares of the element's box. */
async function swipe(locator, ...fingers) {
  const { x, y, width, height } = await locator.boundingBox();
  const screen = await locator.page().context().newCDPSession(locator.page());
  for (const share of [0, 0.25, 0.5, 0.75, 1]) {
    const touchPoints = fingers.map(([from, to], id) => {
      const [right, down] = [0, 1].map((axis) => from[axis] + (to[axis] - from[axis]) * share);
      return { id, x: x + width * right, y: y + height * down };
    });
    await screen.send('Input.dispatchTouchEvent', { type: share === 0 ? 'touchStart' : 'touchMove', touchPoints });
  }
  await screen.send('Input.dispatchTouchEvent', { type: 'touchEnd', touchPoints: [] });
}

test('a phone flies by touch, and reaches the set-up and the inspector', async (t) => {
  const page = await app.open(t, '/flight', PHONE);
  await page.getByRole('tab', { name: 'Setup' }).tap();
  await page.getByLabel('Brain').selectOption('scripted');
  await page.getByRole('tab', { name: 'Decision' }).tap();
  await button(page, 'Start').tap();
  await button(page, 'Inspect').tap();
  await page.getByRole('tab', { name: 'Request' }).tap();
  await page.locator('pre.json').waitFor();
  await assertAccessible(page);
  await button(page, 'Close').tap();
  await button(page, 'Stop').tap();
  await page.getByRole('link', { name: 'Replay' }).waitFor();
  await assertAccessible(page);
});

test('a phone sends the rover out, brings a storm, and opens every tab', async (t) => {
  const page = await app.open(t, '/', PHONE);
  await page.locator('.card', { hasText: 'Rover' }).tap();
  await button(page, 'Objective: water').tap();
  await button(page, 'Objective: minerals').waitFor();
  await button(page, 'Add storm').tap();
  await button(page, 'Start').tap();
  await untilTick(page, 5);
  await button(page, 'Pause').tap();
  await untilStatus(page, 'paused');
  assert.ok(await button(page, 'Add storm').isDisabled());
  for (const name of await page.getByRole('tab').allInnerTexts()) {
    await tapTab(page, name);
    await page.getByRole('tabpanel', { name }).waitFor();
    await assertAccessible(page);
  }
});

test('a phone compares two records, opens one, scrubs, steps, plays and forks it, and deletes the other', async (t) => {
  const records = [await app.server.save('flight', '--seed', '1'), await app.server.save('flight', '--seed', '2')];
  const page = await app.open(t, '/records', PHONE);
  const [first, second] = records.map(({ id }) => page.locator(`tr[data-id="${id}"]`));
  for (const row of [first, second]) await row.getByRole('checkbox').tap();
  await button(page, 'Compare').tap();
  await page.getByRole('table', { name: 'Conditions' }).waitFor();
  await tapTab(page, 'Plots');
  await page.locator('.uplot').first().waitFor();
  await assertAccessible(page);

  await page.getByRole('link', { name: 'Records' }).tap();
  await first.getByRole('link', { name: 'Flight' }).tap();
  const slider = page.getByRole('slider', { name: 'Moment' });
  const lastTick = Number(await slider.getAttribute('max'));
  await swipe(slider, [[0.1, 0.5], [0.6, 0.5]]); // prettier-ignore
  await untilTick(page, lastTick * 0.55);
  const scrubbedTo = await tickOf(page);
  assert.ok(scrubbedTo < lastTick * 0.65, `it went to ${scrubbedTo} of ${lastTick}`);
  await button(page, 'Next decision').tap();
  await untilTick(page, scrubbedTo + 1);
  await button(page, '8×').tap();
  await button(page, 'Play').tap();
  await untilStatus(page, 'ended');
  await button(page, 'Fork here').tap();
  await button(page, 'Go on').waitFor();
  await assertAccessible(page);

  await page.getByRole('link', { name: 'Records' }).tap();
  await second.getByTitle('Delete').tap();
  await assertAccessible(page);
  await button(page, 'Delete').tap();
  await second.waitFor({ state: 'detached' });
});

test('one finger turns the camera and two zoom it', async (t) => {
  const page = await app.open(t, '/flight', { ...PHONE, webgl: true, reducedMotion: 'reduce' });
  const scene = page.locator('.scene > canvas');
  const box = await scene.boundingBox();
  const picture = () => page.screenshot({ clip: { ...box, y: box.y + box.height * 0.4, height: box.height * 0.3 } });
  const turn = [[[0.3, 0.6], [0.6, 0.6]]]; // prettier-ignore
  const spread = [[[0.45, 0.6], [0.2, 0.6]], [[0.55, 0.6], [0.8, 0.6]]]; // prettier-ignore
  for (const fingers of [turn, spread]) {
    const before = await picture();
    await swipe(scene, ...fingers);
    await until('the picture changes', async () => !before.equals(await picture()));
  }
  assert.equal(await page.evaluate(() => visualViewport.scale), 1, 'the page itself must not zoom');
});
