/** A TCP relay in front of the server, whose connections a test can cut. */

import { once } from 'node:events';
import { connect, createServer } from 'node:net';

export async function startRelay(serverUrl) {
  const { hostname, port } = new URL(serverUrl);
  const sockets = new Set();
  let isCut = false;
  const relay = createServer((near) => {
    if (isCut) return near.destroy();
    const far = connect(Number(port), hostname);
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from);
      from.on('error', () => to.destroy()).pipe(to);
    }
  });
  await once(relay.listen(0, '127.0.0.1'), 'listening');
  const cut = () => {
    isCut = true;
    for (const socket of sockets) socket.destroy();
  };
  return {
    url: `http://127.0.0.1:${relay.address().port}`,
    cut,
    /** Stops carrying the present connections, and tells neither end. */
    freeze: () => sockets.forEach((socket) => socket.unpipe()),
    mend: () => (isCut = false),
    stop() {
      cut();
      relay.close();
    },
  };
}
