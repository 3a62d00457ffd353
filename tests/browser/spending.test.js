/** Only the user's own choice starts spending. Here the server has a key, so its default brain is the paid `jev`. */

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { PHONE, button, loaded, openTab, seededPicker, untilStatus, useApp } from './support/index.js';

const app = useApp({ 'drive.map': 'grid' }, { hasKey: true });

const WALK_STEPS = Number(process.env.WALK_STEPS ?? 24);
const WALK_SEED = Number(process.env.WALK_SEED ?? 1);
const WORLDS = ['Flight', 'Drive', 'Rover'];

const brainList = (page) => page.locator('.toolbar').getByLabel('Brain');
const link = (page, name) => page.getByRole('navigation').getByRole('link', { name });

/** Waits for a live session, and agrees to end the last run if the page asks. */
async function untilSession(page) {
  const [agree, status] = [button(page, 'End it and go on'), page.locator('.status', { hasNotText: 'Opening' })];
  await agree.or(status).waitFor();
  if (await agree.isVisible()) await agree.click();
  await status.waitFor();
}

test('no walk through pages, history and keys sends a request once Rules is chosen', async (t) => {
  const { id } = await app.server.save('flight', '--brain', 'rules');
  // The history begins with addresses that name the model, which Back must not obey again.
  const page = await app.open(t, '/rover?brain=jev');
  await link(page, 'Flight').click();
  await page.waitForURL(/flight.*brain=jev/);
  await brainList(page).selectOption('rules');
  await page.waitForURL(/brain=rules/);

  const pick = seededPicker(WALK_SEED);
  const traverse = async (step) => {
    const isWorld = () => page.locator('nav [aria-current]', { hasText: new RegExp(WORLDS.join('|')) }).isVisible();
    await page[step]();
    if (page.url() === 'about:blank') await page.goForward();
    await loaded(page);
    if (!(await isWorld())) await link(page, pick(WORLDS)).click();
  };
  const moves = {
    world: () => link(page, pick(WORLDS)).click(),
    back: () => traverse('goBack'),
    forward: () => traverse('goForward'),
    reload: () => page.reload(),
    async seed() {
      await page.getByLabel('Seed').press('ArrowUp');
      await page.keyboard.type('21\n');
      await page.keyboard.type('1\n');
    },
    async keysOnList() {
      await brainList(page).focus();
      for (const key of ['j', 'r', 'ArrowUp', 'Escape', 'Home', 'Escape']) await page.keyboard.press(key);
    },
    async fork() {
      await link(page, 'Records').click();
      await page.locator(`tr[data-id="${id}"] th a`).click();
      await button(page, 'Fork here').click();
    },
  };
  const names = Object.keys(moves);
  const walk = Array.from({ length: WALK_STEPS }, (_, step) => names[step] ?? pick(names));
  for (const [step, name] of walk.entries()) {
    await moves[name]();
    await untilSession(page);
    assert.equal(await brainList(page).inputValue(), 'rules', `after ${walk.slice(0, step + 1)}`);
    await page.locator('.go').focus();
    await page.keyboard.press('p');
  }
  assert.deepEqual(app.model.requests, []);
});

test('a list that has the focus leaves the shortcuts to the page, and keeps its choice', async (t) => {
  const page = await app.open(t, '/drive?brain=rules');
  await openTab(page, 'City');
  await page.getByLabel('Weather').press('s');
  await page.getByText('Driven by hand').waitFor();
  await brainList(page).press('j');
  await page.locator('.decision .chosen').waitFor();
  await brainList(page).press('p');
  await untilStatus(page, 'paused');
  assert.equal(await page.getByLabel('Weather').inputValue(), 'dry');
  assert.equal(await brainList(page).inputValue(), 'rules');
});

test("a fork keeps its parent's brain, and a paid brain says so before it starts", async (t) => {
  const { id } = await app.server.save('flight', '--brain', 'random');
  const page = await app.open(t, '/flight', PHONE);
  const warning = page.getByText('Each decision by jev costs money.');
  await warning.waitFor();
  await page.goto(`/flight?record=${id}&decision=2`);
  await button(page, 'Fork here').tap();
  assert.equal(await page.getByLabel('Brain').inputValue(), 'random');
  assert.equal(await warning.count(), 0);
  await page.getByLabel('Brain').selectOption('jev');
  await warning.waitFor();
  assert.deepEqual(app.model.requests, []);
});
