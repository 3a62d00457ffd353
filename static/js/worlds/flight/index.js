/**
 * The flight world's page: a drone over a deck on a mountain lake, at dusk.
 *
 * @import { FlightFrame, FlightLayout, FlightScenery } from 'jevsim-protocol'
 * @import { WorldContext, WorldView } from '../contract.js'
 */

import { Course } from './course.js';
import { Cutaway } from './cutaway.js';
import { Drone } from './drone.js';
import { buildRange } from './range.js';

const CLOSE_CALL_M = 0.4;

/**
 * @param {WorldContext<FlightScenery, FlightLayout, FlightFrame>} context
 * @returns {WorldView<FlightLayout, FlightFrame>}
 */
export function createView({ scenery, run }) {
  const [width, depth, height] = scenery.size_m;
  return {
    mapNoun: 'Course',
    framing: {
      min: [-width / 2, -depth / 2, 0],
      max: [width / 2, depth / 2, height],
      follow: { behindM: 8.5, aboveM: 3.2, aheadM: 4 },
    },
    questions: { blocked: 'Route blocked?' },

    buildScene({ scene, camera }) {
      const cutaway = new Cutaway();
      buildRange(scene, scenery, cutaway);
      const [course, drone] = [new Course(scenery, cutaway), new Drone(scenery)];
      scene.add(course, drone);
      return {
        setLayout: (layout) => course.setLayout(layout),
        draw(moment) {
          const blocks = [...scenery.boxes, ...run.layout.barriers];
          course.pose(moment);
          drone.pose(moment, blocks);
          cutaway.aim(camera, drone.position, blocks);
        },
      };
    },

    progress({ state: { position, reached }, layout: { checkpoints } }) {
      const stops = [position, ...checkpoints.slice(reached)];
      const legsM = stops.slice(1).map((to, leg) => Math.hypot(...to.map((value, axis) => value - stops[leg][axis])));
      const toGoM = legsM.reduce((sum, legM) => sum + legM, 0);
      return { value: -toGoM, text: `${Math.round(toGoM)} m to go` };
    },
    gauges() {
      const { position, velocity, reached, clearance_m, distance_m, collided } = run.state;
      const total = run.layout.checkpoints.length;
      const closeness = collided ? 'bad' : clearance_m < CLOSE_CALL_M ? 'warn' : undefined;
      return [
        { label: 'Checkpoints', value: `${reached} / ${total}`, tone: reached === total ? 'good' : undefined },
        { label: 'Speed', value: Math.hypot(...velocity).toFixed(1), unit: 'm/s' },
        { label: 'Altitude', value: position[2].toFixed(1), unit: 'm' },
        { label: 'Clearance', value: clearance_m.toFixed(1), unit: 'm', tone: closeness },
        { label: 'Flown', value: distance_m.toFixed(0), unit: 'm' },
      ];
    },

    actions: () => [{ label: 'Add barrier', key: 'b', command: true, run: () => run.send({ type: 'add_barrier' }) }],
  };
}
