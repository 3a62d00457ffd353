import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { test } from 'node:test';
import { PHONE, assertAccessible, assertFitsScreens, button, openTab, untilStatus, useApp } from './support/index.js';
import { startServer } from './support/server.js';

const hash = (name) => createHash('sha256').update(`${name}.secret`).digest('hex');
const USERS = {
  'users.root.token_sha256': hash('root'),
  'users.root.role': 'operator',
  'users.ada.token_sha256': hash('ada'),
  'users.ada.daily_usd': 0.25,
};
const app = useApp(USERS);

async function signIn(page, token) {
  await page.getByLabel('Token').fill(token);
  await button(page, 'Sign in').click();
}

async function openAs(t, name, path, options) {
  const page = await app.open(t, path, options);
  await signIn(page, `${name}.secret`);
  await button(page, `Sign out ${name}`).waitFor();
  return page;
}

async function share(page) {
  await button(page, 'Share').click();
  await button(page, 'Make a link').click();
  return page.getByRole('textbox', { name: 'Link' }).inputValue();
}

test('a shared evaluation can be read without signing in, and not changed', async (t) => {
  const page = await openAs(t, 'ada', '/evaluations');
  await button(page, 'Suite').click();
  await page.getByLabel('Seeds').fill('2');
  await button(page, 'Start').click();
  await page.getByRole('link', { name: 'Download' }).waitFor();
  const reader = await app.open(t, await share(page));
  assert.match(await reader.locator('.ranking').innerText(), /rules/);
  assert.equal(await reader.locator('main button').count(), 0);
  const download = await reader.getByRole('link', { name: 'Download' }).getAttribute('href');
  assert.equal((await reader.request.get(download)).status(), 200);
});

test('a stranger signs in, gets the page they asked for, and signs out', async (t) => {
  const page = await app.open(t, '/flight?map=towers', PHONE);
  await assertAccessible(page);
  await signIn(page, 'ada.wrong');
  await page.getByText('That token is not known here').waitFor();
  await signIn(page, ' ada.secret ');
  await untilStatus(page, 'idle');
  assert.equal(await page.evaluate(() => document.cookie), '');
  await assertFitsScreens(page, t.name);
  await button(page, 'Start').click();
  await untilStatus(page, 'running');
  await button(page, 'Sign out ada').click();
  await button(page, 'Stay').click();
  await untilStatus(page, 'running');
  await button(page, 'Sign out ada').click();
  await button(page, 'End it and sign out').click();
  await page.getByLabel('Token').waitFor();
});

test('links show a live session and a record to a stranger, until they are revoked', async (t) => {
  const owner = await openAs(t, 'ada', '/flight?map=towers');
  const watcher = await app.open(t, await share(owner));
  await owner.keyboard.press('Escape');
  await owner.getByLabel('Seed').fill('8');
  await button(owner, 'Start').click();
  await untilStatus(watcher, 'running');
  assert.equal(await button(watcher, 'Pause').count(), 0);
  await button(owner, 'Stop').click();
  await button(owner, 'Share').click();
  await button(owner, 'Revoke').click();
  await watcher.getByRole('heading', { name: 'No longer watching' }).waitFor();

  await owner.keyboard.press('Escape');
  await owner.getByRole('link', { name: 'Replay' }).click();
  await owner.getByText('Verified').waitFor();
  await watcher.goto(await share(owner));
  await watcher.getByText('Verified').waitFor();
  await button(owner, 'Revoke').click();
  await owner.getByText('The link is revoked.').waitFor();
  await watcher.reload();
  await watcher.getByText('This link no longer works').waitFor();
});

test("the operator filters a user's log, then pauses, watches and ends their session", async (t) => {
  const user = await openAs(t, 'ada', '/rover');
  const page = await openAs(t, 'root', '/sessions');
  await button(user, 'Start').click();
  await page
    .getByRole('row', { name: /ada · Rover/ })
    .getByRole('button')
    .click();
  await button(page, 'Pause').click();
  await user.locator('.banner', { hasText: /root|operator/ }).waitFor();
  await page.getByLabel('Level').selectOption('warn');
  await page.getByText('paused by root').waitFor();
  assert.equal(await page.locator('.log li.info').count(), 0);
  await page.getByLabel('Find in the log').fill('no such words');
  await page.getByText('No line matches.').waitFor();
  await page.locator('.load b', { hasText: ' ms' }).waitFor();
  await assertAccessible(page);
  await assertFitsScreens(page, t.name);

  await page.getByRole('link', { name: 'Watch' }).click();
  await untilStatus(page, 'paused');
  await page.goBack();
  await button(page, 'End').click();
  await button(page, 'End it').click();
  await user.getByText('The operator or its owner ended this session.').waitFor();
});

test('a guest is told what signing in would give, and is offered nothing that would be refused', async (t) => {
  const server = await startServer({ ...app.model.settings, ...USERS, 'guests.enabled': true });
  t.after(server.stop);
  const page = await app.open(t, '/', { origin: server.url });
  await page.getByRole('heading', { name: 'scripted Sign in to use' }).waitFor();
  await page.getByRole('link', { name: 'Records' }).click();
  await page.getByRole('link', { name: 'Sign in to import' }).waitFor();
  await page.goto('/drive?map=grid');
  await openTab(page, 'City');
  assert.match(await page.getByLabel('Brain').innerText(), /scripted \(sign in\)/);
  assert.equal(await page.getByText('Add your own').count(), 0);
});
