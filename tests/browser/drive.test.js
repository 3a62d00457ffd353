import assert from 'node:assert/strict';
import { test } from 'node:test';
import { isDeepStrictEqual } from 'node:util';
import { SMALL_WITH_WEBGL, measureDrawing, openDrive, untilFigure } from './support/drive.js';
import {
  PHONE,
  assertAccessible,
  button,
  figure,
  openTab,
  recordOf,
  sceneColours,
  until,
  untilStatus,
  useApp,
  useCamera,
} from './support/index.js';

const app = useApp();

/** Where a point of the city is on the enlarged minimap, which fits the whole city with a twentieth to spare. */
async function onLargeMap(page, wire, [x, y]) {
  const [[west, south], [east, north]] = (await app.server.getJson(wire.sceneryUrl)).bounds;
  const { width, height } = await page.locator('.minimap.large canvas').boundingBox();
  const scale = Math.min(width, height) / (Math.max(east - west, north - south) * 1.05);
  await page.evaluate(() => new Promise(requestAnimationFrame));
  return { x: width / 2 + (x - (west + east) / 2) * scale, y: height / 2 - (y - (south + north) / 2) * scale };
}

/** A place some way along the route. A one-way street is best: a click a pixel off cannot mean the far side. */
async function pointOnRoute({ layouts, frame, sceneryUrl }) {
  const ahead = layouts.at(-1).route.path.filter((point) => apart(point, frame.position) > 100);
  const { roads } = await app.server.getJson(sceneryUrl);
  const oneWays = roads.flatMap(({ two_way, lanes }) =>
    two_way ? [] : lanes.flatMap(({ path }) => path.slice(1, -1)),
  );
  return ahead.find((point) => oneWays.some((other) => apart(point, other) < 0.1)) ?? ahead[0];
}

const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

test('a click on the minimap has the scripted model drive there, and the trip replays', async (t) => {
  app.model.favourite = 'stop_at_destination';
  const { page, wire } = await openDrive(app, t, 'map=helsinki&brain=scripted');
  assert.match(await page.locator('.credit').innerText(), /OpenStreetMap contributors/);
  const wanted = await pointOnRoute(wire);
  await button(page, '4×').click();
  await button(page, 'Enlarge the map').click();
  await page.locator('.minimap canvas').click({ position: await onLargeMap(page, wire, wanted) });
  await page.getByRole('link', { name: 'Replay' }).waitFor();

  const { result } = await recordOf(page);
  assert.equal(result.outcome, 'arrived');
  assert.ok(apart(wire.frame.position, wanted) < 25, `it stopped ${apart(wire.frame.position, wanted)} m away`);
  assert.ok(app.model.requests.length > 10);
  assert.match(await figure(page, 'p50 / p90').innerText(), /^\d+ \/ \d+ ms$/);
  await openTab(page, 'Trip');
  assert.equal(
    await figure(page.getByRole('tabpanel'), 'Tokens').innerText(),
    result.input_tokens.toLocaleString('en-US'),
  );
  const toGoAtEnd = await figure(page, 'To go').innerText();

  await page.getByRole('link', { name: 'Replay' }).click();
  await untilFigure(page, 'To go', /^(\d{3} m|\S+ km)$/);
  assert.equal(await button(page, 'Autopilot').count(), 0);
  await page.getByRole('slider').press('End');
  await untilStatus(page, 'ended');
  assert.equal(await figure(page, 'To go').innerText(), toGoAtEnd);
});

test('an unreachable destination says so and starts nothing, and the keyboard picks a good one', async (t) => {
  const { page, wire } = await openDrive(app, t, 'map=grid');
  const map = page.locator('.minimap canvas');
  for (let step = 0; step < 60; step++) await map.press('ArrowLeft');
  await map.press('Enter');
  await page.locator('.toast', { hasText: 'cannot be reached' }).waitFor();
  assert.deepEqual(
    wire.sent.map(({ type }) => type),
    ['set_destination'],
  );

  await button(page, 'Enlarge the map').click();
  await map.press('Enter');
  await untilStatus(page, 'running');
  assert.notDeepEqual(wire.layouts.at(-1).destination, wire.layouts[0].destination);
});

