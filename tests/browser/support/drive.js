/** What the tests of the drive page share. */

import { figure, loaded } from './index.js';

export const SMALL_WITH_WEBGL = { webgl: true, reducedMotion: 'reduce', viewport: { width: 700, height: 420 } };

export const untilFigure = (page, name, pattern) => figure(page, name).filter({ hasText: pattern }).waitFor();

/** Opens a live page, and keeps what goes each way over its socket. */
export async function openDrive(app, t, query, options) {
  const page = await app.open(t, null, options);
  const wire = { sent: [], layouts: [], frame: null, hellos: 0 };
  page.on('websocket', (socket) => {
    socket.on('framesent', ({ payload }) => wire.sent.push(JSON.parse(payload)));
    socket.on('framereceived', ({ payload }) => {
      const message = JSON.parse(payload);
      if (message.type === 'hello') {
        Object.assign(wire, { session: message.session, sceneryUrl: message.scenery_url, hellos: wire.hellos + 1 });
      }
      if (['hello', 'controls'].includes(message.type)) wire.controls = message;
      if (message.type === 'frame') wire.frame = message.state;
      if (message.layout) wire.layouts.push(message.layout);
    });
  });
  await page.goto(`/drive?${query}`);
  await loaded(page);
  await page.locator('.minimap').waitFor();
  await page.waitForFunction(() => getComputedStyle(document.querySelector('.minimap')).position === 'absolute');
  return { page, wire };
}

/** How many draw calls and instances one drawing takes, with its shadows. */
export const measureDrawing = (page) =>
  page.evaluate(async () => {
    const gl = document.querySelector('.scene > canvas').getContext('webgl2');
    const frame = () => new Promise(requestAnimationFrame);
    let drawn = { calls: 0, instances: 0 };
    for (const name of ['drawArrays', 'drawElements', 'drawArraysInstanced', 'drawElementsInstanced']) {
      gl[name] = (...args) => {
        drawn.calls++;
        if (name.endsWith('Instanced')) drawn.instances += args.at(-1);
        WebGL2RenderingContext.prototype[name].apply(gl, args);
      };
    }
    await frame();
    drawn = { calls: 0, instances: 0 };
    document.querySelector('[role=tab][aria-selected=true]').click();
    while (drawn.calls === 0) await frame();
    return drawn;
  });
