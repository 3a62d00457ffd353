import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertAccessible, assertFitsScreens, button, figure, until, untilStatus, useApp } from './support/index.js';

const app = useApp();

const SUITE = `
version = 1
world = "flight"
maps = ["hurdles"]
title = "A <b>tiny</b> suite"
seeds = 3
brains = ["rules"]
assist = "open"
`;

const untilState = (page, state) => page.locator('.evaluations header .badge', { hasText: state }).waitFor();

async function orderSuite(page) {
  await button(page, 'Suite').click();
  const [chooser] = await Promise.all([page.waitForEvent('filechooser'), button(page, 'Use a file').click()]);
  await chooser.setFiles({ name: 'tiny.toml', mimeType: 'text/plain', buffer: Buffer.from(SUITE) });
  await page.getByRole('checkbox', { name: 'scripted' }).check();
  await page.locator('dt:text-is("Runs") + dd:text-is("6")').waitFor();
}

async function assertUsable(page, state) {
  await assertAccessible(page);
  await assertFitsScreens(page, state);
}

test("from an empty server to a model's verdict, a turning point, and a fork that succeeds", async (t) => {
  app.model.favourite = 'advance';
  const page = await app.open(t, '/');
  await page.getByRole('link', { name: 'Run the gauntlet' }).click();
  await orderSuite(page);
  assert.match(await figure(page, 'Likely cost').innerText(), /^\$0\.0*[1-9]/);
  await assertUsable(page, 'evaluations');
  assert.equal(app.model.requests.length, 0);

  await button(page, 'Start').click();
  await untilState(page, 'Done');
  assert.equal(await page.locator('h1').innerText(), 'A <b>tiny</b> suite');
  assert.match(await page.getByRole('list', { name: 'Verdicts' }).innerText(), /scripted/);
  assert.match(await page.locator('.ranking tbody').innerText(), /rules control\s+100[^]*scripted\s+0/);
  await assertUsable(page, 'evaluation');

  await button(page, 'Why?').first().click();
  const fork = page.getByRole('link', { name: 'Fork with the better move' });
  const seq = new URL(await fork.getAttribute('href'), page.url()).searchParams.get('at');
  await page.getByRole('heading', { name: `Decision ${seq}`, exact: true }).waitFor();
  await assertUsable(page, 'why');
  await page.getByText('Save it as a snapshot').click();
  await button(page, 'Save snapshot').click();
  await page.locator('output.saved').waitFor();

  const requests = app.model.requests.length;
  await fork.click();
  await untilStatus(page, 'running');
  await button(page, '4×').click();
  await untilStatus(page, 'ended');
  // The result follows the last frame once the run is stored.
  await page.locator('.banner.good').waitFor();
  assert.equal(app.model.requests.length, requests);
});

test('an evaluation is stopped, outlives its tab, is resumed, and is compared with an imported folder', async (t) => {
  let openGate;
  Object.assign(app.model, { favourite: 'forward', gate: new Promise((resolve) => (openGate = resolve)) });
  const page = await app.open(t, '/evaluations');
  await orderSuite(page);
  await button(page, 'Start').click();
  await until('the model is asked', () => app.model.requests.length > 0);
  await button(page, 'Stop').click();
  openGate();
  await untilState(page, 'Stopped');
  await page.reload();
  await button(page, 'Resume').click();
  await untilState(page, 'Done');
  const id = new URL(page.url()).searchParams.get('id');
  const archive = await page.request.get(await page.getByRole('link', { name: 'Download' }).getAttribute('href'));
  assert.equal(archive.headers()['content-type'], 'application/gzip');

  const folder = join(app.server.dir, 'made-elsewhere');
  await app.server.command('eval', 'flight-quick', '--seeds', '2', '--out', folder);
  await page.getByRole('link', { name: 'Evaluations' }).click();
  const [chooser] = await Promise.all([page.waitForEvent('filechooser'), button(page, 'Import a folder').click()]);
  await chooser.setFiles(folder);
  await page.getByLabel('Compare with').selectOption(id);
  await page.getByRole('heading', { name: 'Before and after' }).waitFor();
  assert.match(await page.locator('.ranking tbody').innerText(), /scripted[^]*random|random[^]*scripted/);
  await assertUsable(page, 'evaluations-compared');
});

test("a hunt's find opens live, and waits to be started", async (t) => {
  const page = await app.open(t, '/evaluations');
  await button(page, 'Hunt').click();
  await page.getByRole('checkbox', { name: 'random' }).check();
  await page.getByLabel('Runs', { exact: true }).fill('6');
  await button(page, 'Start').click();
  await untilState(page, 'Done');
  await assertUsable(page, 'hunt');
  await button(page, 'Open live').first().click();
  await untilStatus(page, 'idle');
  assert.match(page.url(), /scenario_of=/);
  assert.equal(await page.getByLabel('Assist').inputValue(), 'open');
});

test('the gauntlet can start only while the estimate of that very order is shown', async (t) => {
  const page = await app.open(t, '/evaluations');
  await page.getByLabel('Puzzles of each exercise').fill('1');
  assert.ok(await button(page, 'Start').isDisabled());
  await button(page, 'Estimate').click();
  await page.getByText('It costs nothing.').waitFor();
  assert.ok(await button(page, 'Start').isEnabled());
  await page.getByRole('checkbox', { name: 'scripted' }).check();
  assert.ok(await button(page, 'Start').isDisabled());
});
