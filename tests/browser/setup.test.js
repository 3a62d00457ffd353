/** A tab's set-up outlives its sessions, and no run is ended without a word. */

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { openDrive } from './support/drive.js';
import { button, openTab, recordOf, tickOf, until, untilStatus, untilTick, useApp } from './support/index.js';

const app = useApp({ 'drive.map': 'grid' });

const link = (page, name) => page.getByRole('navigation').getByRole('link', { name });
const instructions = (page) => page.getByLabel('Instructions for the model');

async function write(page, text) {
  await openTab(page, 'Instructions');
  await instructions(page).fill(text);
}

test('what was typed and chosen outlives every way of getting a new session', async (t) => {
  const { page, wire } = await openDrive(app, t, 'brain=random');
  await button(page, '2×').click();
  await openTab(page, 'City');
  await page.getByLabel('Weather').selectOption('fog');
  await page.getByLabel('Cars').selectOption('10');
  const visit = async (name) => {
    await link(page, name).click();
    await page.locator(name === 'Records' ? '.library' : '.rover-overlay').waitFor();
    await link(page, 'Drive').click();
  };
  const ways = {
    async 'a new seed'() {
      await page.getByLabel('Seed').fill('5');
      await page.keyboard.press('Enter');
    },
    'another assist': () => page.getByLabel('Assist').selectOption('open'),
    'a reload': () => page.reload(),
    'another world': () => visit('Rover'),
    async 'a closed session'() {
      await fetch(`${app.server.url}/api/sessions/${wire.session}`, { method: 'DELETE' });
      await button(page, 'New session').click();
    },
    'another city': () => page.getByLabel('City', { exact: true }).selectOption('helsinki'),
  };
  for (const [way, go] of Object.entries(ways)) {
    await write(page, `Typed before ${way}`);
    const { hellos } = wire;
    await go();
    const isRestored = ({ weather, cars }) => weather === 'fog' && cars === 10;
    await until(`${way} keeps the conditions`, () => wire.hellos > hellos && isRestored(wire.layouts.at(-1)));
    const { brain, speed, instructions: text } = wire.controls;
    assert.deepEqual([brain, speed, text], ['random', 2, `Typed before ${way}`]);
  }
  await page.waitForURL(/map=helsinki&brain=random&seed=5&assist=open/);
  await page.getByRole('heading', { level: 1, name: /helsinki/i }).waitFor();
  await write(page, 'Not applied');
  await visit('Records');
  await openTab(page, 'Instructions');
  assert.equal(await instructions(page).inputValue(), 'Not applied');
});

test('a chosen destination outlives Reset and a reload, and not a new seed', async (t) => {
  const { page, wire } = await openDrive(app, t, '');
  const destination = () => String(wire.layouts.at(-1).destination);
  const ofSeed = destination();
  await button(page, 'Enlarge the map').click();
  await page.locator('.minimap canvas').press('Enter');
  await untilStatus(page, 'running');
  const chosen = destination();
  assert.notEqual(chosen, ofSeed);
  await button(page, 'Reset').click();
  await untilStatus(page, 'idle');
  assert.equal(destination(), chosen);
  await page.reload();
  await page.getByText('New destination').waitFor();
  assert.equal(destination(), chosen);
  await page.getByLabel('Seed').fill('2');
  await button(page, 'Start').click();
  await untilTick(page, 1);
  assert.notEqual(destination(), chosen);
});

test('Start runs what the boxes show, and a box never shows a seed that is not used', async (t) => {
  const page = await app.open(t, '/flight?brain=scripted');
  const seed = page.getByLabel('Seed');
  for (const invalid of ['-1', '1.5', '', '1e99']) {
    await seed.fill(invalid);
    await seed.blur();
    assert.equal(await seed.inputValue(), '0');
  }
  await page.getByText('A seed is a whole number').waitFor();
  await write(page, 'Never applied');
  await seed.fill('7');
  await button(page, 'Start').click();
  await page.locator('.decision .chosen').waitFor();
  assert.match(JSON.stringify(app.model.requests[0]), /Never applied/);

  await button(page, 'Pause').click();
  await write(page, 'Typed in a pause');
  await button(page, 'Resume').click();
  await until('the model reads it', () => JSON.stringify(app.model.requests.at(-1)).includes('Typed in a pause'));
  await button(page, 'Stop').click();
  assert.equal((await recordOf(page)).result.seed, 7);
});

test('a set-up that is refused leaves the run as it was', async (t) => {
  const page = await app.open(t, '/flight');
  await button(page, 'Start').click();
  await untilTick(page, 15);
  await button(page, 'Pause').click();
  await page.getByLabel('Course').evaluate((list) => list.append(new Option('gone')));
  await page.getByLabel('Course').selectOption('gone');
  await page.locator('.toast', { hasText: 'gone' }).waitFor();
  await button(page, 'Resume').and(page.locator(':enabled')).waitFor();
  assert.ok((await tickOf(page)) >= 15);
  assert.equal(await page.getByLabel('Course').inputValue(), 'yard');
});

test('nothing ends a run in progress without a word', async (t) => {
  const { id } = await app.server.save('flight');
  const page = await app.open(t, '/rover');
  await link(page, 'Flight').click();
  await page.getByLabel('Course').waitFor();
  await button(page, 'Start').click();
  await untilTick(page, 5);
  const ways = {
    Back: () => page.goBack(),
    'another world': () => link(page, 'Rover').click(),
    async Fork() {
      await link(page, 'Records').click();
      await page.locator(`tr[data-id="${id}"] th a`).click();
      await button(page, 'Fork here').click();
    },
  };
  for (const [way, go] of Object.entries(ways)) {
    await go();
    await page.getByRole('link', { name: 'Back to that run' }).click();
    await button(page, 'Resume').waitFor();
    assert.ok((await tickOf(page)) >= 5, way);
  }

  const asked = [];
  page.on('dialog', (dialog) => asked.push(dialog.type()) && dialog.accept());
  await page.reload();
  await page.getByText('Leaving the page ended its run').waitFor();
  await untilStatus(page, 'idle');
  await page.reload();
  assert.deepEqual(asked, ['beforeunload'], 'an idle session has nothing to lose');
});

test('a fork is still that fork after a reload or a visit elsewhere, with what was typed in it', async (t) => {
  const { id } = await app.server.save('flight', '--instructions', 'Of the parent');
  const page = await app.open(t, '/flight');
  await write(page, 'Of the tab');
  await page.goto(`/flight?fork=${id}&at=4`);
  await openTab(page, 'Instructions');
  assert.equal(await instructions(page).inputValue(), 'Of the parent');
  await write(page, 'Of the fork');
  await page.reload();
  await untilStatus(page, 'paused');
  await link(page, 'Records').click();
  await page.getByRole('link', { name: 'Back to the live run' }).click();
  await page.getByRole('heading', { name: 'Forked before decision 4' }).waitFor();
  await openTab(page, 'Instructions');
  assert.equal(await instructions(page).inputValue(), 'Of the fork');
});
