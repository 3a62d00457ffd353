/**
 * Sends the car somewhere.
 *
 * @import { DriveContext } from './index.js'
 */

/**
 * Gives a function that sets the destination. A run that has ended is reset first, and one that is waiting starts as
 * soon as the server has found a route, so that a refused destination starts nothing.
 * @param {DriveContext} context
 */
export function destinationSetter({ run, signal }) {
  /** @type {(() => void) | null} */
  let onChange = null;
  run.addEventListener('change', () => onChange?.(), { signal });
  // After a refusal, some later change of the layout must not be taken for the answer and start the run.
  run.addEventListener('refusal', () => (onChange = null), { signal });

  /** @param {() => boolean} condition @param {() => void} act */
  function once(condition, act) {
    onChange = () => {
      if (!condition()) return;
      onChange = null;
      act();
    };
  }

  /** @param {readonly number[]} point */
  return function setDestination([x, y]) {
    if (!run.live) return;
    if (run.status === 'ended') {
      run.send({ type: 'reset' });
      once(
        () => run.status === 'idle',
        () => setDestination([x, y]),
      );
      return;
    }
    const [before, command] = [run.layout, { type: 'set_destination', x, y }];
    run.send(command);
    once(
      () => run.layout !== before,
      () => {
        run.keep(command, { isPlaced: true });
        if (run.status === 'idle') run.send({ type: 'start' });
      },
    );
  };
}
