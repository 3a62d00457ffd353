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
import { startModel } from './model.js';
import { startServer } from './server.js';

export const DESKTOP = { viewport: { width: 1100, height: 680 } };
export const PHONE = { viewport: { width: 390, height: 844 }, isMobile: true, hasTouch: true };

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

/** One server, one scripted model (the brain `scripted`) and one browser for the calling file. */
export function useApp(settings = {}) {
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
    app.server = await startServer({ ...app.model.settings, ...settings });
    app.browser = await launchBrowser();
  });
  beforeEach(() => Object.assign(app.model ?? {}, { requests: [], status: 200, gate: null, favourite: null }));
  after(async () => {
    await app.browser?.close();
    await app.server?.stop();
    app.model?.stop();
  });
  return app;
}

export const loaded = (page) => page.locator('main :is(.workspace, .library, .home, [role=alert])').first().waitFor();

export const button = (scope, name) => scope.getByRole('button', { name, exact: true });

export const openTab = (scope, name) => scope.getByRole('tab', { name, exact: true }).click();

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

/** The value that stands under `name` in a gauge or a list of facts. */
export const figure = (scope, name) => scope.locator(`dt:text-is("${name}") + dd`).first();

export async function assertAccessible(page) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => window.axe.run());
  const found = violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html.slice(0, 200)}`));
  assert.deepEqual(found, []);
}

/** The document does not scroll, and no control is out of reach: each is on screen, or in a panel that scrolls. */
export async function assertFitsViewport(page) {
  const problems = await page.evaluate(() => {
    const { scrollWidth, scrollHeight } = document.body;
    const scrolls = (element) =>
      element && (getComputedStyle(element).overflowY === 'auto' || scrolls(element.parentElement));
    const isCut = (element) => {
      const { left, top, right, bottom } = element.getBoundingClientRect();
      return left < -1 || top < -1 || right > innerWidth + 1 || bottom > innerHeight + 1;
    };
    const controls = [...document.querySelectorAll('button, a, select, input')];
    const cut = controls.filter((control) => isCut(control) && !scrolls(control)).map(({ outerHTML }) => outerHTML);
    return scrollWidth > innerWidth || scrollHeight > innerHeight
      ? [`the page is ${scrollWidth} x ${scrollHeight}`]
      : cut;
  });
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
