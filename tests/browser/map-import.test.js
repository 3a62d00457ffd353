import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { after, test } from 'node:test';
import { PHONE, assertAccessible, button, figure, openTab, untilTick, useApp } from './support/index.js';

const STREET = '<img src=x onerror=alert(1)> Street';
const BOX = '9.999, 49.999, 10.007, 50.005';

/** Three streets each way, all of one name. */
function town() {
  const lines = [0, 1, 2];
  const id = (row, column) => 1 + row * 3 + column;
  const node = (row, column) =>
    `<node id="${id(row, column)}" lat="${50 + row * 0.002}" lon="${10 + column * 0.003}"/>`;
  const tags = `<tag k="highway" v="residential"/><tag k="name" v="${STREET.replace('<', '&lt;')}"/>`;
  const way = (nodes, index) =>
    `<way id="${index + 1}">${nodes.map((ref) => `<nd ref="${ref}"/>`).join('')}${tags}</way>`;
  const streets = lines.flatMap((line) => [
    lines.map((other) => id(line, other)),
    lines.map((other) => id(other, line)),
  ]);
  const nodes = lines.flatMap((row) => lines.map((column) => node(row, column)));
  return `<osm version="0.6">${nodes.join('')}${streets.map(way).join('')}</osm>`;
}

const osm = { status: 200, gate: null };
const osmServer = createServer(async (request, response) => {
  request.resume();
  await osm.gate;
  response.writeHead(osm.status).end(osm.status === 200 ? town() : '');
});
await once(osmServer.listen(0, '127.0.0.1'), 'listening');
after(() => osmServer.close().closeAllConnections());
const osmUrl = `http://127.0.0.1:${osmServer.address().port}`;
const app = useApp({ 'osm.overpass_urls': `["${osmUrl}/overpass"]`, 'osm.api_url': `${osmUrl}/api` });

async function openDialog(t, options) {
  const page = await app.open(t, '/drive?map=grid', options);
  await openTab(page, 'City');
  await button(page, 'Add your own neighbourhood…').click();
  return { page, dialog: page.getByRole('dialog', { name: 'Add a city' }) };
}

async function refusedWith(dialog, words) {
  await button(dialog, 'Import').click();
  await dialog.getByRole('alert').filter({ hasText: words }).waitFor();
}

const cities = async () => (await app.server.getJson('/api/maps?world=drive')).items.map(({ name }) => name);

test('an uploaded extract is driven at once, its names stay text, and a bad one changes nothing', async (t) => {
  const { page, dialog } = await openDialog(t);
  const before = await cities();
  const choose = (text) =>
    dialog.getByLabel('File').setInputFiles({ name: 'town.osm', mimeType: 'text/xml', buffer: Buffer.from(text) });
  await dialog.getByLabel('Name').fill('uptown');
  await refusedWith(dialog, 'Choose a file, or enter a box');
  await choose('a shopping list');
  await refusedWith(dialog, 'not OpenStreetMap data');
  await choose(town());
  await dialog.getByLabel('Name').fill('../uptown');
  await refusedWith(dialog, 'not a plain name');
  await dialog.getByLabel('Name').fill('Helsinki');
  await refusedWith(dialog, 'choose another name');
  assert.deepEqual(await cities(), before);

  await dialog.getByLabel('Name').fill('uptown');
  await dialog.getByLabel('Traffic').selectOption('left');
  await button(dialog, 'Import').click();
  assert.equal(await figure(dialog, 'Keeps').innerText(), 'left');
  await assertAccessible(page);
  await dialog.getByRole('link', { name: 'Drive in uptown' }).click();
  await page.getByRole('heading', { name: 'uptown', level: 1 }).waitFor();
  await button(page, 'Start').click();
  await untilTick(page, 10);
  assert.equal(await page.locator('.next-turn p span').innerText(), STREET);
});

test('a box is downloaded with its progress shown, one import at a time, and a failure says why', async (t) => {
  const { dialog } = await openDialog(t, PHONE);
  await dialog.getByLabel('Name').fill('boxed');
  await dialog.getByLabel('Box').fill('10, 50');
  await refusedWith(dialog, 'a box is four numbers');
  await dialog.getByLabel('Box').fill(BOX);
  osm.status = 504;
  await refusedWith(dialog, 'too busy');

  let release;
  Object.assign(osm, { status: 200, gate: new Promise((resolve) => (release = resolve)) });
  const asked = once(osmServer, 'request');
  await button(dialog, 'Import').click();
  await dialog.getByRole('progressbar').waitFor();
  await asked;
  const second = await fetch(`${app.server.url}/api/maps?name=second`, { method: 'POST', body: town() });
  assert.equal(second.status, 503);
  release();
  await dialog.getByRole('link', { name: 'Drive in boxed' }).waitFor();
  assert.ok((await cities()).includes('boxed'));
});
