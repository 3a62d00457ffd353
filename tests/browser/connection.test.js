import assert from 'node:assert/strict';
import { test } from 'node:test';
import { button, loaded, untilStatus, untilTick, useApp } from './support/index.js';
import { startRelay } from './support/relay.js';
import { startServer } from './support/server.js';

const app = useApp();

test('past the grace period the page says so, and offers a new session', async (t) => {
  const server = await startServer({ 'server.resume_grace_s': 1 });
  t.after(server.stop);
  const relay = await startRelay(server.url);
  const page = await app.open(t, '/flight', { origin: relay.url });
  t.after(relay.stop);
  await button(page, 'Start').click();
  await untilTick(page, 3);
  relay.cut();
  await page.getByRole('heading', { name: 'The session has closed' }).waitFor();
  relay.mend();
  await button(page, 'New session').click();
  await untilStatus(page, 'idle');
});

test("a refused session shows the server's reason and a way out", async (t) => {
  const page = await app.open(t, '/flight?map=nowhere');
  assert.match(await page.getByRole('alert').innerText(), /nowhere.*yard/s);
  await page.getByRole('link', { name: 'Start with the defaults' }).click();
  await untilStatus(page, 'idle');
});

test('a message of the wrong shape never reaches the panels', async (t) => {
  const page = await app.open(t, '/');
  await page.routeWebSocket(/\/ws\//, (socket) => {
    socket.connectToServer().onMessage((text) => {
      const message = JSON.parse(text);
      if (message.status === 'running') message.state.velocity = 'fast';
      socket.send(JSON.stringify(message));
    });
  });
  await page.goto('/flight');
  await loaded(page);
  await button(page, 'Start').click();
  await page.getByText('flight frame that this page cannot read').waitFor();
});
