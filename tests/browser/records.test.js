import assert from 'node:assert/strict';
import { test } from 'node:test';
import { button, figure, loaded, openTab, tickOf, untilStatus, untilTick, useApp } from './support/index.js';

const app = useApp();

const rowOf = (page, { id }) => page.locator(`tr[data-id="${id}"]`);
const decisionShown = (page) => page.locator('.decision h2').innerText();

test('a replay steps, scrubs, links to a moment and plays to its end, asking no model', async (t) => {
  const record = await app.server.save('flight', '--brain', 'scripted', '--latency', '130');
  const asked = app.model.requests.length;
  const page = await app.open(t, `/flight?record=${record.id}&decision=3`);
  assert.equal(await decisionShown(page), 'Decision 3');
  assert.equal(await figure(page, 'Confidence').innerText(), '0.62');
  await button(page, 'Next decision').click();
  assert.equal(await tickOf(page), record.decisions[3].tick);
  await page.keyboard.press('ArrowLeft');
  assert.equal(await decisionShown(page), 'Decision 3');

  await page.getByRole('slider', { name: 'Moment' }).fill('300');
  const second = record.seconds.find(({ tick }) => tick === 300);
  assert.equal(await figure(page, 'Altitude').innerText(), `${second.state.position[2].toFixed(1)} m`);
  await button(page, 'Link').click();
  await page.waitForURL(/t=10/);
  assert.equal(await tickOf(await app.open(t, page.url())), 300);

  await button(page, '8×').click();
  await button(page, 'Play').click();
  await untilStatus(page, 'ended');
  await button(page, 'Restart').click();
  assert.equal(await tickOf(page), 0);
  assert.equal(app.model.requests.length, asked);
});

test('the timeline of a long run is read a page at a time, and a row goes to its decision and then inspects it', async (t) => {
  const record = await app.server.save('flight', '--map', 'towers');
  const page = await app.open(t, `/flight?record=${record.id}`);
  const listed = () => page.locator('.timeline .seq').allInnerTexts();
  const firstPage = await listed();
  await page.locator('.timeline button').nth(4).click();
  assert.equal(await decisionShown(page), 'Decision 5');
  assert.deepEqual(await listed(), firstPage);
  await button(page, 'Later').click();
  assert.deepEqual(
    [...firstPage, ...(await listed())].map(Number),
    record.decisions.map(({ seq }) => seq),
  );
  await page.locator('.timeline [aria-current]').click();
  await page.getByRole('dialog').getByRole('heading', { name: 'Decision 41' }).waitFor();
});

test('opening a record pauses the live run, which is still there afterwards', async (t) => {
  const record = await app.server.save('flight', '--seed', '4');
  const page = await app.open(t, '/flight');
  await button(page, 'Start').click();
  await untilTick(page, 15);
  await page.getByRole('link', { name: 'Records' }).click();
  await rowOf(page, record).getByRole('link', { name: 'Flight' }).click();
  await button(page, 'Fork here').waitFor();
  await page.getByRole('link', { name: 'Back to the live run' }).click();
  await button(page, 'Resume').waitFor();
  assert.ok((await tickOf(page)) >= 15);
});

test('a drive that arrived with faults says why it is no success', async (t) => {
  const record = await app.server.save(
    'drive',
    '--map',
    'grid',
    '--brain',
    'random',
    '--assist',
    'open',
    '--seed',
    '6',
  );
  const { outcome, success, metrics } = record.result;
  assert.deepEqual([outcome, success, metrics.red_lights > 0], ['arrived', false, true]);
  const page = await app.open(t, `/drive?record=${record.id}`);
  await page.locator('.badge', { hasText: 'Arrived, but failed' }).waitFor();
  await openTab(page, 'Result');
  await page.getByText(new RegExp(`^Not a success: .*${metrics.red_lights} red light`)).waitFor();
});

test('a fork takes a move picked by hand, and is compared with its parent', async (t) => {
  const parent = await app.server.save('flight', '--seed', '5');
  const page = await app.open(t, `/flight?record=${parent.id}&decision=4`);
  await button(page, 'Fork here').click();
  await page.getByRole('heading', { name: 'Forked before decision 4' }).waitFor();
  assert.equal(await page.locator('.timeline .seq').count(), 3);

  const climb = parent.decisions[3].candidates.find(({ id }) => id === 'climb');
  await button(page, '4×').click();
  await button(page, `Pick ${climb.label}`).click();
  await page.getByRole('link', { name: 'Compare with parent' }).click();
  const parting = page.locator('.comparison .pair').last();
  assert.match(await parting.innerText(), new RegExp(`Decision 4.*Rules.*${climb.label}.*Decision 4.*By hand`, 's'));
  assert.equal(await page.locator('.side-1').getByText('Several brains').count(), 1);
  await button(page, 'Go there').click();
  assert.equal(await tickOf(page), parent.decisions[3].tick);

  await page.locator('.side-1 a').click();
  await openTab(page, 'Result');
  await page.getByText('Forked from decision 4').waitFor();
  await page.getByText('Verified', { exact: true }).waitFor();
});

test('a fork goes on with another brain', async (t) => {
  const parent = await app.server.save('flight', '--seed', '6');
  const page = await app.open(t, `/flight?record=${parent.id}&decision=2`);
  await page.keyboard.press('f');
  await page.locator('.banner').getByLabel('Brain').selectOption('scripted');
  await button(page, 'Go on').click();
  await figure(page, 'Confidence').waitFor();
  assert.match(await page.locator('.timeline button').nth(-2).innerText(), /\b2\b.*%/s);
});

test('two selected runs are compared: conditions, results and plots', async (t) => {
  const records = [await app.server.save('flight', '--seed', '8'), await app.server.save('flight', '--seed', '9')];
  const page = await app.open(t, '/records');
  for (const record of records) await rowOf(page, record).getByRole('checkbox').check();
  await button(page, 'Compare').click();
  await loaded(page);
  const conditions = page.getByRole('table', { name: 'Conditions' });
  await conditions.waitFor();
  assert.deepEqual(await conditions.locator('.differs td').allInnerTexts(), ['8', '9']);
  await openTab(page, 'Plots');
  await page.locator('.uplot', { hasText: 'Score' }).locator('canvas').waitFor();
});

test('a record from other rules is still shown, marked as not verified', async (t) => {
  const record = await app.server.save('flight', '--seed', '10');
  const page = await app.open(t, '/');
  await page.route('**/playback', async (route) => {
    const playback = await (await route.fetch()).json();
    const frames = playback.frames.map(({ tick, state: { position, heading } }) => ({
      tick,
      state: { position, heading },
    }));
    await route.fulfill({ json: { ...playback, frames, verified: false, problem: 'It was made under other rules.' } });
  });
  await page.goto(`/flight?record=${record.id}&decision=5`);
  await page.getByText('It was made under other rules.').waitFor();
  assert.equal(await decisionShown(page), 'Decision 5');
  assert.ok(await button(page, 'Fork here').isDisabled());

  await page.route('**/scenery', (route) => route.fulfill({ status: 422 }));
  await page.reload();
  assert.equal(await decisionShown(page), 'Decision 5');
});
