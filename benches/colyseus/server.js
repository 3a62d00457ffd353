// The least that a live session can be: a point that is stepped at 30 Hz and sent at 10 Hz, as a flight's drone is.
// For each line on standard input, it prints what the process has used so far.
import { createInterface } from "node:readline";
import { Room, Server } from "@colyseus/core";
import { schema, t } from "@colyseus/schema";
import { WebSocketTransport } from "@colyseus/ws-transport";

const STEP_MS = 1000 / 30;
const PATCH_MS = 100;
const AXES = ["x", "y", "z"];

const motion = AXES.flatMap((axis) => [axis, `v${axis}`]);
const Point = schema({ tick: t.uint32(), ...Object.fromEntries(motion.map((key) => [key, t.float32()])) }, "Point");
let ticks = 0;

class Orbit extends Room {
  onCreate() {
    this.maxClients = 1;
    this.patchRate = PATCH_MS;
    this.state = Object.assign(new Point(), { tick: 0, x: 10, y: 0, z: 0, vx: 0, vy: 8, vz: 3 });
    this.setTimestep(() => this.step(STEP_MS / 1000), STEP_MS);
  }

  /**
   * A spring pulls the point towards the origin, so every field changes at every step.
   * @param {number} seconds
   */
  step(seconds) {
    const point = this.state;
    point.vx -= point.x * seconds;
    point.vy -= point.y * seconds;
    point.vz -= point.z * seconds;
    point.x += point.vx * seconds;
    point.y += point.vy * seconds;
    point.z += point.vz * seconds;
    point.tick += 1;
    ticks += 1;
  }
}

const transport = new WebSocketTransport();
const server = new Server({ transport, greet: false });
server.define("orbit", Orbit);
await server.listen(0, "127.0.0.1");

createInterface(process.stdin)
  .on("close", () => process.exit())
  .on("line", () => {
    const { user, system } = process.cpuUsage();
    const usage = { cpu_us: user + system, rss_bytes: process.memoryUsage.rss(), uptime_s: process.uptime() };
    console.log(JSON.stringify({ port: transport.server.address().port, ticks, ...usage }));
  });
