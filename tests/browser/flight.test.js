import assert from 'node:assert/strict';
import { test } from 'node:test';
import { button, figure, openTab, recordOf, tickOf, until, untilStatus, untilTick, useApp } from './support/index.js';

const app = useApp();

test('two tabs fly at once, and a barrier in one leaves the other untouched', async (t) => {
  const [model, rules] = [await app.open(t, '/flight?brain=scripted'), await app.open(t, '/flight?brain=rules')];
  // The drone hovers until the model answers, so the barrier has room however slow the machine is.
  let answer;
  app.model.gate = new Promise((resolve) => (answer = resolve));
  await button(model, 'Start').click();
  await button(rules, 'Start').click();
  await Promise.all([untilStatus(model, 'running'), untilStatus(rules, 'running')]);
  await button(model, 'Add barrier').click();
  await model.getByText('Barrier 1 stands in the way.').waitFor();
  answer();
  await button(rules, '4×').click();
  await model.locator('.decision .chosen').waitFor();
  await button(model, 'Stop').click();
  await rules.getByRole('heading', { name: 'Completed' }).waitFor();

  assert.equal(await figure(rules, 'Checkpoints').innerText(), '4 / 4');
  const [flown, headless] = [await recordOf(rules), await app.server.record('flight')];
  assert.deepEqual(flown.track, headless.track);
  assert.equal(flown.layouts.at(-1).layout.barriers.length, 0);
  assert.equal((await recordOf(model)).layouts.at(-1).layout.barriers.length, 1);
});

test("a model's decision shows its distribution and cost, and Inspect has the exact request", async (t) => {
  const page = await app.open(t, '/flight?brain=scripted');
  await button(page, 'Start').click();
  const panel = page.getByRole('region', { name: 'Latest decision' });
  await panel.locator('.chosen').waitFor();
  await button(page, 'Pause').click();
  await untilStatus(page, 'paused');

  assert.match(await panel.locator('.chosen .share').innerText(), /^7\d%$/);
  assert.equal(await figure(panel, 'Confidence').innerText(), '0.62');
  assert.equal(await figure(panel, 'Cost').innerText(), '$0.000038');
  assert.match(await panel.locator('.answer').innerText(), /Route blocked\?.*25%/s);
  assert.equal(await panel.getByTitle('What Rules would have picked').count(), 1);
  assert.notEqual(await figure(page, 'Spent').innerText(), '$0.00');

  await page.locator('.timeline button').last().click();
  const dialog = page.getByRole('dialog', { name: 'Inspect a decision' });
  await openTab(dialog, 'Request');
  assert.deepEqual(JSON.parse(await dialog.locator('pre').textContent()), app.model.requests[0]);
  await openTab(dialog, 'Reply');
  assert.equal(JSON.parse(await dialog.locator('pre').textContent()).model, 'scripted-1');
});

test('with no key the page starts on Rules, says why, and shows no probabilities', async (t) => {
  const page = await app.open(t, '/flight');
  assert.equal(await page.getByLabel('Brain').inputValue(), 'rules');
  assert.match(await page.locator('.banner.notice').innerText(), /TYPESAFE_API_KEY/);
  await page.getByLabel('Brain').selectOption('jev');
  await page.locator('.toast', { hasText: 'TYPESAFE_API_KEY' }).waitFor();
  assert.equal(await page.getByLabel('Brain').inputValue(), 'rules');

  await button(page, 'Start').click();
  await page.locator('.decision .chosen').waitFor();
  assert.doesNotMatch(await page.locator('.decision').innerText(), /%|Confidence/i);
});

test('a failed model pauses the flight until the user retries or hands over', async (t) => {
  const page = await app.open(t, '/flight?brain=scripted');
  app.model.status = 401;
  await button(page, 'Start').click();
  await page.getByRole('heading', { name: 'The model failed' }).waitFor();
  assert.match(await page.locator('.decision .reason').innerText(), /models\.scripted\.key_env/);
  await untilStatus(page, 'paused');
  assert.equal(await page.locator('.decision .chosen').count(), 0);

  app.model.status = 200;
  await button(page, 'Retry').click();
  await page.locator('.decision .chosen').waitFor();
  app.model.status = 401;
  await button(page, 'Continue with Rules').click();
  await page.getByText('rules takes over from scripted.').waitFor();
  await untilStatus(page, 'running');
});

test('instructions reach the model, stay text in the page, and outlive a change of course', async (t) => {
  const text = '<img src=x> Stay "low" & slow';
  const page = await app.open(t, '/flight?brain=scripted');
  await openTab(page, 'Instructions');
  await page.getByLabel('Instructions for the model').pressSequentially(text);
  await untilStatus(page, 'idle');
  await button(page, 'Apply').click();
  await page.getByText('Version 1.').waitFor();

  await page.getByLabel('Course').selectOption('window');
  await page.getByRole('heading', { level: 1, name: /window/i }).waitFor();
  await openTab(page, 'Timeline');
  await button(page, 'Start').click();
  await page.locator('.decision .chosen').waitFor();
  assert.ok(JSON.stringify(app.model.requests[0]).includes(JSON.stringify(text).slice(1, -1)));
  await page.locator('.timeline .event', { hasText: text }).waitFor();
  assert.equal(await page.locator('main img').count(), 0);
});

