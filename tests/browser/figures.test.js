/** What a live page says about the model, its time and its money is what happened. */

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { openDrive, untilFigure } from './support/drive.js';
import { button, figure, openTab, recordOf, untilStatus, useApp } from './support/index.js';
import { startServer } from './support/server.js';

const app = useApp();

const NEVER = new Promise(() => {});

async function driveWith(t, settings) {
  const server = await startServer({ ...app.model.settings, ...settings });
  t.after(server.stop);
  const { page } = await openDrive(app, t, 'map=grid&brain=scripted', { origin: server.url });
  await button(page, 'Start').click();
  return page;
}

const percentilesMs = async (page) => (await figure(page, 'p50 / p90').innerText()).match(/\d+/g).map(Number);

test('the latency gauge counts a timeout as slow, and never an error as a quick answer', async (t) => {
  app.model.status = 500;
  const page = await driveWith(t, { 'models.scripted.timeout_s': 0.5 });
  await untilFigure(page, 'Failed', /^(\d+) of \1$/);
  assert.equal(await figure(page, 'p50 / p90').innerText(), 'No answer');
  await untilStatus(page, 'paused');

  app.model.gate = NEVER;
  await button(page, 'Retry').click();
  await untilFigure(page, 'p50 / p90', /ms/);
  assert.ok((await percentilesMs(page))[0] >= 400);
});

test('requests that the cap kept back have no latency', async (t) => {
  app.model.delayMs = 30;
  const page = await driveWith(t, { 'drive.max_requests': 2 });
  await untilStatus(page, 'paused');
  for (let tries = 1; tries <= 3; tries++) {
    await button(page, 'Resume').click();
    await page.locator('.timeline .event', { hasText: 'Going on' }).nth(tries - 1).waitFor(); // prettier-ignore
    await untilStatus(page, 'paused');
  }
  assert.ok((await percentilesMs(page))[0] >= 30);
});

test('the way on from the request cap works, where Reset does not clear the count', async (t) => {
  const server = await startServer({ ...app.model.settings, 'flight.max_requests': 1 });
  t.after(server.stop);
  const page = await app.open(t, '/flight?brain=scripted', { origin: server.url });
  await button(page, '4×').click();
  for (const way of [['New session'], ['Stop', 'New run']]) {
    await button(page, 'Start').click();
    await page.getByRole('heading', { name: 'Out of requests' }).waitFor();
    for (const name of way) await button(page, name).click();
    await untilFigure(page, 'Requests', /^0 \/ 1$/);
  }
});

test('a request that hangs is counted and said at once, in its own tab and in what another has left', async (t) => {
  const server = await startServer({ ...app.model.settings, 'models.scripted.usd_per_million_tokens': 40 });
  t.after(server.stop);
  const [page, other] = await Promise.all(
    [1, 2].map(() => app.open(t, '/flight?brain=scripted', { origin: server.url })),
  );
  const left = await figure(other, 'Left today').innerText();
  app.model.gate = NEVER;
  await button(page, 'Start').click();
  await untilFigure(page, 'Requests', /^1 \//);
  assert.notEqual(await figure(page, 'Spent').innerText(), '$0.00');
  await page.getByText(/Asking scripted: no answer for \d s/).waitFor();
  await figure(other, 'Left today').filter({ hasNotText: left }).waitFor();
});

test("a fork's cost is its own", async (t) => {
  app.model.favourite = 'advance';
  const parent = await app.server.save('flight', '--map', 'hurdles', '--brain', 'scripted', '--assist', 'open');
  assert.ok(parent.result.cost_usd > 0);
  const page = await app.open(t, `/flight?fork=${parent.id}&at=2&brain=rules`);
  await button(page, 'Go on').click();
  await button(page, 'Stop').click();
  assert.equal((await recordOf(page)).result.cost_usd, 0);
  await openTab(page, 'Result');
  assert.deepEqual(await page.locator('dt:text-is("Cost") + dd').allInnerTexts(), ['$0.00', '$0.00']);
});
