/**
 * A real Ollama and a real llama.cpp, each connected in the page, tested, flown and replayed. It takes minutes.
 *
 *   MODEL_DIR=./smol node --test tests/models/real-servers.js
 *
 * `ollama` and `llama-server` must be on the PATH. `MODEL_DIR` holds a small chat model from Hugging Face, such as
 * HuggingFaceTB/SmolLM2-135M-Instruct: its *.json files, merges.txt and model.safetensors. With conda, give each server
 * an environment of its own: Ollama crashes in one that has llama.cpp too.
 */

import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { after, before, test } from 'node:test';
import { promisify } from 'node:util';
import { button, figure, until, untilStatus, useApp } from '../browser/support/index.js';

const DECISIONS = 3;
const run = promisify(execFile);

const app = useApp();
const children = [];
const addresses = {};
let dir;

async function freePort() {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  return port;
}

async function serve(address, program, args, env) {
  children.push(spawn(program, args, { env, stdio: 'ignore' }));
  const isUp = async () => (await fetch(`http://${address}/v1/models`).catch(() => null))?.ok;
  await until(`${program} answers`, isUp);
  return address;
}

before(async () => {
  assert.ok(process.env.MODEL_DIR, 'set MODEL_DIR, as the top of this file says');
  dir = await mkdtemp(join(tmpdir(), 'jevsim-real-'));
  const OLLAMA_HOST = `127.0.0.1:${await freePort()}`;
  const env = { PATH: process.env.PATH, HOME: dir, OLLAMA_HOST, OLLAMA_NO_CLOUD: '1' };
  addresses.ollama = await serve(OLLAMA_HOST, 'ollama', ['serve'], env);
  await writeFile(join(dir, 'Modelfile'), `FROM ${resolve(process.env.MODEL_DIR)}\nPARAMETER num_thread 1\n`);
  await run('ollama', ['create', 'smol', '-f', join(dir, 'Modelfile')], { env, maxBuffer: Infinity });
  // Ollama has converted the weights to a GGUF file, which is what llama.cpp reads.
  const [, weights] = (await run('ollama', ['show', '--modelfile', 'smol'], { env })).stdout.match(/^FROM (.+)$/m);
  const port = await freePort();
  const flags = ['--host', '127.0.0.1', '--port', port, '--model', weights, '--alias', 'smol', '--threads', 1];
  addresses['llama.cpp'] = await serve(`127.0.0.1:${port}`, 'llama-server', flags, env);
});

after(async () => {
  await Promise.all(children.map((child) => child.kill() && once(child, 'exit')));
  if (dir) await rm(dir, { recursive: true, force: true });
});

for (const [provider, name] of [
  ['ollama', 'by-ollama'],
  ['llama.cpp', 'by-llama'],
]) {
  test(`${provider} is connected in the page, flies, and gives a record that replays`, async (t) => {
    const page = await app.open(t, '/');
    await button(page, 'Connect a model').click();
    const dialog = page.getByRole('dialog', { name: 'Connect a model' });
    await dialog.getByLabel('Provider').selectOption(provider);
    await dialog.getByLabel('Address').fill(addresses[provider]);
    await button(dialog, 'List models').click();
    await dialog.getByRole('combobox', { name: 'Model' }).waitFor();
    await button(dialog, 'Test').click();
    assert.equal(await figure(dialog, 'Probabilities').innerText(), 'Yes');
    await dialog.getByLabel('Name').fill(name);
    await dialog.getByLabel('The world waits for the model').check();
    await button(dialog, 'Use this model').click();

    let decisions = 0;
    page.on('websocket', (socket) =>
      socket.on('framereceived', ({ payload }) => (decisions += JSON.parse(payload).type === 'decision')),
    );
    await button(page, 'Start').click();
    for (let wanted = 1; wanted <= DECISIONS; wanted++) await until(`decision ${wanted}`, () => decisions >= wanted);
    await button(page, 'Stop').click();
    await untilStatus(page, 'ended');

    const listed = async () => (await app.server.getJson(`/api/records?brain=${name}`)).items[0];
    await until('the run is saved', listed);
    const file = join(dir, `${name}.json`);
    await writeFile(file, await (await fetch(`${app.server.url}/api/records/${(await listed()).id}`)).text());
    const answered = JSON.parse(await readFile(file, 'utf8')).decisions.filter(({ probabilities }) => probabilities);
    assert.ok(answered.length >= DECISIONS);
    t.diagnostic(await app.server.command('replay', file));
    t.diagnostic(await app.server.command('model', 'test', name));
  });
}