test('the pickers start a session with that assist and seed', async (t) => {
  const page = await app.open(t, '/flight');
  await page.getByLabel('Assist').selectOption('open');
  await page.getByLabel('Seed').fill('7');
  await page.keyboard.press('Enter');
  await page.waitForURL(/seed=7/);
  await button(page, 'Start').click();
  await untilTick(page, 3);
  await button(page, 'Stop').click();
  const { result } = await recordOf(page);
  assert.deepEqual([result.assist, result.seed, result.outcome], ['open', 7, 'stopped']);
});

test('the keyboard alone starts, pauses, inspects, adds a barrier and resets', async (t) => {
  const page = await app.open(t, '/flight');
  await page.keyboard.press('b');
  await page.getByText('Barrier 1 stands in the way.').waitFor();
  await page.keyboard.press('p');
  await untilTick(page, 6);
  await page.keyboard.press('Space');
  await untilStatus(page, 'paused');
  for (const [key, name] of [
    ['i', 'Inspect a decision'],
    ['?', 'Keys'],
  ]) {
    await page.keyboard.press(key);
    await page.getByRole('dialog', { name }).waitFor();
    await page.keyboard.press('Escape');
  }
  await page.keyboard.press('n');
  await untilStatus(page, 'idle');
  assert.equal(await tickOf(page), 0);
  assert.equal(await page.locator('.timeline li').count(), 0);
});

test('hiding the tab pauses the flight', async (t) => {
  const page = await app.open(t, '/flight');
  await button(page, 'Start').click();
  await untilStatus(page, 'running');
  // A headless browser never hides a tab by itself.
  await page.evaluate(() => {
    Object.defineProperty(document, 'hidden', { value: true });
    document.dispatchEvent(new Event('visibilitychange'));
  });
  await untilStatus(page, 'paused');
});

test("a session's log shows in its page and on the sessions page", async (t) => {
  const page = await app.open(t, '/flight');
  await button(page, 'Start').click();
  await openTab(page, 'Log');
  await page.getByText('decision seq=1 brain=rules').waitFor();

  await page.getByRole('link', { name: 'Sessions' }).click();
  await page.getByRole('row', { name: 'This tab' }).getByRole('button').click();
  await page.getByText('decision seq=1 brain=rules').waitFor();
  const watcher = await app.open(t, page.url());
  await watcher.getByText('Live', { exact: true }).waitFor();
  await page.getByRole('link', { name: 'Back to the live run' }).click();
  await button(page, 'Resume').click();
  await watcher.getByText('decision seq=5 brain=rules').waitFor();

  await page.goto('about:blank');
  await watcher.getByText('closed: abandoned').waitFor();
  assert.equal(await watcher.getByText('the connection dropped').count(), 0);
  await button(watcher, 'Closed').click();
  await watcher.locator('tr.selected', { hasText: 'Closed' }).waitFor();
});

test('an unsaved run says so, and can still be exported', async (t) => {
  const page = await app.open(t, '/');
  await page.routeWebSocket(/\/ws\//, (socket) => {
    socket.connectToServer().onMessage((text) => socket.send(text.replace('"saved":true', '"saved":false')));
  });
  await page.goto('/flight');
  await button(page, 'Start').click();
  await button(page, 'Stop').click();
  await page.getByText('This run is unsaved').waitFor();
  assert.equal((await recordOf(page)).result.outcome, 'stopped');
});

test('the end of a run keeps the focus on its tab, and a slow save moves no tab', async (t) => {
  const page = await app.open(t, '/');
  let finishSaving;
  await page.routeWebSocket(/\/ws\//, (socket) => {
    socket.connectToServer().onMessage((text) => {
      if (JSON.parse(text).type === 'ended') finishSaving = () => socket.send(text);
      else socket.send(text);
    });
  });
  app.model.gate = new Promise(() => {});
  await page.goto('/flight?brain=scripted');
  await button(page, 'Start').click();
  await until('the model is asked', () => app.model.requests.length > 0);
  await page.getByRole('tab', { name: 'Prompt' }).press('Enter');
  await button(page, 'Stop').dispatchEvent('click');
  await untilStatus(page, 'ended');
  const whileSaving = await page.getByRole('tab').allInnerTexts();
  await until('the record is saved', () => finishSaving);
  finishSaving();
  await page.getByRole('link', { name: 'Export' }).waitFor();
  assert.deepEqual(await page.getByRole('tab').allInnerTexts(), whileSaving);
  assert.equal(await page.locator(':focus').innerText(), 'Prompt');
  await page.locator('.prompt').waitFor();
});
