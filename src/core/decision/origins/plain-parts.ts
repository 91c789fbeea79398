import { RE2JS } from 're2js';
import type { Part, Shape } from '../../contract/contract.js';
import { chosenLetters, maxCodeLetters, maxRepeatedCodeLetters } from '../../fence/code-pattern.js';
import { anyKey, type Origins, type Plain, type PlainParts } from '../../fence/fence.js';
import { isJsonArray, isJsonObject, type Json, type JsonObject } from '../../values/json.js';
import { own } from '../../values/value.js';

/** What needs no fence in the values of one shape. */
interface Layout {
  readonly plain: Plain;
  /** A value from an earlier contract may hold free text where the shape now has none. */
  readonly describes: (json: Json) => boolean;
}

const freeText: Layout = { plain: false, describes: () => true };
const numberOrTime = /^[\d.:+-]+(T[\d.:]+Z)?$/;
const layouts = new WeakMap<Shape, Layout>();

/** The parts of these untrusted fields, as they are shown, that cannot hold an instruction. `undefined` if there are none. */
export function plainPartsIn(
  shown: JsonObject,
  parts: ReadonlyMap<string, Part> | undefined,
  untrusted: Origins | undefined,
): PlainParts | undefined {
  let found: Record<string, Plain> | undefined;
  for (const name of Object.keys(untrusted ?? {})) {
    const shape = parts?.get(name)?.shape;
    if (!shape) continue;
    let layout = layouts.get(shape);
    if (!layout) layouts.set(shape, (layout = layoutOf(shape, maxCodeLetters)));
    if (layout.plain && layout.describes(own(shown, name) ?? null)) (found ??= {})[name] = layout.plain;
  }
  return found;
}

function layoutOf(shape: Shape, maxLetters: number): Layout {
  switch (shape.type) {
    case 'string': {
      const pattern = shape.pattern === undefined ? undefined : RE2JS.compile(shape.pattern);
      if (!pattern || chosenLetters(pattern, shape.maxLength) > maxLetters) return freeText;
      return plainText((text) => text.length <= shape.maxLength && pattern.test(text));
    }
    case 'enum':
      return plainText((text) => shape.values.includes(text));
    case 'reference':
      return plainText((text) => !/\s/.test(text));
    case 'integer':
    case 'decimal':
    case 'currency':
    case 'date':
    case 'datetime':
      return plainText((text) => numberOrTime.test(text));
    case 'list': {
      const { plain, describes } = layoutOf(shape.items, maxRepeatedCodeLetters);
      return { plain, describes: (json) => isJsonArray(json) && json.every(describes) };
    }
    case 'map': {
      const { plain, describes } = layoutOf(shape.items, maxRepeatedCodeLetters);
      return {
        plain: plain && { [anyKey]: plain },
        describes: (json) => isJsonObject(json) && Object.values(json).every(describes),
      };
    }
    case 'object': {
      const members = new Map(
        [...shape.fields].map(([name, part]) => [name, layoutOf(part.shape, maxLetters)]),
      );
      return {
        plain: Object.fromEntries([...members].map(([name, { plain }]) => [name, plain])),
        describes: (json) =>
          isJsonObject(json) &&
          Object.entries(json).every(([name, member]) => members.get(name)?.describes(member)),
      };
    }
    default:
      return freeText;
  }
}

function plainText(fits: (text: string) => boolean): Layout {
  return {
    plain: true,
    describes: (json) => (typeof json === 'string' ? fits(json) : !isJsonArray(json) && !isJsonObject(json)),
  };
}
