// `node clients.js PORT ROOMS` opens that many rooms. Then, for each line on standard input, it prints how many of them
// have had new state since the line before.
import { createInterface } from "node:readline";
import { Client } from "@colyseus/sdk";

const [port, rooms] = process.argv.slice(2).map(Number);
const client = new Client(`http://127.0.0.1:${port}`);
/** @type {Set<number>} */
const updated = new Set();

for (let index = 0; index < rooms; index++) {
  const room = await client.create("orbit");
  room.onStateChange(() => updated.add(index));
  room.onLeave(() => updated.delete(index));
}

createInterface(process.stdin)
  .on("close", () => process.exit())
  .on("line", () => {
    console.log(JSON.stringify({ updated: updated.size }));
    updated.clear();
  });
