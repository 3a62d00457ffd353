/**
 * What a world's page module gives the shell, and what it gets. `docs/pages.md` has the overview.
 *
 * The shell imports `/js/worlds/WORLD/index.js` and calls its `createView` for each run that it shows, live or replayed.
 * A command that sets a run up is also given to `run.keep`, so that the tab's later sessions begin with it.
 * The shell itself draws the candidates and the trail, and owns the cameras, transport, decision panel, timeline and log.
 *
 * The scene uses the simulation's own axes: metres, x east, y north, z up. A heading is `rotation.z` of a model that
 * faces +x. The page forbids inline styles, so in a template write `.style=${...}`, never `style=`.
 *
 * @import * as THREE from '/vendor/three.js'
 * @import { Run } from '../run/run.js'
 */

/** @typedef {[number, number, number]} Point */

/**
 * @template Scenery, Layout, Frame
 * @typedef {object} WorldContext
 * @property {Scenery} scenery
 * @property {Run<Layout, Frame>} run The run as it stands now; read it afresh in each call.
 * @property {() => void} refresh Draws the panels and the scene again, after a change to the view's own state.
 * @property {AbortSignal} signal Fires when the view is closed. Give it to every listener that the view adds.
 */

/**
 * Everything but `buildScene` and its result must work without WebGL.
 *
 * @template Layout, Frame
 * @typedef {object} WorldView
 * @property {string} mapNoun What the picker calls a map, such as "Course".
 * @property {Framing} framing
 * @property {(stage: Stage) => WorldScene<Layout, Frame>} buildScene
 * @property {(run: {state: Frame, layout: Layout}) => {value: number, text: string}} [progress] How far a run has
 *   come. In a race, the greatest value leads.
 * @property {() => Gauge[]} gauges A few figures over the scene. A phone shows the first four.
 * @property {() => Action[]} [actions] Buttons beside the transport.
 * @property {{title: string, render: () => unknown}[]} [panels] Tabs of lit-html content in the side panel.
 * @property {(situation: any, choice: string | null | undefined) => unknown} [knowledge] lit-html content for a tab of
 *   the inspector: one decision's situation, as people read it.
 * @property {(result: import('jevsim-protocol').RunResult) => string[]} [faults] Why a run is no success, where its
 *   outcome does not say.
 * @property {() => unknown} [overlay] lit-html content in the scene's lower right corner, such as a minimap.
 * @property {() => unknown} [handControls] lit-html content between the scene and the transport, such as pedals.
 * @property {(moment: Moment<Frame>) => void} [animate] Runs before each drawing, with or without WebGL.
 * @property {(point: Point) => void} [onGroundClick] A click or tap, not a drag, on the plane z = 0.
 * @property {Record<string, string>} [questions] A label for each question besides the Choice of candidate, by id.
 * @property {[keys: string, does: string][]} [shortcuts] Keys that the view handles itself, for the help dialog. The
 *   shell leaves alone a key event whose default was prevented by a listener on `document`.
 * @property {{widthPx?: number, liftM?: number}} [paths] How the candidates and the trail are drawn.
 * @property {string} [stylesheet] The URL of the view's own styles.
 */

/**
 * @typedef {object} Framing
 * @property {Point} min One corner of all that is worth seeing.
 * @property {Point} max The opposite corner.
 * @property {{behindM: number, aboveM: number, aheadM: number}} follow Where the follow camera sits and looks.
 * @property {{behindM: number, aboveM: number, aheadM: number}} [bonnet] Adds a wide camera fixed to the vehicle.
 * @property {number} [aroundVehicleM] For a large map: orbit and overhead show this radius, and move with the vehicle.
 * @property {'orbit' | 'follow' | 'overhead'} [camera] The first camera; orbit by default.
 */

/**
 * The shell frees every geometry, material and texture in `scene` when the view closes.
 *
 * @typedef {object} Stage
 * @property {THREE.Scene} scene Empty: the world adds its own sky and lights. Shadows and tone mapping are on.
 * @property {THREE.PerspectiveCamera} camera
 * @property {THREE.WebGLRenderer} renderer
 * @property {{isLow: boolean}} quality Low once frames have been slow. The shell then drops shadows and pixels.
 */

/**
 * @template Layout, Frame
 * @typedef {object} WorldScene
 * @property {(layout: Layout) => void} setLayout Before the first `draw`, and whenever the layout changes.
 * @property {(moment: Moment<Frame>) => void} draw Poses the scene. It is called only while something changes, and a
 *   replay jumps about, so derive everything, animation included, from `moment` and the run.
 */

/**
 * An instant between two frames.
 *
 * @template Frame
 * @typedef {object} Moment
 * @property {Frame} from
 * @property {Frame} to
 * @property {number} blend From 0 at `from` to 1 at `to`.
 * @property {Point} position The vehicle's, interpolated.
 * @property {number} heading The vehicle's, interpolated.
 * @property {number} tick Fractional.
 * @property {number} seconds Simulated time, which stands still during a pause.
 * @property {boolean} reducedMotion Leave out motion that is only decoration.
 */

/**
 * @typedef {object} Gauge
 * @property {string} label
 * @property {string} value
 * @property {string} [unit]
 * @property {'good' | 'warn' | 'bad'} [tone]
 */

/**
 * @typedef {object} Action
 * @property {string} label
 * @property {() => void} run
 * @property {string} [key] A letter that also runs it. The shell has P, C, I, F, N, Space, the arrows and `?`.
 * @property {boolean} [pressed] Makes it a toggle.
 * @property {boolean} [disabled]
 * @property {boolean} [command] It changes the run, so it is left out of a replay and disabled unless `run.takesCommands`.
 */

export {};
