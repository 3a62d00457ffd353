/** Whatever happens to the connection, and whenever a page joins, its timeline is the record's. */

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { button, figure, loaded, openTab, recordOf, tickOf, untilStatus, untilTick, useApp } from './support/index.js';
import { startRelay } from './support/relay.js';

const app = useApp();

async function assertTimelineIs(page, { decisions, events }) {
  await untilStatus(page, 'ended');
  await openTab(page, 'Result');
  await page.locator('.result').waitFor();
  await openTab(page, 'Timeline');
  while (await button(page, 'Show earlier').isVisible()) await button(page, 'Show earlier').click();
  // A long repeat is one row, which gives its last decision and its length.
  const seqs = await page.locator('.timeline button').evaluateAll((rows) =>
    rows.flatMap((row) => {
      const [last, times] = [row.querySelector('.seq').innerText, row.innerText.match(/(\d+) times/)?.[1] ?? 1];
      return Array.from({ length: times }, (_, back) => last - back);
    }),
  );
  assert.deepEqual(
    seqs.toReversed(),
    decisions.map(({ seq }) => seq),
  );
  assert.deepEqual(
    (await page.locator('.timeline .event span').allTextContents()).toReversed(),
    events.map(({ message }) => message),
  );
}

async function openThroughRelay(t, path) {
  const relay = await startRelay(app.server.url);
  const page = await app.open(t, null, { origin: relay.url });
  t.after(relay.stop);
  await page.clock.install();
  await page.goto(path);
  await loaded(page);
  return { page, relay };
}

/** The session of the tab that opened last. */
const latestSession = async () => (await app.server.getJson('/api/sessions')).items[0].id;

test('after a cut, and after a silence in any status, the timeline equals the record', async (t) => {
  const { page, relay } = await openThroughRelay(t, '/rover?brain=scripted');
  const watcher = await app.open(t, `/rover?watch=${await latestSession()}`);
  const fallSilent = async (meanwhile) => {
    relay.freeze();
    await meanwhile();
    const reconnected = page.waitForEvent('websocket');
    await page.clock.fastForward(7000);
    await (await reconnected).waitForEvent('framereceived');
  };
  await fallSilent(() => {});

  let answer;
  app.model.gate = new Promise((resolve) => (answer = resolve));
  await page.locator('.status', { hasText: 'Ready' }).waitFor();
  await button(page, '4×').click();
  await button(page, 'Start').click();
  await untilStatus(page, 'deciding');
  await fallSilent(async () => {
    answer();
    await watcher.locator('.timeline .seq', { hasText: '3' }).first().waitFor();
  });
  await untilTick(page, await tickOf(watcher));

  relay.cut();
  await page.getByRole('heading', { name: 'The connection dropped' }).waitFor();
  relay.mend();
  await button(page, 'Go on').click();
  await button(page, 'Add storm').click();
  await button(page, 'Stop').click();
  const record = await recordOf(page);
  await assertTimelineIs(page, record);
  await assertTimelineIs(watcher, record);
});

test('a watcher who comes late, misses a reset or sees a new seed has just the present run', async (t) => {
  const owner = await app.open(t, '/flight?brain=scripted');
  await button(owner, 'Add barrier').click();
  await button(owner, 'Start').click();
  await untilTick(owner, 20);
  await button(owner, 'Stop').click();
  const first = await recordOf(owner);
  const { page: watcher, relay } = await openThroughRelay(t, `/flight?watch=${await latestSession()}`);
  await assertTimelineIs(watcher, first);
  assert.equal(await figure(watcher, 'Spent').innerText(), await figure(owner, 'Spent').innerText());
  await openTab(watcher, 'Log');
  await watcher.getByText('decision seq=1 brain=scripted').waitFor();

  const flyAgain = async () => {
    await button(owner, 'Start').click();
    await untilTick(owner, 3);
    await button(owner, 'Stop').click();
    return recordOf(owner);
  };
  relay.cut();
  await button(owner, 'New run').click();
  const second = await flyAgain();
  relay.mend();
  await watcher.locator('.status', { hasText: 'Ended' }).waitFor();
  await assertTimelineIs(watcher, second);

  await owner.getByLabel('Course').selectOption('towers');
  await watcher.getByRole('heading', { level: 1, name: /towers/i }).waitFor();
  await assertTimelineIs(watcher, await flyAgain());
  await owner.getByRole('link', { name: 'Rover' }).click();
  await watcher.locator('.rover-overlay').waitFor();
});

test("a fork has its parent's past and the line where it forked, and a move picked by hand forks too", async (t) => {
  const parent = await app.server.save('flight');
  const { page, relay } = await openThroughRelay(t, `/flight?fork=${parent.id}&at=14`);
  await page.locator('.timeline').getByText('Forked before decision 14.').waitFor();
  relay.cut();
  await page.getByRole('heading', { name: 'The connection dropped' }).waitFor();
  relay.mend();
  await page.getByRole('heading', { name: 'Forked before decision 14' }).waitFor();
  await page.getByRole('button', { name: /^Pick/ }).last().click();
  await button(page, 'Stop').click();
  const fork = await recordOf(page);
  assert.ok(fork.events.length > 1 && fork.decisions[13].source === 'hand');
  await assertTimelineIs(page, fork);

  await page.goto(`/flight?record=${fork.id}&decision=14`);
  await button(page, 'Fork here').click();
  await page.getByRole('heading', { name: 'Forked before decision 14' }).waitFor();
});
