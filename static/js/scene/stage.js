/**
 * The 3D picture: the renderer, a world's scene, and what the shell draws over it.
 *
 * @import { Playback } from 'jevsim-protocol'
 * @import { Run } from '../run/run.js'
 * @import { Moment, Point, WorldView } from '../worlds/contract.js'
 * @import { CameraMode } from './cameras.js'
 * @import { Trace } from './traces.js'
 */

import * as THREE from '/vendor/three.js';
import { momentAt, trackOf } from '../run/run.js';
import { Cameras } from './cameras.js';
import { COLORS, CandidatePaths, Trail } from './paths.js';
import { Quality } from './quality.js';
import { empty } from './resources.js';
import { label } from './textures.js';
import { Traces } from './traces.js';

// The one place where axes are settled: Three.js takes the simulation's, with z up.
THREE.Object3D.DEFAULT_UP.set(0, 0, 1);

const CLICK_SLOP_PX = 6;

/** @param {string} text @param {string} color @param {-1 | 0 | 1} side Keeps two pins apart when they are in one place. */
function pin(text, color, side) {
  const tag = label(text, { color: '#0b111a', background: color });
  tag.center.set(0.5 - side * 0.55, -0.4);
  tag.renderOrder += 3;
  const dot = label('', { background: color, size: 0.014 });
  return new THREE.Group().add(tag, dot);
}

export class Stage {
  scene = new THREE.Scene();
  #run;
  #canvas;
  #world;
  #trail;
  #candidates;
  #pin;
  #rival;
  #traces;
  /** @type {unknown} */
  #layout = null;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {WebGL2RenderingContext} context
   * @param {{run: Run, view: WorldView<any, any>, other: Playback | null, mode: CameraMode, redraw: () => void}} show
   */
  constructor(canvas, context, { run, view, other, mode, redraw }) {
    this.#run = run;
    this.#canvas = canvas;
    this.quality = new Quality(devicePixelRatio, () => {
      if (this.quality.isLow) this.#dropShadows();
      redraw();
    });
    this.renderer = new THREE.WebGLRenderer({ canvas, context });
    this.renderer.shadowMap.enabled = true;
    this.renderer.toneMapping = THREE.ACESFilmicToneMapping;
    this.cameras = new Cameras(canvas, view.framing, mode, redraw);
    this.camera = this.cameras.camera;
    this.#world = view.buildScene(this);

    const { widthPx = 3, liftM = 0 } = view.paths ?? {};
    this.#trail = new Trail(COLORS.trail, widthPx);
    this.#candidates = new CandidatePaths(widthPx);
    this.#pin = other ? pin('A', COLORS.trail, -1) : pin('Vehicle', COLORS.trail, 0);
    this.#traces = new Traces(widthPx);
    const lines = new THREE.Group().add(this.#trail, this.#candidates, this.#pin, this.#traces);
    if (other?.header.world === run.world) {
      // Where the two paths are one, the wider line shows on both sides of the other.
      const trail = new Trail(COLORS.other, widthPx * 1.8);
      trail.material.setValues({ polygonOffset: true, polygonOffsetFactor: 2, polygonOffsetUnits: 8 });
      this.#rival = { playback: other, track: trackOf(other.frames), trail, pin: pin('B', COLORS.other, 1) };
      lines.add(trail, this.#rival.pin);
    }
    lines.position.z = liftM;
    this.scene.add(lines);
    if (view.onGroundClick) this.#watchClicks(view.onGroundClick);
  }

  /**
   * Says whether it needs drawing again even if the run stands still.
   * @param {Moment<unknown>} moment
   * @param {number} elapsedS
   * @param {Trace[]} traces
   */
  draw(moment, elapsedS, traces) {
    const run = this.#run;
    this.#fitCanvas();
    const isMoving = this.cameras.update(moment, elapsedS);
    if (run.readable) {
      if (run.layout !== this.#layout) this.#world.setLayout((this.#layout = run.layout));
      this.#world.draw(moment);
    }
    this.#trail.show(run.track, moment.tick, moment.position);
    // While an answer is on its way the last decision stays, unless the wait is long enough to see.
    const waiting = run.status === 'running' ? null : run.question;
    this.#candidates.show(run.status === 'ended' ? null : (waiting ?? run.decision));
    this.#pin.visible = !run.readable || Boolean(this.#rival);
    this.#pin.position.set(...moment.position);
    if (this.#rival) {
      const { playback, track, trail, pin } = this.#rival;
      const stepsPerSecond = playback.header.steps_per_second;
      const { tick, position } = momentAt(playback.frames, moment.seconds * stepsPerSecond, stepsPerSecond);
      trail.show(track, tick, position);
      pin.position.set(...position);
    }
    this.#traces.show(traces);
    this.renderer.render(this.scene, this.camera);
    return isMoving;
  }

  dispose() {
    empty(this.scene);
    this.cameras.dispose();
    this.renderer.dispose();
    this.renderer.forceContextLoss();
  }

  #dropShadows() {
    this.scene.traverse((object) => {
      if (object instanceof THREE.Light) object.castShadow = false;
    });
  }

  #fitCanvas() {
    const [width, height] = [Math.max(this.#canvas.clientWidth, 1), Math.max(this.#canvas.clientHeight, 1)];
    const ratio = Math.min(devicePixelRatio, this.quality.maxPixelRatio);
    const size = this.renderer.getSize(new THREE.Vector2());
    if (size.x === width && size.y === height && this.renderer.getPixelRatio() === ratio) return;
    this.renderer.setDrawingBufferSize(width, height, ratio);
    this.camera.aspect = width / height;
    this.camera.updateProjectionMatrix();
  }

  /** @param {(point: Point) => void} onGroundClick */
  #watchClicks(onGroundClick) {
    const canvas = this.#canvas;
    const pressed = new THREE.Vector2();
    canvas.addEventListener('pointerdown', ({ clientX, clientY }) => pressed.set(clientX, clientY));
    canvas.addEventListener('click', ({ clientX, clientY, offsetX, offsetY }) => {
      if (Math.hypot(clientX - pressed.x, clientY - pressed.y) > CLICK_SLOP_PX) return;
      const caster = new THREE.Raycaster();
      const onScreen = new THREE.Vector2(
        (offsetX / canvas.clientWidth) * 2 - 1,
        1 - (offsetY / canvas.clientHeight) * 2,
      );
      caster.setFromCamera(onScreen, this.camera);
      const hit = caster.ray.intersectPlane(new THREE.Plane(new THREE.Vector3(0, 0, 1)), new THREE.Vector3());
      if (hit) onGroundClick([hit.x, hit.y, 0]);
    });
  }
}
