import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { test } from 'node:test';
import { assertAccessible, assertFitsScreens, button, openTab, until, untilStatus, useApp } from './support/index.js';

const app = useApp();

test('the Prompt tab shows the words that the model is sent, under the chosen briefing', async (t) => {
  const page = await app.open(t, '/flight?brain=scripted');
  const optionsUnder = async (briefing) => {
    await page.getByLabel('Briefing').selectOption(briefing);
    await page.waitForURL(new RegExp(`briefing=${briefing}`));
    app.model.requests = [];
    await button(page, 'Start').click();
    await page.locator('.decision .chosen').waitFor();
    await button(page, 'Stop').click();
    await untilStatus(page, 'ended');
    await openTab(page, 'Prompt');
    const sent = app.model.requests.map(({ questions }) => Object.values(Object.values(questions)[0].criteria));
    const prompt = page.locator('.prompt');
    await until('a request is shown', async () => {
      const shown = await prompt.textContent();
      return sent.some((options) => options.every((option) => shown.includes(option)));
    });
    return sent[0];
  };
  assert.notDeepEqual(await optionsUnder('scene'), await optionsUnder('forecast'));
  await assertAccessible(page);
});

test("a session is saved as a scenario, which opens from another world's page with its own instructions", async (t) => {
  const page = await app.open(t, '/flight?seed=7&assist=open&briefing=scene');
  await openTab(page, 'Instructions');
  await page.getByLabel('Instructions for the model').fill('Stay low.');
  await button(page, 'Scenario').click();
  await assertAccessible(page);
  const [download] = await Promise.all([
    page.waitForEvent('download'),
    page.getByRole('link', { name: 'Save this session' }).click(),
  ]);
  const buffer = await readFile(await download.path());
  await button(page, 'Close').click();
  await page.getByLabel('Instructions for the model').fill('Stay high.');

  await page.goto('/rover');
  await button(page, 'Scenario').click();
  const [chooser] = await Promise.all([page.waitForEvent('filechooser'), button(page, 'Open a file').click()]);
  await chooser.setFiles({ name: 'saved.toml', mimeType: 'text/plain', buffer });
  await page.waitForURL(/flight\?scenario=.*brain=/);
  await openTab(page, 'Instructions');
  const values = ['Seed', 'Assist', 'Briefing', 'Instructions for the model'].map((name) =>
    page.getByLabel(name).inputValue(),
  );
  assert.deepEqual(await Promise.all(values), ['7', 'open', 'scene', 'Stay low.']);
});

test('three brains race one scenario, pause together, and each leaves a record', async (t) => {
  app.model.favourite = 'advance';
  const page = await app.open(t, '/flight?brain=rules&seed=11&assist=open', { webgl: true });
  await button(page, 'Head to head').click();
  await page.getByRole('checkbox', { name: 'scripted' }).check();
  await page.getByRole('checkbox', { name: 'random' }).check();
  await assertAccessible(page);
  assert.equal(app.model.requests.length, 0);
  await button(page, 'Start the race').click();
  const standings = page.getByRole('list', { name: 'Standings' });
  await standings.getByText('Parted at').first().waitFor();
  await button(page, 'Pause').click();
  await until('all stand still', async () => {
    const { items } = await app.server.getJson('/api/sessions');
    return items.filter(({ connected, status }) => connected && ['paused', 'ended'].includes(status)).length === 3;
  });
  await assertAccessible(page);
  await assertFitsScreens(page, 'race');

  await button(page, '4×').click();
  await button(page, 'Resume').click();
  await standings.locator('li', { hasText: 'scripted' }).getByRole('link', { name: 'Compare' }).waitFor();
  assert.match(await standings.innerText(), /^1\. rules/);
  await button(page, 'New run').click();
  await standings.waitFor({ state: 'detached' });
  await until('each has a record', async () => {
    const { items } = await app.server.getJson('/api/records');
    return new Set(items.filter(({ seed }) => seed === 11).map(({ brain }) => brain)).size === 3;
  });
});

test('a person at the wheel races a brain in the drive', async (t) => {
  const page = await app.open(t, '/drive?brain=rules&map=grid&seed=12');
  await button(page, 'Head to head').click();
  await page.getByRole('checkbox', { name: 'random' }).check();
  await button(page, 'Start the race').click();
  await untilStatus(page, 'running');
  await page.keyboard.down('w');
  const standings = page.getByRole('list', { name: 'Standings' });
  await standings.getByText('Parted at').first().waitFor();
  await page.keyboard.up('w');
  await button(page, 'Stop').click();
  const listed = async () => (await app.server.getJson('/api/records')).items.filter(({ seed }) => seed === 12);
  await until('both have a record', async () => (await listed()).length === 2);
  const records = await Promise.all((await listed()).map(({ id }) => app.server.getJson(`/api/records/${id}`)));
  assert.deepEqual(records.map(({ result }) => result.metrics.manual_s > 0).sort(), [false, true]);
});
