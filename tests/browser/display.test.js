import assert from 'node:assert/strict';
import { test } from 'node:test';
import {
  DESKTOP,
  PHONE,
  assertAccessible,
  assertFitsViewport,
  button,
  loaded,
  sceneColours,
  untilStatus,
  untilTick,
  useApp,
} from './support/index.js';

const app = useApp();

const SCREENS = {
  desktop: DESKTOP,
  phone: PHONE,
  'phone on its side': { ...PHONE, viewport: { width: 844, height: 390 } },
  'small phone': { ...PHONE, viewport: { width: 320, height: 568 } },
};

async function saveReplays() {
  const flight = await app.server.save('flight', '--brain', 'scripted');
  const other = await app.server.save('flight');
  const drive = await app.server.save('drive', '--map', 'grid');
  const rover = await app.server.save('rover');
  return [
    `/flight?record=${flight.id}&decision=4`,
    `/flight?record=${flight.id}&decision=4&compare=${other.id}`,
    `/drive?record=${drive.id}&decision=4`,
    `/rover?record=${rover.id}&decision=4`,
  ];
}

let replayPaths;

for (const [name, screen] of Object.entries(SCREENS)) {
  test(`every page fits a ${name}`, async (t) => {
    const replays = await (replayPaths ??= saveReplays());
    const worlds = (await app.server.getJson('/api/worlds')).items.map(({ id }) => `/${id}`);
    const page = await app.open(t, null, screen);
    for (const path of ['/', ...worlds, '/records', '/sessions', ...replays]) {
      await t.test(path.replaceAll(/=\w{32}/g, ''), async () => {
        await page.goto(path);
        await loaded(page);
        assert.equal(await page.locator('.interlude').count(), 0);
        await assertFitsViewport(page);
        if (screen === DESKTOP || screen === PHONE) await assertAccessible(page);
      });
    }
  });
}

test('the front page has a picture of every world', async (t) => {
  const page = await app.open(t, '/');
  const broken = await page.locator('.card img').evaluateAll(async (images) => {
    await Promise.allSettled(images.map((image) => image.decode()));
    return images.filter(({ naturalWidth }) => naturalWidth === 0).map(({ src }) => src);
  });
  assert.deepEqual(broken, []);
});

test('the scene is drawn by each camera, and comes back after a lost context', async (t) => {
  const record = await app.server.save('flight', '--brain', 'scripted');
  const options = { webgl: true, reducedMotion: 'reduce', viewport: { width: 700, height: 420 } };
  const page = await app.open(t, `/flight?record=${record.id}&decision=8`, options);
  const pictures = new Set();
  for (const camera of ['Follow', 'Overhead', 'Orbit']) {
    await button(page, camera).click();
    const colours = await sceneColours(page);
    assert.ok(colours > 40, `${camera} shows ${colours} colours`);
    pictures.add(colours);
  }
  assert.ok(pictures.size > 1);

  const context = await page.evaluateHandle(() =>
    document.querySelector('.scene > canvas').getContext('webgl2').getExtension('WEBGL_lose_context'),
  );
  await context.evaluate((extension) => extension.loseContext());
  const message = page.getByText('The browser took back its graphics.');
  await message.waitFor();
  await button(page, 'Next decision').click();
  await page.getByRole('heading', { name: 'Decision 9' }).waitFor();
  await context.evaluate((extension) => extension.restoreContext());
  await message.waitFor({ state: 'detached' });
  assert.ok((await sceneColours(page)) > 40);
});

test('a live flight is drawn through a barrier and a reset', async (t) => {
  const page = await app.open(t, '/flight?brain=scripted', { webgl: true, viewport: { width: 700, height: 420 } });
  await page.keyboard.press('b');
  await page.keyboard.press('p');
  await untilTick(page, 45);
  await page.keyboard.press('n');
  await untilStatus(page, 'idle');
  assert.ok((await sceneColours(page)) > 40);
});

test('without WebGL the page says so, and the panels work', async (t) => {
  const page = await app.open(t, '/flight', { webgl: false });
  await page.getByText('This browser has no WebGL').waitFor();
  await button(page, 'Start').click();
  await page.locator('.decision .chosen').waitFor();
});

test('a first load takes under 1 MB, all from this server, and a second only revalidates', async (t) => {
  // The heaviest page, with its city.
  const page = await app.open(t, '/drive');
  const transfers = () =>
    page.evaluate(() =>
      performance.getEntriesByType('resource').map(({ name, transferSize }) => ({ name, transferSize })),
    );
  const total = (entries) => entries.reduce((sum, { transferSize }) => sum + transferSize, 0);
  const first = await transfers();
  assert.deepEqual(
    first.filter(({ name }) => !name.startsWith(app.server.url)),
    [],
  );
  assert.ok(total(first) > 300_000 && total(first) < 1_000_000, `${total(first)} bytes`);
  await page.reload();
  await loaded(page);
  assert.ok(total((await transfers()).filter(({ name }) => !name.includes('/api/'))) < 40_000);
});
