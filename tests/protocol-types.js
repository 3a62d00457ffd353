/** Turns the protocol's JSON Schema, on standard input, into the TypeScript types that the pages are checked against. */

import { text } from 'node:stream/consumers';
import { compile } from 'json-schema-to-typescript';

/** The generator lets a `$ref`'s siblings replace what it refers to, where JSON Schema means both to hold. */
function separateRefs(_key, value) {
  if (!value?.$ref) return value;
  const { $ref, ...siblings } = value;
  return siblings.properties ? { allOf: [{ $ref }, siblings] } : { $ref };
}

/** The generator knows a tuple only by its older spelling. */
const respellTuple = (value) => (value?.prefixItems ? { ...value, items: value.prefixItems } : value);

const schema = JSON.parse(await text(process.stdin), (key, value) => respellTuple(separateRefs(key, value)));
process.stdout.write(await compile(schema, 'Protocol', { additionalProperties: false, format: false }));
