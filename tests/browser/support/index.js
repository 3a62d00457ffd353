/**
 * What every browser test starts from:
 *
 *   const app = useApp();
 *   test('...', async (t) => { const page = await app.open(t, '/flight'); ... });
 */

import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { after, before, beforeEach } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import axe from 'axe-core';
import { chromium } from 'playwright-core';
import { plainBehaviour, startModel } from './model.js';
import { startServer } from './server.js';

export const DESKTOP = { viewport: { width: 1100, height: 680 } };
export const PHONE = { viewport: { width: 390, height: 720 }, isMobile: true, hasTouch: true };

/** What a browser's own bars leave of real phones, then the smallest phone and the smallest desktop. */
const SCREENS = [[390, 720], [375, 667], [360, 640], [740, 340], [320, 568], [1100, 680]]; // prettier-ignore

const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 90_000);
const POLL_MS = 50;
const BROWSERS = ['chromium', 'chromium-browser', 'google-chrome'];

/** The one that `CHROMIUM` names, or one on the PATH, or else Playwright's own. */
export function launchBrowser() {
  const places = process.env.PATH.split(delimiter).flatMap((dir) => BROWSERS.map((name) => join(dir, name)));
  const installed = places.find(existsSync);
  const args = ['--use-angle=swiftshader', '--enable-unsafe-swiftshader', '--disable-quic'];
  return chromium.launch({ executablePath: process.env.CHROMIUM || installed, args });
}

/** Runs in the page. Drawing in software is slow, so a test that is not about the picture goes without. */
export function removeWebGl() {
  const { getContext } = HTMLCanvasElement.prototype;
  HTMLCanvasElement.prototype.getContext = function (kind, ...rest) {
    return kind.startsWith('webgl') ? null : getContext.call(this, kind, ...rest);
  };
}

/** One server, one scripted model (the brain `scripted`) and one browser for the calling file. With `hasKey` the model is `jev` too. */
export function useApp(settings = {}, { hasKey = false } = {}) {
  const app = {
    /**
     * A tab that closes with the test `t`, and fails it on any script error or breach of the content policy.
     * With a `path` of null it stays blank.
     * Options: `webgl` (off by default), `origin`, and those of Playwright's `newContext`, such as `PHONE`.
     */
    async open(t, path, { webgl = false, origin = app.server.url, ...options } = {}) {
      const context = await app.browser.newContext({ ...DESKTOP, baseURL: origin, ...options });
      context.setDefaultTimeout(PATIENCE_MS);
      if (!webgl) await context.addInitScript(removeWebGl);
      const page = await context.newPage();
      const errors = [];
      page.on('pageerror', (error) => errors.push(error.stack));
      page.on('console', (message) => {
        // The browser itself reports every refused request, and some tests ask for those.
        const isRefusal = /^(Failed to load resource|WebSocket connection)/.test(message.text());
        if (message.type() === 'error' && !isRefusal) errors.push(message.text());
      });
      t.after(async () => {
        await context.close();
        assert.deepEqual(errors, []);
      });
      if (path === null) return page;
      await page.goto(path);
      await loaded(page);
      return page;
    },
  };
  before(async () => {
    app.model = await startModel();
    app.server = await startServer({ ...app.model.settings, ...settings }, hasKey ? app.model.environment : {});
    app.browser = await launchBrowser();
  });
  beforeEach(() => Object.assign(app.model ?? {}, plainBehaviour()));
  after(async () => {
    await app.browser?.close();
    await app.server?.stop();
    app.model?.stop();
  });
  return app;
}

export const loaded = (page) =>
  page.locator('main :is(.workspace, .library, .home, .evaluations, [role=alert])').first().waitFor();

export const button = (scope, name) => scope.getByRole('button', { name, exact: true });

export const openTab = (scope, name) => scope.getByRole('tab', { name, exact: true }).click();

/** On a small screen one button goes through the cameras. This presses it with no drawing in between. */
export const useCamera = (page, name) =>
  page.evaluate(async (wanted) => {
    while (document.querySelector('.scene').dataset.camera !== wanted) {
      document.querySelector('.cameras button').click();
      await Promise.resolve();
    }
  }, name.toLowerCase());

/** Waits for the run to be `idle`, `running`, `deciding`, `paused` or `ended`. */
export const untilStatus = (page, status) => page.locator(`.workspace[data-status=${status}]`).waitFor();

export const tickOf = async (page) => Number(await page.locator('.workspace').getAttribute('data-tick'));

export const untilTick = (page, tick) =>
  page.waitForFunction((wanted) => document.querySelector('.workspace')?.dataset.tick >= wanted, tick);

