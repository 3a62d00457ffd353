import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { PHONE, assertAccessible, assertFitsScreens, button, figure, openTab, useApp } from './support/index.js';

const KEY = 'sk-typed-0123456789';
const SLOW_MS = 800;

const app = useApp();

/** A slow chat server with no logprobs, which wants `KEY` and always says A. */
async function startChatServer(t) {
  const server = createServer(async (request, response) => {
    const reply = (status, body) => response.writeHead(status).end(JSON.stringify(body));
    const { authorization } = request.headers;
    if (authorization !== `Bearer ${KEY}`) return reply(401, { error: { message: `<b>Wrong</b>: ${authorization}` } });
    if (request.url === '/v1/models') return reply(200, { data: [{ id: 'tiny:latest' }, { id: 'org/Small:1.5b' }] });
    const { model } = await json(request);
    await setTimeout(SLOW_MS);
    return reply(200, { model, choices: [{ message: { content: 'A' } }], usage: { prompt_tokens: 100 } });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  return `127.0.0.1:${server.address().port}`;
}

test('the operator connects a slow model from the front page, and sees it fly', async (t) => {
  const page = await app.open(t, '/', PHONE);
  await button(page, 'Connect a model').click();
  const dialog = page.getByRole('dialog', { name: 'Connect a model' });
  await dialog.getByLabel('Address').fill(await startChatServer(t));
  await dialog.getByLabel('Key').fill('sk-wrong-0123456789');
  await button(dialog, 'List models').click();
  assert.match(
    await dialog.getByRole('alert').innerText(),
    /did not accept the API key[^]*<b>Wrong<\/b>: Bearer \[key]/,
  );

  await dialog.getByLabel('Key').fill(KEY);
  await button(dialog, 'List models').click();
  await dialog.getByRole('combobox', { name: 'Model' }).selectOption('org/Small:1.5b');
  await button(dialog, 'Test').click();
  assert.match(await dialog.getByRole('alert').innerText(), /^The input price is required/);
  await dialog.getByLabel('Input').fill('1');
  await dialog.getByLabel('Output').fill('2');
  await button(dialog, 'Test').click();
  assert.equal(await figure(dialog, 'Probabilities').innerText(), 'None');
  assert.ok(await dialog.getByLabel('The world waits for the model').isChecked());
  await assertAccessible(page);
  await assertFitsScreens(page, 'connect');

  await button(dialog, 'Use this model').click();
  await page.waitForURL(/brain=small-1-5b/);
  await button(page, 'Start').click();
  await page.getByText('gave no probabilities').first().waitFor();

  await openTab(page, 'Setup');
  await page.getByLabel('Brain').selectOption('Connect a model…');
  await button(dialog, 'Close').click();
  assert.equal(await page.getByLabel('Brain').inputValue(), 'small-1-5b');
});
