import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertAccessible, button, openTab, untilStatus, useApp } from './support/index.js';

const app = useApp();

const saved = async (name) =>
  JSON.parse(await readFile(join(app.server.dir, 'data/snapshots', `${name}.json`), 'utf8'));

async function saveAs(page, name) {
  await page.getByLabel('Name').fill(name);
  await button(page, 'Save snapshot').click();
}

test('a live decision is saved with its instructions, after a bad expectation is explained', async (t) => {
  const page = await app.open(t, '/flight?brain=rules');
  await openTab(page, 'Instructions');
  await page.getByLabel('Instructions for the model').fill('Stay low.');
  await button(page, 'Apply').click();
  await page.getByText('Version 1.').waitFor();
  await button(page, 'Start').click();
  await untilStatus(page, 'running');
  await button(page, 'Inspect').click();
  await openTab(page, 'Snapshot');
  await page.getByLabel('Expectation').fill('choice = jump');
  await saveAs(page, 'live');
  await page.getByText('choice has no option "jump"').waitFor();
  await page.getByLabel('Expectation').fill('choice != hold, p > 0.5');
  await saveAs(page, 'live');
  await page.getByText('jevsim check live').waitFor();
  await assertAccessible(page);
  const { world, expect, instructions } = await saved('live');
  assert.deepEqual([world, expect, instructions], ['flight', 'choice != hold, p > 0.5', 'Stay low.']);
});

test('a replayed decision is saved as it was recorded', async (t) => {
  const record = await app.server.save('rover', '--instructions', 'Water only.');
  const page = await app.open(t, `/rover?record=${record.id}`);
  await button(page, 'Inspect').click();
  await openTab(page, 'Snapshot');
  await saveAs(page, 'replayed');
  await page.getByText('jevsim check replayed').waitFor();
  const [{ choice, situation }] = record.decisions;
  const expected = { version: 1, world: 'rover', expect: `choice = ${choice}`, note: '', instructions: 'Water only.' };
  assert.deepEqual(await saved('replayed'), { ...expected, situation });
});
