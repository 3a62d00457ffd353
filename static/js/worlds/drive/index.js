/**
 * The drive world's page: the city, the dashboard, the minimap and driving by hand.
 *
 * @import { DriveFrame, DriveLayout, DriveScenery } from 'jevsim-protocol'
 * @import { OwnRun } from '../../run/own.js'
 * @import { Run } from '../../run/run.js'
 * @import { WorldContext, WorldView } from '../contract.js'
 */

import { html, nothing } from '/vendor/lit-html/lit-html.js';
import { isForControl } from '../../shell/keyboard.js';
import { compact } from '../../shell/screen.js';
import { cityPanel } from './city-panel.js';
import { dashboard, gauges } from './dashboard.js';
import { destinationSetter } from './destination.js';
import { faults } from './faults.js';
import { Hazards } from './hazards.js';
import { MapImport } from './map-import.js';
import { Minimap } from './minimap.js';
import { loadPicture } from './picture.js';
import { City } from './scene/city.js';
import { knowledge, tripPanel } from './trip-panel.js';
import { Wheel } from './wheel.js';

/** @typedef {WorldContext<DriveScenery, DriveLayout, DriveFrame>} DriveContext */
/** @typedef {Run<DriveLayout, DriveFrame>} DriveRun */

/** @type {[keys: string, does: string][]} */
const LIVE_SHORTCUTS = [
  ['W A S D', 'Take the wheel and drive'],
  ['Space', 'While the run goes on, take the wheel and brake'],
  ['1 and 2', 'Let the model drive, or Rules'],
];

/** 1 picks the model last used, or else the first that is set up, and 2 picks Rules. @param {OwnRun} run @param {AbortSignal} signal */
function watchBrainKeys(run, signal) {
  let lastModel = run.brain;
  /** @param {KeyboardEvent} event */
  const press = (event) => {
    if (!['1', '2'].includes(event.key) || isForControl(event) || !run.takesCommands) return;
    const models = run.brains.filter(({ kind }) => kind === 'model');
    if (models.some(({ name }) => name === run.brain)) lastModel = run.brain;
    const model =
      models.find(({ name }) => name === lastModel) ?? models.find(({ unavailable }) => !unavailable) ?? models[0];
    if (event.key === '2') run.chooseBrain('rules');
    else if (model) run.chooseBrain(model.name);
  };
  document.addEventListener('keydown', press, { signal });
}

/** @param {DriveContext} context @returns {WorldView<DriveLayout, DriveFrame>} */
export function createView(context) {
  const { scenery, run, signal } = context;
  const picture = loadPicture();
  const setDestination = destinationSetter(context);
  const minimap = new Minimap(context, setDestination);
  const mapImport = new MapImport(context.refresh);
  const hazards = new Hazards(context);
  const wheel = new Wheel(context);
  /** @type {City | null} */
  let city = null;
  if (run.live) watchBrainKeys(/** @type {OwnRun} */ (run), signal);
  return {
    mapNoun: 'City',
    stylesheet: '/css/drive.css',
    framing: {
      min: [...scenery.bounds[0], 0],
      max: [...scenery.bounds[1], 0],
      follow: { behindM: 18, aboveM: 7.6, aheadM: 17 },
      bonnet: { behindM: -0.75, aboveM: 1.5, aheadM: 30 },
      aroundVehicleM: 70,
      camera: 'follow',
    },
    paths: { widthPx: 3, liftM: 0.15 },
    questions: { motion: 'Motion' },
    shortcuts: run.live ? LIVE_SHORTCUTS : [],
    buildScene: (stage) => (city = new City(stage, scenery, picture, run.moment().position)),
    animate: (moment) => minimap.draw(moment),
    onGroundClick: (point) => city?.isStreetSeenFromAbove(point) && setDestination(point),
    progress: ({ state }) => ({ value: -state.remaining_m, text: `${Math.round(state.remaining_m)} m to go` }),
    gauges: () => gauges(run),
    overlay: () =>
      html`${dashboard(run)}${compact.matches ? nothing : wheel.render()}${minimap.render()}${hazards.render()}${run.live ? mapImport.render() : nothing}`,
    handControls: () => compact.matches && wheel.render(),
    actions: () => [
      { label: 'Autopilot', key: 'j', command: true, pressed: run.state.autopilot, run: () => wheel.toggleAutopilot() },
      {
        label: 'Back to lane',
        key: 'r',
        command: true,
        disabled: run.status === 'idle',
        run: () => run.send({ type: 'reset_to_lane' }),
      },
      hazards.action(),
    ],
    knowledge,
    faults,
    panels: [
      { title: 'Trip', render: () => tripPanel(run) },
      { title: 'City', render: () => cityPanel(context, picture, mapImport.open) },
    ],
  };
}