/** Waits for something that no locator can see. */
export async function until(what, holds) {
  const deadlineMs = Date.now() + PATIENCE_MS;
  while (!(await holds())) {
    assert.ok(Date.now() < deadlineMs, `waited in vain until ${what}`);
    await setTimeout(POLL_MS);
  }
}

/** The record of the run that has just ended in the page. */
export const recordOf = async (page) =>
  (await page.request.get(await page.getByRole('link', { name: 'Export' }).getAttribute('href'))).json();

/** Gives a function that picks an item of a list, the same ones for the same seed. */
export function seededPicker(seed) {
  let state = seed;
  return (items) => items[(state = (state * 48_271) % 2_147_483_647) % items.length];
}

/** The value that stands under `name` in a gauge or a list of facts. */
export const figure = (scope, name) => scope.locator(`dt:text-is("${name}") + dd`).first();

export async function assertAccessible(page) {
  if (!(await page.evaluate(() => 'axe' in window))) await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => window.axe.run());
  const found = violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html.slice(0, 200)}`));
  assert.deepEqual(found, []);
}

/** Runs in the page. Only a panel or a list may need scrolling to show a control; a banner's buttons never do. */
function layoutProblems() {
  const scope = document.querySelector('dialog[open]') ?? document;
  const isShown = (element) => element.checkVisibility({ visibilityProperty: true });
  const isOnTop = (control) => {
    const { x, y, width, height } = control.getClientRects()[0];
    const top = document.elementsFromPoint(x + width / 2, y + height / 2).find((each) => !each.closest('#toasts'));
    return control.contains(top);
  };
  const isReachable = (control) => {
    if (isOnTop(control)) return true;
    if (!control.closest('[role=tabpanel], .candidates, .sheet, .sessions, .home, .evaluations, dialog, nav'))
      return false;
    control.scrollIntoView({ block: 'center', inline: 'center' });
    return isOnTop(control);
  };
  const all = (selector) => [...scope.querySelectorAll(selector)].filter(isShown);
  const covered = all('main :is(button, a, select, input, textarea), #top-bar :is(a, button), .minimap canvas').filter(
    (control) => !isReachable(control),
  );
  const squeezed = all('[role=tabpanel], .sheet[aria-label=List], .stack').filter((part) => part.clientHeight < 80);
  const cutShort = all('.scene h1').filter(({ scrollWidth, clientWidth }) => clientWidth < Math.min(scrollWidth, 100));
  const { scrollWidth, scrollHeight, scrollTop, scrollLeft } = document.body;
  const isTooLarge = scrollWidth > innerWidth || scrollHeight > innerHeight || scrollTop + scrollLeft > 0;
  for (const scrolled of all('*')) scrolled.scrollTo(0, 0);
  return Object.entries({ covered, squeezed, cutShort, tooLarge: isTooLarge ? [document.body] : [] }).flatMap(
    ([problem, parts]) =>
      parts.map((part) => `${problem}: ${part.cloneNode().outerHTML} ${part.innerText.slice(0, 30)}`),
  );
}

/**
 * At each size of screen the document does not scroll, and every visible control is the top element at its own centre.
 * If `SCREENSHOTS` names a folder, a picture of each is put there.
 */
export async function assertFitsScreens(page, state) {
  const [before, problems] = [page.viewportSize(), []];
  const resize = async (size) => {
    await page.setViewportSize(size);
    await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve))));
  };
  for (const [width, height] of SCREENS) {
    await resize({ width, height });
    const name = `${state}-${width}x${height}`;
    if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`) });
    problems.push(...(await page.evaluate(layoutProblems)).map((problem) => `${name}, ${problem}`));
  }
  await resize(before);
  assert.deepEqual(problems, []);
}

/** How many distinct colours the scene shows, coarsely: a blank or broken one has a handful. */
export async function sceneColours(page) {
  const box = await page.locator('.scene > canvas').boundingBox();
  const clip = { x: box.x, y: box.y + box.height * 0.3, width: box.width, height: box.height * 0.4 };
  const png = await page.screenshot({ clip });
  return page.evaluate(async (base64) => {
    const image = await createImageBitmap(new Blob([Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0))]));
    const context = new OffscreenCanvas(image.width, image.height).getContext('2d');
    context.drawImage(image, 0, 0);
    const pixels = new Uint32Array(context.getImageData(0, 0, image.width, image.height).data.buffer);
    return new Set(pixels.map((pixel) => pixel & 0xf0f0f0)).size;
  }, png.toString('base64'));
}
