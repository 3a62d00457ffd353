/** A scripted System One server on loopback, for any world. */

import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

/** Puts most weight on the favourite if it is offered, or else the first option, and falls away from there. */
function answerTo({ type, criteria }, favourite) {
  if (type === 'noul') return { type, noul: 0.25 };
  const options = Object.keys(criteria).sort((a, b) => (b === favourite) - (a === favourite));
  const weights = options.map((_, index) => 0.3 ** index);
  const total = weights.reduce((sum, weight) => sum + weight);
  const probabilities = Object.fromEntries(options.map((option, index) => [option, weights[index] / total]));
  return { type, choice: options[0], probabilities, confidence: 0.62 };
}

/** Set `status` to make it fail, `gate` to a promise that each reply waits for, or `favourite` to an option's id. */
export async function startModel() {
  const model = { requests: [], status: 200, gate: null, favourite: null };
  const server = createServer(async (request, response) => {
    const body = await json(request).catch(() => null);
    if (!body) return;
    model.requests.push(body);
    await model.gate;
    const answers = Object.fromEntries(
      Object.entries(body.questions).map(([id, asked]) => [id, answerTo(asked, model.favourite)]),
    );
    const reply = { model: 'scripted-1', answers, usage: { input_tokens: 900, output_tokens: 2 } };
    response.writeHead(model.status, { 'Content-Type': 'application/json' });
    response.end(JSON.stringify(model.status === 200 ? reply : { error: 'scripted failure' }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return Object.assign(model, {
    /** Makes it the brain `scripted`. */
    settings: {
      'models.scripted.base_url': `http://127.0.0.1:${server.address().port}`,
      'models.scripted.model': 'scripted',
      'models.scripted.usd_per_million_tokens': 0.042,
      'models.scripted.timeout_s': 60,
    },
    stop: () => server.close().closeAllConnections(),
  });
}
