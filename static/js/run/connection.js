/**
 * The socket to a session. It notices a drop, and takes the same session up again.
 *
 * @import { ServerMessage } from 'jevsim-protocol'
 * @import { Protocol } from '../schema.js'
 */

import { ApiError, messageOf, request, withQuery, withShareKey } from '../api.js';

const RECONNECT_EVERY_MS = 1000;
/** A network that fails often closes nothing. The server speaks every 2 s, so this much silence is a drop. */
const MAX_SILENCE_MS = 6000;
/** The codes of refusals that say nothing about the session itself. */
const PASSING_REFUSALS = ['unreachable', 'upgrade_required', 'http'];
const NO_WEBSOCKETS = 'The WebSocket did not open. If there is a proxy in front of jevsim, let it pass WebSockets.';
const TOO_LATE = 'The server could not be reached in time to resume. A run that had started is in Records.';

/** @typedef {Record<string, string | number | null | undefined>} Query */

export class Connection extends EventTarget {
  /** @type {'opening' | 'open' | 'resuming' | 'lost'} */
  status = 'opening';
  /** Why it is lost. */
  problem = '';
  /** Lets a new socket resume or replace the session. A watcher has none. */
  secret = '';
  #world;
  #protocol;
  #receive;
  /** @type {WebSocket | null} */
  #socket = null;
  #session = '';
  #lastError = '';
  #graceMs = 0;
  #droppedAtMs = 0;
  #timer = 0;

  /**
   * It fires `change` whenever its status changes.
   * @param {string} world
   * @param {Protocol} protocol
   * @param {(message: ServerMessage) => void} receive An error that it throws ends the connection.
   */
  constructor(world, protocol, receive) {
    super();
    this.#world = world;
    this.#protocol = protocol;
    this.#receive = receive;
  }

  /** Opens a session, in place of any that it has. It resolves once there is a frame to show. @param {Query} query */
  async open(query) {
    const replaced = this.#socket;
    clearTimeout(this.#timer);
    this.#become('opening');
    this.#connect(query);
    await this.settled();
    if (this.status === 'lost') throw new Error(this.problem);
    replaced?.close(1000);
  }

  /** Resolves once it is no longer opening. */
  async settled() {
    while (this.status === 'opening') {
      await new Promise((resolve) => this.addEventListener('change', resolve, { once: true }));
    }
  }

  /** @param {object} message */
  send(message) {
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify(message));
  }

  /** Goes back to the session of the latest `hello`, on a new socket. */
  resume() {
    clearTimeout(this.#timer);
    // Closing an open socket would end the session, so that is left to the server.
    if (this.#socket?.readyState === WebSocket.CONNECTING) this.#socket.close();
    this.#socket = null;
    const isFirstTry = this.status !== 'resuming';
    if (isFirstTry) this.#droppedAtMs = Date.now();
    if (Date.now() - this.#droppedAtMs > this.#graceMs) return this.close(TOO_LATE);
    this.#become('resuming');
    const query = this.secret ? { resume: this.secret } : { watch: this.#session };
    this.#timer = setTimeout(() => this.#connect(query), isFirstTry ? 0 : RECONNECT_EVERY_MS);
  }

  close(problem = '') {
    clearTimeout(this.#timer);
    this.#socket?.close(1000);
    this.#socket = null;
    this.problem = problem;
    this.#become('lost');
  }

  /** @param {Connection['status']} status */
  #become(status) {
    if (this.status === status) return;
    this.status = status;
    this.dispatchEvent(new Event('change'));
  }

  /** @param {Query} query */
  #connect(query) {
    const path = withShareKey(withQuery(`/ws/${this.#world}`, query));
    const socket = (this.#socket = new WebSocket(location.origin.replace(/^http/, 'ws') + path));
    let hasOpened = false;
    this.#watchSilence();
    socket.onopen = () => (hasOpened = true);
    socket.onmessage = ({ data }) => {
      if (socket !== this.#socket) return;
      try {
        this.#take(this.#protocol.checked('server_message', JSON.parse(data)));
      } catch (error) {
        this.close(messageOf(error));
      }
    };
    socket.onclose = async ({ reason }) => {
      if (socket !== this.#socket) return;
      // A browser hides why a socket was refused, so a plain request asks.
      const refusal = hasOpened ? null : await request(path).catch((error) => error);
      if (socket !== this.#socket) return;
      if (refusal instanceof ApiError && !PASSING_REFUSALS.includes(refusal.code)) this.close(refusal.message);
      // The server closes with the code of its last error. Only a page that fell silent may resume.
      else if (reason && reason !== 'silent') this.close(this.#lastError || reason);
      else if (this.status !== 'opening') this.resume();
      else this.close(refusal?.code === 'unreachable' ? refusal.message : NO_WEBSOCKETS);
    };
  }

  /** @param {ServerMessage} message */
  #take(message) {
    if (message.type === 'hello') {
      this.secret = message.resume;
      this.#session = message.session;
      this.#graceMs = message.resume_grace_s * 1000;
      this.#lastError = '';
    }
    if (message.type === 'error') this.#lastError = message.message;
    this.#receive(message);
    if (message.type === 'frame') this.#become('open');
    this.#watchSilence();
  }

  /** A session that is opening may be loading a large map, so it has no deadline. */
  #watchSilence() {
    clearTimeout(this.#timer);
    if (['open', 'resuming'].includes(this.status)) this.#timer = setTimeout(() => this.resume(), MAX_SILENCE_MS);
  }
}
