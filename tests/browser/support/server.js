/** The real binary, on a free port with a store of its own. */

import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { promisify } from 'node:util';

function debugBinary() {
  const metadata = execFileSync('cargo', ['metadata', '--no-deps', '--format-version=1'], { cwd: import.meta.dirname });
  return join(JSON.parse(metadata).target_directory, 'debug', 'jevsim');
}

const BINARY = process.env.JEVSIM ?? debugBinary();

/** `settings` are `--set` values by key. Of the developer's environment it gets only the PATH, and so no real key. */
export async function startServer(settings = {}, environment = {}) {
  const dir = await mkdtemp(join(tmpdir(), 'jevsim-browser-'));
  const all = { 'server.port': 0, 'storage.dir': join(dir, 'data'), ...settings };
  const flags = Object.entries(all).flatMap(([key, value]) => ['--set', `${key}=${value}`]);
  const options = { cwd: dir, env: { PATH: process.env.PATH, ...environment } };
  const child = spawn(BINARY, flags, { ...options, stdio: ['ignore', 'pipe', 'pipe'] });
  let complaints = '';
  child.stderr.on('data', (text) => (complaints = (complaints + text).slice(-4000)));
  const exited = once(child, 'close');
  const url = await Promise.race([
    listeningUrl(child.stdout),
    exited.then(() => Promise.reject(new Error(`jevsim did not start:\n${complaints}`))),
  ]);
  let files = 0;

  return {
    url,
    dir,
    getJson: async (path) => (await fetch(url + path)).json(),

    /** Runs a command with this server's settings, and gives what it printed. */
    command: async (...args) => (await promisify(execFile)(BINARY, [...flags, ...args], options)).stdout,

    /** Runs `jevsim run ...args` headless, and gives the record's file and content. */
    async record(...args) {
      const file = join(dir, `record-${++files}.json`);
      await promisify(execFile)(BINARY, ['run', ...flags, ...args, '--record', file], options);
      return { file, ...JSON.parse(await readFile(file, 'utf8')) };
    },

    /** The same, and imports the record. */
    async save(...args) {
      const record = await this.record(...args);
      await this.upload(await readFile(record.file));
      return record;
    },

    /** Imports a record, and gives its summary. */
    async upload(body) {
      const headers = { 'Content-Type': 'application/json' };
      const response = await fetch(`${url}/api/records`, { method: 'POST', headers, body });
      if (!response.ok) throw new Error(await response.text());
      return response.json();
    },

    async stop() {
      child.kill();
      await exited;
      await rm(dir, { recursive: true, force: true });
    },
  };
}

function listeningUrl(output) {
  return new Promise((resolve) => {
    createInterface(output).on('line', (line) => {
      const [url] = line.match(/(?<=^listening on )http\S+/) ?? [];
      if (url) resolve(url);
    });
  });
}
