/**
 * The rover world's page: an expedition across a desert planet, late in its day.
 *
 * @import { RoverFrame, RoverLayout, RoverScenery } from 'jevsim-protocol'
 * @import { WorldContext, WorldView } from '../contract.js'
 */

import { html, nothing } from '/vendor/lit-html/lit-html.js';
import { chart } from './chart.js';
import { knowledgeAt } from './knowledge.js';
import { batteryTone, countOf, missionPanel } from './mission.js';
import { RoverScene } from './scene.js';

/**
 * @param {WorldContext<RoverScenery, RoverLayout, RoverFrame>} context
 * @returns {WorldView<RoverLayout, RoverFrame>}
 */
export function createView({ scenery, run, refresh }) {
  const { columns, rows, cell_m, cargo_slots } = scenery;
  let showsSensor = true;
  const toggleSensor = () => {
    showsSensor = !showsSensor;
    refresh();
  };
  return {
    mapNoun: 'Site',
    stylesheet: '/js/worlds/rover/rover.css',
    framing: {
      min: [-4 * cell_m, -(rows + 3) * cell_m, 0],
      max: [(columns + 3) * cell_m, 4 * cell_m, 4],
      follow: { behindM: 8, aboveM: 3.1, aheadM: 6 },
      aroundVehicleM: 9,
    },
    paths: { widthPx: 2.5, liftM: 0.2 },
    buildScene: ({ scene }) => new RoverScene(scene, scenery, run, () => showsSensor),
    panels: [{ title: 'Mission', render: () => missionPanel(scenery, run) }],
    knowledge: (situation, choice) => knowledgeAt(scenery, situation, choice),

    progress: ({ state }) => ({ value: state.science, text: `${state.science} science` }),
    gauges() {
      const { battery, science, energy_used, sensor_cells, storm } = run.state;
      return [
        { label: 'Battery', value: battery.toFixed(0), unit: '%', tone: batteryTone(battery) },
        { label: 'Cargo', value: `${countOf(run.layout, 'aboard')} / ${cargo_slots}` },
        { label: 'Science', value: `${science}`, tone: science ? 'good' : undefined },
        { label: 'Found', value: `${run.layout.samples.length}` },
        { label: 'Energy used', value: energy_used.toFixed(1) },
        { label: 'Sensor', value: `${sensor_cells}`, unit: 'cells', tone: storm?.rover_inside ? 'warn' : undefined },
      ];
    },

    overlay() {
      const { position, sensor_cells, storm } = run.state;
      const at = [position[0] / cell_m, -position[1] / cell_m];
      return html`<div class="rover-overlay">
        ${run.watchingDebugView ? html`<span class="badge warn" role="status">Full-world view · DEBUG</span>` : nothing}
        ${chart(scenery, { ...run.layout, storm, at, sensorCells: sensor_cells })}
      </div>`;
    },

    actions() {
      const { objective, storm_introduced } = run.state;
      const switchObjective = () => {
        const command = { type: 'set_objective', objective: objective === 'water' ? 'minerals' : 'water' };
        run.send(command);
        run.keep(command);
      };
      const watching = run.watchingDebugView;
      return [
        ...(run.status === 'idle'
          ? [{ label: `Objective: ${objective}`, key: 'o', command: true, run: switchObjective }]
          : []),
        {
          label: 'Add storm',
          key: 'd',
          command: true,
          disabled: storm_introduced,
          run: () => run.send({ type: 'introduce_storm' }),
        },
        { label: 'Sensor', key: 'v', pressed: showsSensor, run: toggleSensor },
        { label: 'Full world', key: 'w', pressed: watching, run: () => run.watchDebugView(!watching) },
      ];
    },
  };
}
