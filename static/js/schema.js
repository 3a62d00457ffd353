/** Checks what the server sends against the schema that it generates from its own types. */

import { dereference, validate } from '/vendor/json-schema/index.js';
import { getJson } from './api.js';

export class Protocol {
  #shapes;
  #lookup;

  /** @param {any} schema */
  constructor(schema) {
    this.#shapes = schema.properties;
    this.#lookup = dereference(schema);
  }

  /** @param {string} shape A root property of the schema, such as `flight_frame`. @param {unknown} value */
  fits(shape, value) {
    return value !== undefined && validate(value, this.#shapes[shape], '2020-12', this.#lookup).valid;
  }

  /** @template Value @param {string} shape @param {Value} value */
  checked(shape, value) {
    if (this.fits(shape, value)) return value;
    throw new Error(`The server sent a ${shape.replaceAll('_', ' ')} that this page cannot read. Reload the page.`);
  }
}

/** @type {Protocol | undefined} */
let loaded;

export async function loadProtocol() {
  return (loaded ??= new Protocol(await getJson('/api/schema/protocol')));
}
