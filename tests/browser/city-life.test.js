/** People, parked cars and hazards on the drive page. */

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { SMALL_WITH_WEBGL, measureDrawing, openDrive, untilFigure } from './support/drive.js';
import { PHONE, assertAccessible, button, figure, loaded, openTab, until, useApp } from './support/index.js';

const app = useApp();

/** Picks an amount, and waits for the city to have it. */
async function setDensity(page, wire, label, amount) {
  const known = wire.layouts.length;
  await page.getByLabel(label).selectOption(amount);
  await until('the new city arrives', () => wire.layouts.length > known);
}

/** How many of the minimap's pixels are near a colour. */
const pixelsOnMinimap = (page, color) =>
  page.evaluate(async (wanted) => {
    await new Promise(requestAnimationFrame);
    const canvas = document.querySelector('.minimap canvas');
    const { data } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
    const matches = (_, at) => at % 4 === 0 && wanted.every((value, part) => Math.abs(data[at + part] - value) < 20);
    return data.filter(matches).length;
  }, color);

test('parked cars, pedestrians and cyclists are drawn as the City tab asks for them', async (t) => {
  const { page, wire } = await openDrive(app, t, 'map=grid', SMALL_WITH_WEBGL);
  await openTab(page, 'City');
  await button(page, 'Low detail').click();
  for (const label of ['Cars', 'Parking taken', 'Pedestrians', 'Cyclists']) await setDensity(page, wire, label, '0');
  await until('the city is empty', () => ['cars', 'people', 'cyclists'].every((list) => wire.frame[list].length === 0));
  const pink = [255, 154, 213];
  let { instances } = await measureDrawing(page);
  assert.equal(await pixelsOnMinimap(page, pink), 0);
  for (const [label, amount] of [
    ['Parking taken', '100'],
    ['Cyclists', '10'],
    ['Pedestrians', '300'],
  ]) {
    // prettier-ignore
    await setDensity(page, wire, label, amount);
    const before = instances;
    await until(
      `${label} adds to the scene`,
      async () => ({ instances } = await measureDrawing(page)).instances > before,
    );
  }
  const { parked_percent, cyclists, pedestrians } = wire.layouts.at(-1);
  assert.deepEqual([parked_percent, cyclists, pedestrians], [100, 10, 300]);
  // A frame holds the nearest people, and in a crowd the car's own mark covers them all.
  await setDensity(page, wire, 'Pedestrians', '30');
  await until('the minimap shows them', async () => (await pixelsOnMinimap(page, pink)) > 0);
});

test('walkers and riders move their limbs, unless they stand still', async (t) => {
  const page = await app.open(t, '/');
  const moves = await page.evaluate(async () => {
    await import('/js/scene/stage.js');
    const { People } = await import('/js/worlds/drive/scene/people.js');
    const pose = { id: 1, position: [0, 0, 0], heading: 0, pitch: 0 };
    const partsAt = (seconds, pedestrians, cyclists) => {
      const people = new People();
      people.show(pedestrians, cyclists, seconds);
      return people.children.flatMap((parts) => [...(parts.instanceMatrix?.array ?? [])]).join();
    };
    const differs = (pedestrians, cyclists) =>
      partsAt(1, pedestrians, cyclists) !== partsAt(1.3, pedestrians, cyclists);
    return {
      walking: differs([{ ...pose, state: 'walking' }], []),
      standing: differs([{ ...pose, state: 'standing' }], []),
      riding: differs([], [{ ...pose, isMoving: true }]),
      waiting: differs([], [{ ...pose, isMoving: false }]),
    };
  });
  assert.deepEqual(moves, { walking: true, standing: false, riding: true, waiting: false });
});

test('of many bays the nearest that are taken are drawn, and fewer in low detail', async (t) => {
  const page = await app.open(t, '/');
  const shown = await page.evaluate(async () => {
    const { Vector3 } = await import('/vendor/three.js');
    const { ParkedCars } = await import('/js/worlds/drive/scene/parked-cars.js');
    const bays = Array.from({ length: 3000 }, (_, index) => [index * 6, 0, 0, index % 100, index % 7 === 0]);
    const parked = new ParkedCars({ bays, car_size_m: [4.5, 1.9] });
    const baysAround = (x) => {
      parked.show({ eye: new Vector3(x, 0, 100), focus: new Vector3(x, 0, 0), isAloft: true });
      const { count, instanceMatrix } = parked.children.at(-1);
      return Array.from({ length: count }, (_, index) => instanceMatrix.array[index * 16 + 12] / 6);
    };
    parked.set(50, 'full');
    const [here, there] = [baysAround(0), baysAround(12_000)];
    parked.set(50, 'low');
    return { here, there, low: baysAround(12_000) };
  });
  assert.deepEqual([shown.here[0], shown.there[0], shown.low[0]], [0, 2000, 2000]);
  assert.ok(shown.here.every((bay) => bay % 100 < 50));
  assert.deepEqual([shown.here.length, shown.low.length], [400, 120]);
});

test('each hazard shows as armed until it happens, and the replay shows the same', async (t) => {
  const { page } = await openDrive(app, t, 'map=grid&brain=rules');
  const armed = page.getByText('Armed: Hard braking');
  await button(page, 'Hard braking').click();
  await button(page, 'Blocked lane').click();
  await page.getByText('Armed: Blocked lane').waitFor();
  await armed.waitFor();
  assert.equal(await button(page, 'Hard braking').getAttribute('aria-pressed'), 'true');
  await assertAccessible(page);
  await button(page, '4×').click();
  await button(page, 'Start').click();
  await page.getByText('A car ahead brakes hard.', { exact: true }).waitFor();
  await armed.waitFor({ state: 'detached' });
  await button(page, 'Stop').click();

  await page.getByRole('link', { name: 'Replay' }).click();
  await armed.waitFor();
  assert.equal(await button(page, 'Hard braking').count(), 0);
});

test('a phone unfolds the hazards, hears why one is refused, and arms another', async (t) => {
  const { page, wire } = await openDrive(app, t, 'map=grid', PHONE);
  assert.equal(await button(page, 'Hard braking').count(), 0);
  await page.getByRole('tab', { name: 'City' }).tap();
  await setDensity(page, wire, 'Parking taken', '0');
  await button(page, 'Hazards').tap();
  await assertAccessible(page);
  await button(page, 'Hidden pedestrian').tap();
  await page.locator('.toast', { hasText: 'no parked van' }).waitFor();
  await button(page, 'Hazards').tap();
  await button(page, 'Hard braking').tap();
  await page.getByText('Armed: Hard braking').waitFor();
  assert.equal(await button(page, 'Hard braking').count(), 0);
});

/** Opens a drive's replay with its playback changed on the way. */
async function openAltered(t, alter) {
  const record = await app.server.save('drive', '--map', 'grid');
  const page = await app.open(t, null);
  await page.route('**/playback', async (route) => {
    const playback = await (await route.fetch()).json();
    alter(playback);
    await route.fulfill({ json: playback });
  });
  await page.goto(`/drive?record=${record.id}&t=10`);
  await loaded(page);
  return page;
}

test('the counters about people are listed once they have counted something', async (t) => {
  const page = await openAltered(t, ({ frames }) => {
    for (const { state } of frames) Object.assign(state.counters, { close_passes: 2, pedestrian_yields: 3 });
  });
  await untilFigure(page, 'Close passes', /^2$/);
  assert.equal(await page.locator('.counters .good dd').innerText(), '3');
  assert.equal(await figure(page, 'Pedestrians hit').count(), 0);
});
