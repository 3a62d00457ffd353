/** The way into "Connect a model". The dialog itself is fetched only when it is wanted. */

import { messageOf } from '../api.js';
import { notify } from '../shell/toasts.js';
import { visitor } from '../visitor.js';

/** Connecting makes the server call an address, which only its operator may do. */
export const mayConnect = () => visitor.role === 'operator';

/** @param {(name: string) => void} use Called with the model's name once it is connected. */
export async function openConnect(use) {
  try {
    const { openDialog } = await import('./dialog.js');
    await openDialog(use);
  } catch (error) {
    notify(messageOf(error), 'bad');
  }
}
