/**
 * The expedition in 3D. It shows what the rover knows, and the rest only in the full-world view.
 *
 * @import { RoverFrame, RoverLayout, RoverScenery } from 'jevsim-protocol'
 * @import { Run } from '../../run/run.js'
 * @import { Moment, WorldScene } from '../contract.js'
 * @import { Truth } from './cells.js'
 * @import { Marker } from './samples.js'
 */

import * as THREE from '/vendor/three.js';
import { Base, PAD } from './base.js';
import { ROUGH, cellsOf, sameCell } from './cells.js';
import { Dust } from './dust.js';
import { countOf, sighting } from './mission.js';
import { Planet } from './planet.js';
import { Relief, noise } from './relief.js';
import { Samples } from './samples.js';
import { Survey } from './survey.js';
import { Vehicle } from './vehicle.js';

const MAX_LABEL_CHARS = 20;
const SWEEPS_PER_S = 0.22;
const REMEMBERED_DUST = 0.5;

/** @param {string} name */
const shortened = (name) =>
  [...name].length > MAX_LABEL_CHARS ? `${[...name].slice(0, MAX_LABEL_CHARS).join('')}…` : name;

/** @param {RoverLayout} layout @param {RoverFrame} frame @param {Truth | null} truth @returns {Marker[]} */
function markers({ samples }, frame, truth) {
  const known = samples.flatMap(({ name, cell, status }, index) => {
    const seenS = frame.samples_seen_s[index] ?? frame.time_s;
    const text = `${shortened(name)} · ${sighting(seenS, frame.time_s)}`;
    return status === 'on_ground' ? [{ cell, text, inView: seenS >= frame.time_s }] : [];
  });
  const hidden = (truth?.samples ?? []).filter(({ cell }) => !samples.some((sample) => sameCell(sample.cell, cell)));
  return [
    ...known,
    ...hidden.map(({ name, cell }) => ({ cell, text: `${shortened(name)} · undiscovered`, inView: false })),
  ];
}

/** @implements {WorldScene<RoverLayout, RoverFrame>} */
export class RoverScene {
  #run;
  #showsSensor;
  #relief;
  #survey;
  #planet;
  #samples;
  #dust;
  #base = new Base();
  #vehicle = new Vehicle();
  /** The known and the true ground that the scene was last built from. @type {(string | undefined)[]} */
  #laid = [];

  /** @param {THREE.Scene} scene @param {RoverScenery} scenery @param {Run<RoverLayout, RoverFrame>} run @param {() => boolean} showsSensor */
  constructor(scene, scenery, run, showsSensor) {
    this.#run = run;
    this.#showsSensor = showsSensor;
    this.#relief = new Relief(scenery);
    this.#survey = new Survey(this.#relief);
    this.#planet = new Planet(scene, this.#relief, this.#survey);
    this.#samples = new Samples(this.#relief);
    this.#dust = new Dust(this.#survey.uniforms.grain.value);
    scene.add(this.#planet, this.#base, this.#vehicle, this.#samples, this.#dust);
  }

  /** @param {RoverLayout} layout */
  setLayout({ base }) {
    this.#base.position.copy(this.#relief.place(base));
  }

  /** @param {Moment<RoverFrame>} moment */
  draw(moment) {
    const { layout, track, state } = this.#run;
    const truth = /** @type {Truth | null} */ (this.#run.debugView);
    const { from, to, blend, position } = moment;
    const { cellM } = this.#relief;
    const seconds = moment.reducedMotion ? 0 : moment.seconds;
    this.#layGround(truth, position);
    this.#vehicle.pose(moment, { track, cargo: countOf(layout, 'aboard'), heightAt: this.#wheelHeight });
    this.#base.pose(to, countOf(layout, 'delivered'));
    this.#planet.lightAround(this.#vehicle.position);
    this.#samples.show(markers(layout, state, truth), this.#vehicle.position);

    const { uniforms } = this.#survey;
    uniforms.sensor.value.set(
      position[0],
      position[1],
      THREE.MathUtils.lerp(from.sensor_cells, to.sensor_cells, blend) * cellM,
    );
    uniforms.coverage.value = Number(this.#showsSensor());
    uniforms.everything.value = Number(Boolean(truth));
    uniforms.sweep.value = seconds * SWEEPS_PER_S;

    const known = to.storm?.remaining_s ? to.storm : null;
    const storm = known ?? truth?.storm;
    this.#dust.visible = Boolean(storm);
    uniforms.storm.value.set(0, 0, 0);
    if (!storm) return;
    const [centre, radiusM] = [this.#relief.place(storm.center), storm.radius_cells * cellM];
    uniforms.storm.value.copy(centre).setZ(radiusM);
    const strength = known?.seen_s === to.time_s ? 1 : REMEMBERED_DUST;
    this.#dust.pose(centre, radiusM, strength * Math.min(known?.remaining_s ?? 1, 1), seconds);
  }

  /** @param {Truth | null} truth @param {number[]} position */
  #layGround(truth, position) {
    const { ground } = this.#run.layout;
    const wanted = [JSON.stringify(ground), truth?.rows.join()];
    if (wanted.every((text, index) => text === this.#laid[index])) return;
    this.#laid = wanted;
    const known = cellsOf(ground);
    const shown = truth ? cellsOf({ top_left: [0, 0], rows: truth.rows }) : known;
    this.#survey.setCells(known, shown);
    this.#planet.setRocks(shown, position);
  }

  /** The land, with the pad on it, and bumps that are larger on rough ground. @param {number} x @param {number} y */
  #wheelHeight = (x, y) => {
    const { top_left, rows } = this.#run.layout.ground;
    const [column, row] = [x / this.#relief.cellM - top_left[0], -y / this.#relief.cellM - top_left[1]];
    const isRough = rows[Math.round(row)]?.[Math.round(column)] === ROUGH;
    const inwards = Math.min(...[column, row].map((at) => 0.5 - Math.abs(at - Math.round(at))));
    const bumps = Math.abs(noise(x * 2.2, y * 2.2, 8)) * (0.07 + (isRough ? Math.min(inwards, 0.2) * 1.3 : 0));
    const pad = this.#base.position;
    const offPad = THREE.MathUtils.smoothstep(Math.hypot(x - pad.x, y - pad.y), PAD.radiusM - 0.1, PAD.radiusM + 0.3);
    return THREE.MathUtils.lerp(pad.z + PAD.heightM, this.#relief.height(x, y) + bumps, offPad);
  };
}
