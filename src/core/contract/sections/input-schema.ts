import { canonicalJson } from '../../values/canonical.js';
import { Decimal } from '../../values/decimal.js';
import { isJsonObject, JsonNumber, type Json } from '../../values/json.js';
import { maxEntityFields } from '../bounds.js';
import type { Part } from '../contract.js';
import type { Location } from '../diagnostic.js';
import type { Report } from '../report.js';
import { counted, quoted } from '../wording.js';
import { reportWrongType } from '../yaml/read.js';
import { booleanOf, typeOfTree, type Tree } from '../yaml/tree.js';
import { pointedTo } from './flat-schema.js';
import { isMemberName } from './names.js';
import { byName, SchemaReader } from './schema-reader.js';

/** An operation's `input_schema`: its inputs, and its canonical text. */
export function readInputSchema(
  tree: Tree,
  hasDefaults: boolean,
  report: Report,
): { fields: Map<string, Part>; schema: string } | undefined {
  const root = jsonOfTree(tree);
  if (!isJsonObject(root)) {
    reportWrongType(tree, 'a JSON Schema', 'Write it like `{ type: object, properties: … }`.', report);
    return undefined;
  }
  const schema = canonicalJson(root);
  const parts = new SchemaReader(root, schema.length, hasDefaults).readInputs();
  const fault = lostReference(tree, root) ?? faultOfInputs(parts);
  if (fault)
    report.add(fault.at ?? tree.at, { code: 'invalid_schema', message: fault.message, hint: fault.hint });
  return parts && !fault ? { fields: byName(parts), schema } : undefined;
}

interface Fault {
  readonly message: string;
  readonly hint: string;
  readonly at?: Location;
}

function lostReference(tree: Tree, root: Json): Fault | undefined {
  const lost = referencesIn(tree).find(
    ({ text }) => text.startsWith('#/') && pointedTo(root, text) === undefined,
  );
  return (
    lost && {
      message: `The schema has nothing at ${quoted(lost.text)}.`,
      hint: 'Put it under `$defs`.',
      at: lost.at,
    }
  );
}

function faultOfInputs(parts: readonly Part[] | undefined): Fault | undefined {
  if (!parts)
    return {
      message: "An operation's input is an object.",
      hint: 'Make this schema one of its `properties`.',
    };
  if (parts.length > maxEntityFields)
    return {
      message: `An operation has at most ${counted(maxEntityFields, 'input')}.`,
      hint: 'Remove some.',
    };
  const misnamed = parts.find(({ name }) => !isMemberName(name));
  return misnamed && { message: `${quoted(misnamed.name)} cannot name an input.`, hint: 'Remove it.' };
}

function referencesIn(tree: Tree): Extract<Tree, { kind: 'scalar' }>[] {
  if (tree.kind === 'sequence') return tree.items.flatMap(referencesIn);
  if (tree.kind !== 'mapping') return [];
  return [...tree.entries].flatMap(([name, { value }]) =>
    name === '$ref' && value.kind === 'scalar' ? [value] : referencesIn(value),
  );
}

export function jsonOfTree(tree: Tree): Json {
  switch (tree.kind) {
    case 'mapping':
      return Object.fromEntries([...tree.entries].map(([name, { value }]) => [name, jsonOfTree(value)]));
    case 'sequence':
      return tree.items.map(jsonOfTree);
    case 'faulty':
      return null;
    case 'scalar': {
      const type = typeOfTree(tree);
      // YAML has spellings that JSON lacks, such as `+1` and `.5`.
      const number = type === 'number' ? new Decimal(tree.text) : undefined;
      if (number?.isFinite()) return new JsonNumber(number.toString());
      return type === 'null' ? null : (booleanOf(tree) ?? tree.text);
    }
  }
}
