/** Lowers the picture's quality, a step at a time, while frames are slow. It never rises again, which would flicker. */

/** Each step draws fewer pixels for each CSS pixel, or leaves out shadows and detail. */
const STEPS = [
  { maxPixelRatio: 2, isLow: false },
  { maxPixelRatio: 1.4, isLow: false },
  { maxPixelRatio: 1, isLow: true },
  { maxPixelRatio: 0.7, isLow: true },
  { maxPixelRatio: 0.5, isLow: true },
];
/** A phone that saves power draws 30 frames a second, which must not count as slow. */
const SLOW_FRAME_S = 1 / 24;
/** Frames this slow are lowered two steps at once. */
const CRAWLING_FRAME_S = 1 / 8;
const SAMPLE_S = 2;
const FEWEST_SAMPLED_FRAMES = 6;

export class Quality {
  #step;
  #onLowered;
  /** @type {number[]} */
  #framesS = [];

  /** @param {number} screenPixelRatio @param {() => void} onLowered */
  constructor(screenPixelRatio, onLowered) {
    // A step that would change nothing on this screen is skipped.
    this.#step = screenPixelRatio > STEPS[1].maxPixelRatio ? 0 : 1;
    this.#onLowered = onLowered;
  }

  get maxPixelRatio() {
    return STEPS[this.#step].maxPixelRatio;
  }

  get isLow() {
    return STEPS[this.#step].isLow;
  }

  /** Only frames that follow one another count, since a still picture may take its time. */
  noteIdle() {
    this.#framesS.length = 0;
  }

  /** It judges by the median, so that one long frame, as when shaders compile, lowers nothing. @param {number} tookS */
  noteFrame(tookS) {
    const framesS = this.#framesS;
    framesS.push(tookS);
    if (framesS.length < FEWEST_SAMPLED_FRAMES || framesS.reduce((sum, each) => sum + each) < SAMPLE_S) return;
    this.#framesS = [];
    const medianS = framesS.sort((a, b) => a - b)[framesS.length >> 1];
    if (medianS < SLOW_FRAME_S || this.#step === STEPS.length - 1) return;
    this.#step = Math.min(this.#step + (medianS < CRAWLING_FRAME_S ? 1 : 2), STEPS.length - 1);
    this.#onLowered();
  }
}
