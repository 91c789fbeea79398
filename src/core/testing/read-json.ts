import type { Shape } from '../contract/contract.js';
import { booleanOf, typeOfTree, type Scalar, type Tree } from '../contract/yaml/tree.js';
import { JsonNumber, type Json } from '../values/json.js';
import type { IdOf } from './test-case.js';

const textTypes: readonly Shape['type'][] = ['string', 'enum', 'reference'];

/** The JSON that a caller would send. The shape decides only whether `007` or `true` is text. */
export function jsonOf(tree: Tree, shape: Shape | undefined, idOf: IdOf): Json {
  const items = shape && 'items' in shape ? shape.items : undefined;
  const parts = shape?.type === 'object' ? shape.fields : undefined;
  switch (tree.kind) {
    case 'faulty':
      return null;
    case 'sequence':
      return tree.items.map((item) => jsonOf(item, items, idOf));
    case 'mapping':
      return Object.fromEntries(
        [...tree.entries].map(([name, { value }]) => [
          name,
          jsonOf(value, items ?? parts?.get(name)?.shape, idOf),
        ]),
      );
    case 'scalar': {
      const type = typeOfTree(tree);
      if (type === 'null') return null;
      if (type === 'text' || (shape && textTypes.includes(shape.type))) return textOf(tree, idOf);
      return booleanOf(tree) ?? new JsonNumber(tree.text);
    }
  }
}

export function textOf({ text, style, at }: Scalar, idOf: IdOf): string {
  return style === 'plain' && /^\$[a-z_]\w*$/i.test(text) ? idOf(text.slice(1), at) : text;
}
