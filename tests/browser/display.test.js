import assert from 'node:assert/strict';
import { test } from 'node:test';
import { button, loaded, sceneColours, untilStatus, useApp, useCamera } from './support/index.js';

const app = useApp();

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
    await useCamera(page, camera);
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

test('a live flight is drawn through a barrier and a reset, with fewer pixels once its frames are slow', async (t) => {
  const page = await app.open(t, '/flight?brain=scripted', { webgl: true, viewport: { width: 700, height: 420 } });
  await page.evaluate(() => {
    const { requestAnimationFrame: soon } = window;
    window.requestAnimationFrame = (draw) => setTimeout(() => soon(draw), 150);
  });
  await page.keyboard.press('b');
  await page.keyboard.press('p');
  const canvas = await page.locator('.scene > canvas').elementHandle();
  await page.waitForFunction(({ width, clientWidth }) => width < clientWidth * 0.9, canvas);
  await page.keyboard.press('n');
  await untilStatus(page, 'idle');
  assert.ok((await sceneColours(page)) > 40);
});

test('the picture gets coarser by itself while frames are slow, and not for one slow frame', async (t) => {
  const page = await app.open(t, '/');
  const ratios = await page.evaluate(async () => {
    const { Quality } = await import('/js/scene/quality.js');
    const after = (framesS) => {
      const quality = new Quality(3, () => {});
      framesS.forEach((tookS) => quality.noteFrame(tookS));
      return quality.maxPixelRatio;
    };
    const steady = (tookS) => Array(600).fill(tookS);
    return [steady(1 / 60), steady(1 / 30), [0.5, 0.5, ...steady(1 / 60)], steady(1 / 10)].map(after);
  });
  assert.deepEqual(ratios, [2, 2, 2, 0.5]);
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