test('dragging the minimap picks nothing, and a click after the end begins a new trip', async (t) => {
  const { page, wire } = await openDrive(app, t, 'map=grid');
  const map = page.locator('.minimap canvas');
  const wanted = await pointOnRoute(wire);
  await map.dragTo(map, { sourcePosition: { x: 40, y: 100 }, targetPosition: { x: 110, y: 140 } });
  await button(page, 'Show the trip').waitFor();
  assert.deepEqual(wire.sent, []);

  await button(page, 'Start').click();
  await button(page, 'Stop').click();
  await untilStatus(page, 'ended');
  await button(page, 'Enlarge the map').click();
  await map.click({ position: await onLargeMap(page, wire, wanted) });
  await untilStatus(page, 'running');
  assert.ok(apart(wire.layouts.at(-1).destination, wanted) < 20);
});

test('the keys drive by hand, the referee counts it on screen, and the replay shows the same', async (t) => {
  const { page, wire } = await openDrive(app, t, 'map=grid&brain=rules');
  await openTab(page, 'City');
  await page.getByLabel('Cars').selectOption('0');
  await page.getByLabel('Parking taken').selectOption('0');
  await page.getByRole('heading', { level: 1 }).click({ force: true });
  await page.keyboard.down('w');
  await page.getByText('Driven by hand').waitFor();
  await untilFigure(page, 'Speed', /^[1-9]\d km/);
  await page.keyboard.up('w');
  await page.keyboard.down(' ');
  await untilFigure(page, 'Speed', /^0 km/);
  await page.keyboard.up(' ');
  await untilStatus(page, 'running');

  const headingBefore = wire.frame.heading;
  await page.keyboard.down('d');
  await page.keyboard.down('w');
  await untilFigure(page, 'Off road', /\d s$/);
  assert.ok(Math.sin(wire.frame.heading - headingBefore) < 0, 'D turns to the right');
  await page.evaluate(() => dispatchEvent(new Event('blur')));
  await page.keyboard.press('r');
  await untilFigure(page, 'Lane resets', /^1$/);
  assert.deepEqual(
    wire.sent.findLast(({ type }) => type === 'drive'),
    { type: 'drive', throttle: 0, steer: 0, brake: false },
  );
  await page.keyboard.press('j');
  await page.locator('.decision .chosen').waitFor();
  await button(page, 'Stop').click();
  await untilStatus(page, 'ended');

  const counters = await page.locator('.counters').innerText();
  await page.getByRole('link', { name: 'Replay' }).click();
  await untilFigure(page, 'Lane resets', /^0$/);
  await page.getByRole('slider').press('End');
  await untilStatus(page, 'ended');
  assert.equal(await page.locator('.counters').innerText(), counters);
});

test('1 and 2 change the brain, and typing instructions drives nothing', async (t) => {
  const { page, wire } = await openDrive(app, t, 'map=grid&brain=rules');
  await openTab(page, 'Instructions');
  await page.getByRole('textbox').pressSequentially('was 1 or 2 jars');
  await page.getByRole('textbox').blur();
  await page.keyboard.press('1');
  await page.waitForURL(/brain=scripted/);
  await page.keyboard.press('2');
  await page.waitForURL(/brain=rules/);
  assert.deepEqual(
    wire.sent.map(({ type }) => type),
    ['set_brain', 'set_brain'],
  );
});

test('the weather and another route are chosen from the panels', async (t) => {
  const { page, wire } = await openDrive(app, t, 'map=grid');
  await openTab(page, 'City');
  await page.getByLabel('Weather').selectOption('snow');
  await openTab(page, 'Trip');
  const other = await page.locator('.routes .alternative span').first().innerText();
  await button(page, 'Take alternative 1').click();
  await page.getByText(other).and(page.locator('.routes li:first-child span')).waitFor();
  await button(page, 'Start').click();
  await page.getByRole('term').filter({ hasText: 'Set by' }).waitFor();
  assert.equal(wire.layouts.at(-1).weather, 'snow');
  assert.deepEqual(wire.layouts.at(-1).route.path, wire.layouts[0].alternatives[0].path);
  await assertAccessible(page);
  await openTab(page, 'City');
  assert.ok(await page.getByLabel('Weather').isDisabled());
});

