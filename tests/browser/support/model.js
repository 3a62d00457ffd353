/** A scripted System One server on loopback, for any world. */

import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';

/** Puts most weight on the favourite if it is offered, or else the first option, and falls away from there. */
function answerTo({ type, criteria }, favourite) {
  if (type === 'noul') return { type, noul: 0.25 };
  const options = Object.keys(criteria).sort((a, b) => (b === favourite) - (a === favourite));
  const weights = options.map((_, index) => 0.3 ** index);
  const total = weights.reduce((sum, weight) => sum + weight);
  const probabilities = Object.fromEntries(options.map((option, index) => [option, weights[index] / total]));
  return { type, choice: options[0], probabilities, confidence: 0.62 };
}

/**
 * What a test may set: a `status` to fail with, a promise as a `gate` that each reply waits for, a `delayMs`, and the
 * id of a `favourite` option.
 */
export const plainBehaviour = () => ({ requests: [], status: 200, gate: null, delayMs: 0, favourite: null });

export async function startModel() {
  const model = plainBehaviour();
  const server = createServer(async (request, response) => {
    const body = await json(request).catch(() => null);
    if (!body) return;
    model.requests.push(body);
    await model.gate;
    await setTimeout(model.delayMs);
    const answers = Object.fromEntries(
      Object.entries(body.questions).map(([id, asked]) => [id, answerTo(asked, model.favourite)]),
    );
    const reply = { model: 'scripted-1', answers, usage: { input_tokens: 900, output_tokens: 2 } };
    response.writeHead(model.status, { 'Content-Type': 'application/json' });
    response.end(JSON.stringify(model.status === 200 ? reply : { error: 'scripted failure' }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  return Object.assign(model, {
    /** Makes it the default brain, `jev`. */
    environment: { TYPESAFE_BASE_URL: url, TYPESAFE_API_KEY: 'scripted-key' },
    /** Makes it the brain `scripted`. */
    settings: {
      'models.scripted.base_url': url,
      'models.scripted.model': 'scripted',
      'models.scripted.usd_per_million_tokens': 0.042,
      'models.scripted.timeout_s': 60,
    },
    stop: () => server.close().closeAllConnections(),
  });
}
