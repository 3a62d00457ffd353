import assert from 'node:assert/strict';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { test } from 'node:test';
import {
  PHONE,
  assertAccessible,
  button,
  figure,
  loaded,
  openTab,
  recordOf,
  sceneColours,
  tickOf,
  until,
  untilStatus,
  untilTick,
  useApp,
} from './support/index.js';

const app = useApp({ 'maps.dirs': '["."]' });

const SAMPLE_NAME = '<b>Near</b>';
/** One sample beside the base, under a small storm, and another out of sight. */
const SHORT_WALK = `
world = "rover"
grid = """
............
.B....~~#...
............
"""
samples = [
  { name = "${SAMPLE_NAME}", cell = [2, 1], properties = ["<img src=x> clay"], water = "strong", minerals = "unrelated" },
  { name = "Secret", cell = [11, 0], water = "unrelated", minerals = "strong" },
]
storm = { center = [4, 1], radius_cells = 1.5, duration_s = 200 }
`;

async function openShortWalk(t, query, options) {
  await writeFile(join(app.server.dir, 'short_walk.toml'), SHORT_WALK);
  return app.open(t, `/rover?map=short_walk&${query}`, options);
}

test('an expedition with a storm, an edit and a model failure is played, saved, replayed and compared', async (t) => {
  const page = await openShortWalk(t, 'brain=scripted');
  let answer;
  app.model.gate = new Promise((resolve) => (answer = resolve));
  await button(page, '4×').click();
  await button(page, 'Start').click();
  await untilStatus(page, 'deciding');

  await button(page, 'Add storm').click();
  await page.getByText('Detected a dust storm at (4, 1)').waitFor();
  assert.ok(await button(page, 'Add storm').isDisabled());
  await openTab(page, 'Instructions');
  await page.getByLabel('Instructions for the model').fill('嵐を避けて');
  await button(page, 'Apply').click();
  await page.getByText('Version 1.').waitFor();
  assert.equal(await tickOf(page), 0);

  answer();
  await untilTick(page, 1);
  app.model.status = 503;
  await page.getByRole('heading', { name: 'The model failed' }).waitFor();
  const [{ state }, ...others] = app.model.requests.toReversed();
  assert.deepEqual(others[0].state, state, 'one retry');
  assert.equal(state.mission_instructions, '嵐を避けて');
  assert.match(state.storm, /dust storm of radius 1.5/);
  assert.doesNotMatch(JSON.stringify(app.model.requests), /Secret/);

  await button(page, 'Continue with Rules').click();
  await openTab(page, 'Mission');
  await page.getByText('delivered, 10 points').waitFor();
  assert.match(await page.getByLabel('Discoveries').innerText(), /<b>Near<\/b>.*<img src=x> clay/s);
  await button(page, 'Stop').click();
  const record = await recordOf(page);
  const { brain, score, failed, stale } = record.result;
  assert.deepEqual({ brain, score, failed, stale }, { brain: 'scripted+rules', score: 10, failed: 1, stale: 2 });

  const asked = app.model.requests.length;
  await page.getByRole('link', { name: 'Replay' }).click();
  await page.getByText('Verified', { exact: true }).waitFor();
  await button(page, '8×').click();
  await button(page, 'Play').click();
  await untilStatus(page, 'ended');
  assert.equal(await figure(page, 'Science').innerText(), '10');
  assert.equal(app.model.requests.length, asked);

  await openTab(page, 'Timeline');
  await page.getByText('rules takes over from scripted.').waitFor();
  await page.goto(`/rover?record=${record.id}&decision=3`);
  await button(page, 'Inspect').click();
  const dialog = page.getByRole('dialog', { name: 'Inspect a decision' });
  await openTab(dialog, 'Knowledge');
  assert.match(await dialog.getByLabel('Discoveries').innerText(), /Not inspected/);
  await assertAccessible(page);

  const calm = await app.server.save('rover', '--map', 'short_walk');
  await page.goto(`/rover?record=${record.id}&compare=${calm.id}`);
  await loaded(page);
  const differences = (await page.locator('.versus .differs').allInnerTexts()).join('\n');
  assert.match(differences, /scripted\+rules/);
  assert.match(differences, /introduced at 0 s, detected/);
  assert.match(differences, /嵐を避けて/);
});

test('the objective is picked before the start and outlives a reset or a new seed, and the storm does not', async (t) => {
  const page = await app.open(t, '/rover');
  await button(page, 'Objective: water').click();
  await button(page, 'Objective: minerals').waitFor();
  await button(page, 'Add storm').click();
  await openTab(page, 'Mission');
  await page.getByText('the rover has not sensed it').waitFor();
  await button(page, 'Start').click();
  await button(page, 'Objective: minerals').waitFor({ state: 'detached' });
  await button(page, 'Stop').click();
  assert.equal((await recordOf(page)).result.metrics.objective, 'minerals');
  await button(page, 'Result').click();
  await page.locator('.result').getByText('minerals').waitFor();
  await button(page, 'New run').click();
  await button(page, 'Objective: minerals').waitFor();
  assert.ok(await button(page, 'Add storm').isEnabled());
  await page.getByLabel('Seed').fill('3');
  await page.getByLabel('Seed').blur();
  await page.waitForURL(/seed=3/);
  await button(page, 'Start').click();
  await button(page, '4×').click();
  await untilStatus(page, 'running');
  await page.keyboard.press('Space');
  await untilStatus(page, 'paused');
  await button(page, 'Stop').click();
  const { seed, metrics } = (await recordOf(page)).result;
  assert.deepEqual([seed, metrics.objective], [3, 'minerals']);
});

test(
  'on a phone the planet is drawn, and the full-world view changes the picture but not what is known',
  { timeout: 180_000 },
  async (t) => {
    const page = await openShortWalk(t, 'brain=rules', { ...PHONE, webgl: true });
    await openTab(page, 'Mission');
    await assertAccessible(page);
    assert.ok((await sceneColours(page)) > 60);

    const box = await page.locator('.scene > canvas').boundingBox();
    const picture = () => page.screenshot({ clip: { ...box, y: box.y + box.height * 0.2, height: box.height * 0.4 } });
    const known = await picture();
    await button(page, 'Full world').click();
    await page.getByText('Full-world view · DEBUG').waitFor();
    await until('the picture changes', async () => !known.equals(await picture()));
    assert.doesNotMatch(await page.locator('main').innerText(), /Secret/);
    await button(page, 'Full world').click();
    await page.getByText('Full-world view · DEBUG').waitFor({ state: 'detached' });
    await until('the picture is as before', async () => known.equals(await picture()));
  },
);