test('a phone picks a destination with a tap, and drives with two thumbs', async (t) => {
  const { page, wire } = await openDrive(app, t, 'map=helsinki', PHONE);
  await button(page, 'Enlarge the map').tap();
  await page.locator('.minimap canvas').tap({ position: await onLargeMap(page, wire, await pointOnRoute(wire)) });
  await untilStatus(page, 'running');
  await button(page, 'Autopilot').tap();
  const thumbOn = async (name, id) => {
    const { x, y, width, height } = await button(page, name).boundingBox();
    return { id, x: x + width / 2, y: y + height / 2 };
  };
  const touchPoints = [await thumbOn('Steer left', 0), await thumbOn('Accelerate', 1)];
  await assertAccessible(page);

  const screen = await page.context().newCDPSession(page);
  await screen.send('Input.dispatchTouchEvent', { type: 'touchStart', touchPoints });
  const isSent = (controls) => isDeepStrictEqual(wire.sent.at(-1), { type: 'drive', brake: false, ...controls });
  await until('the car steers left under power', () => isSent({ throttle: 1, steer: 1 }) && wire.frame.steer > 0);
  await screen.send('Input.dispatchTouchEvent', { type: 'touchEnd', touchPoints: [] });
  await page.locator('.wheel:not(:has([aria-pressed=true]))').waitFor();
  await until('the controls are let go', () => isSent({ throttle: 0, steer: 0 }));
});

test('each camera draws a crowded city in under 150 draw calls, by day and by night', async (t) => {
  const crowd = ['pedestrians=300', 'cyclists=50', 'parked_percent=100'].flatMap((pair) => ['--set', `drive.${pair}`]);
  const record = await app.server.save('drive', '--map', 'helsinki', ...crowd);
  const page = await app.open(t, `/drive?record=${record.id}&decision=30`, SMALL_WITH_WEBGL);
  const pictures = new Set();
  await openTab(page, 'City');
  await button(page, 'Full detail').click();
  for (const name of ['Bonnet', 'Overhead', 'Orbit', 'Night']) {
    await (name === 'Night' ? button(page, name).click() : useCamera(page, name));
    const { calls } = await measureDrawing(page);
    t.diagnostic(`${name}: ${calls} draw calls`);
    assert.ok(calls > 20 && calls < 150, `${name} takes ${calls} draw calls`);
    const colours = await sceneColours(page);
    assert.ok(colours > 60, `${name} shows ${colours} colours`);
    pictures.add(colours);
  }
  assert.ok(pictures.size > 2);
});

test('of a large map only the district around the car is built, and it follows the car', async (t) => {
  const { page, wire } = await openDrive(app, t, 'map=helsinki');
  const counts = await page.evaluate(async (url) => {
    const { districtAround, serves } = await import('/js/worlds/drive/scene/district.js');
    const whole = await (await fetch(url)).json();
    const large = {
      ...whole,
      bounds: [
        [-5000, -5000],
        [5000, 5000],
      ],
    };
    const built = (scenery, y) => districtAround(scenery, [0, y, 0]).buildings.length;
    return {
      all: whole.buildings.length,
      neighbourhood: built(whole, 1000),
      northernHalf: built(large, 1000),
      farAway: built(large, 4000),
      stillServes: [
        [whole, 600],
        [large, 300],
        [large, 600],
      ].map(([scenery, y]) => serves(scenery, [0, 0, 0], [0, y, 0])),
    };
  }, wire.sceneryUrl);
  assert.equal(counts.neighbourhood, counts.all);
  assert.ok(counts.northernHalf > 0 && counts.northernHalf < counts.all);
  assert.equal(counts.farAway, 0);
  assert.deepEqual(counts.stillServes, [true, true, false]);
});
