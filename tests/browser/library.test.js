/** The library lists what the store holds, whatever has happened to it. */

import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { test } from 'node:test';
import { assertAccessible, button, useApp } from './support/index.js';

const app = useApp();

const rowOf = (page, { id }) => page.locator(`tr[data-id="${id}"]`);

async function importFiles(page, files) {
  const [chooser] = await Promise.all([page.waitForEvent('filechooser'), button(page, 'Import').click()]);
  await chooser.setFiles(files);
}

async function openWithOneRowAPage(t) {
  const page = await app.open(t, null);
  await page.route('**/api/records?*', (route) =>
    route.continue({ url: route.request().url().replace('limit=50', 'limit=1') }),
  );
  await page.goto('/records');
  return page;
}

async function deleteRow(page, record) {
  await rowOf(page, record).getByTitle('Delete').click();
  await button(page, 'Delete').click();
}

test('pages are turned with the selection kept, and an emptied page or a failed request misleads nobody', async (t) => {
  const [oldest, older, newer] = [
    await app.server.save('flight', '--seed', '1'),
    await app.server.save('flight', '--seed', '2'),
    await app.server.save('flight', '--seed', '3'),
  ];
  const page = await openWithOneRowAPage(t);
  await rowOf(page, newer).getByRole('checkbox').check();
  await page.route('**/api/records?*', (route) => route.abort(), { times: 1 });
  await button(page, 'Older').click();
  await page.getByText('The list could not be read.').waitFor();
  assert.equal(await page.locator('tbody tr').count(), 0);
  await button(page, 'Try again').click();
  await rowOf(page, older).getByRole('checkbox').check();
  assert.ok(await button(page, 'Compare').isEnabled());

  await button(page, 'Older').click();
  await deleteRow(page, oldest);
  await rowOf(page, older).waitFor();
  await fetch(`${app.server.url}/api/records/${older.id}`, { method: 'DELETE' });
  await deleteRow(page, older);
  await page.getByText('had already been deleted').waitFor();
  assert.ok(await rowOf(page, newer).getByRole('checkbox').isChecked());
  assert.ok(await button(page, 'Compare').isDisabled());
});

test('the filters offer all that the store holds, as the pages spell it, and each choice matches', async (t) => {
  const towers = await app.server.save('flight', '--map', 'towers', '--brain', 'random');
  await app.server.save('rover');
  const page = await openWithOneRowAPage(t);
  await page.locator('tbody tr').waitFor();
  assert.ok((await page.getByLabel('Map').locator('option').allInnerTexts()).includes('The yard'));
  for (const list of await page.getByRole('combobox').all()) {
    for (const label of (await list.locator('option').allInnerTexts()).slice(1)) {
      await list.selectOption({ label });
      await page.locator('tbody tr', { hasText: label }).waitFor();
    }
    await list.selectOption('');
  }

  await page.getByLabel('Map').selectOption('towers');
  const downloading = page.waitForEvent('download');
  await rowOf(page, towers).getByTitle('Export').click();
  assert.equal(JSON.parse(await readFile(await (await downloading).path(), 'utf8')).checksum, towers.checksum);
  await rowOf(page, towers).getByTitle('Delete').click();
  await button(page, 'Keep it').click();
  assert.equal((await app.server.getJson(`/api/records/${towers.id}`)).id, towers.id);
  await deleteRow(page, towers);
  await page.getByText('No record matches these filters.').waitFor();
});

test('one imported file opens, and several get one report with a link or a reason for each', async (t) => {
  const [first, second] = [await app.server.record('flight'), await app.server.record('flight', '--seed', '4')];
  const page = await app.open(t, '/records');
  await importFiles(page, first.file);
  await page.getByText('Verified', { exact: true }).waitFor();
  await page.goBack();

  const [known, fresh] = await Promise.all([readFile(first.file), readFile(second.file)]);
  const files = { 'cut.json': fresh.subarray(0, 5000), 'known.json': known, 'new.json': fresh };
  await importFiles(
    page,
    Object.entries(files).map(([name, buffer]) => ({ name, buffer, mimeType: 'application/json' })),
  );
  const report = page.getByRole('region', { name: 'Import' });
  await report.getByText('3 files: 1 imported, 1 already here, 1 refused').waitFor();
  assert.match(await report.locator('.refused').innerText(), /^cut\.json \w+/);
  assert.equal(await rowOf(page, first).count(), 1);
  await assertAccessible(page);
  await report.getByRole('link', { name: 'new.json' }).click();
  await page.waitForURL(new RegExp(second.id));
});
