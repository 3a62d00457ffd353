/**
 * The cars and vans that stand in the bays. A city has thousands, so only those nearest to the view are drawn.
 *
 * @import { DriveScenery } from 'jevsim-protocol'
 * @import { View } from './city.js'
 */

import * as THREE from '/vendor/three.js';
import { Batch } from './batch.js';
import { GLOSS, PAINTS, STYLES, VAN, modelScale, parkedGeometry, shadeUnderCar, styleOf } from './car-models.js';
import { colors, oneOf } from './mesher.js';

const MOST_SHOWN = { full: 400, low: 120 };
/** The nearest cars are picked again once the view has moved this far. */
const SLACK_M = 15;
const VAN_PAINTS = colors('#eef0f2', '#eef0f2', '#dfe2e6', '#e2b53a', '#3b5f93');

export class ParkedCars extends THREE.Group {
  #styles = [...STYLES, VAN].map((style) => {
    const { body, trim } = parkedGeometry(style);
    return {
      body: new Batch(body, new THREE.MeshPhongMaterial(GLOSS), MOST_SHOWN.full, true),
      trim: new Batch(trim, new THREE.MeshPhongMaterial({ ...GLOSS, vertexColors: true }), MOST_SHOWN.full, true),
    };
  });
  #shades = new Batch(...shadeUnderCar(), MOST_SHOWN.full);
  #batches = [...this.#styles.flatMap(({ body, trim }) => [body, trim]), this.#shades];
  #bays;
  #scale;
  /** @type {DriveScenery['bays']} */
  #taken = [];
  #most = MOST_SHOWN.full;
  /** @type {THREE.Vector3 | null} */
  #filledAround = null;

  /** @param {DriveScenery} scenery */
  constructor({ bays, car_size_m }) {
    super();
    this.#bays = bays;
    this.#scale = modelScale(car_size_m);
    this.add(...this.#batches);
  }

  /** @param {number} parkedPercent @param {keyof typeof MOST_SHOWN} detail */
  set(parkedPercent, detail) {
    this.#taken = this.#bays.filter(([, , , rank]) => rank < parkedPercent);
    this.#most = MOST_SHOWN[detail];
    this.#filledAround = null;
  }

  /** @param {View} view */
  show({ eye, focus, isAloft }) {
    const middle = isAloft ? focus : eye.clone().lerp(focus, 0.4);
    if (this.#filledAround && this.#filledAround.distanceTo(middle) < SLACK_M) return;
    this.#filledAround = middle;
    const nearest = this.#taken
      .map((bay) => ({ bay, awayM: Math.hypot(bay[0] - middle.x, bay[1] - middle.y) }))
      .sort((a, b) => a.awayM - b.awayM)
      .slice(0, this.#most);
    for (const batch of this.#batches) batch.count = 0;
    const pose = new THREE.Matrix4();
    for (const { bay } of nearest) {
      const [x, y, heading, , isVan] = bay;
      const { body, trim } = this.#styles[isVan ? STYLES.length : styleOf(x, y)];
      pose.makeRotationZ(heading).scale(this.#scale).setPosition(x, y, 0);
      body.put(pose, oneOf(isVan ? VAN_PAINTS : PAINTS, x, y, 2));
      trim.put(pose);
      this.#shades.put(pose);
    }
  }
}
