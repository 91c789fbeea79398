/** Reads the keys by which a contract follows another: `renamed_from`, `removed` and `default`. */
import { JsonNumber, type Json } from '../../values/json.js';
import { isList, isValues, own, type Value } from '../../values/value.js';
import { inspectValue } from '../field-value.js';
import type { Shape } from '../contract.js';
import type { Report } from '../report.js';
import { quoted } from '../wording.js';
import { readDecimal, readOneOrMore } from '../yaml/read.js';
import { booleanOf, typeOfTree, type Scalar, type Tree } from '../yaml/tree.js';

/** Reads the `renamed_from` of things that are declared side by side, of which no two can have had one name. */
export class FormerNames {
  readonly #claimed = new Map<string, Scalar>();

  constructor(private readonly report: Report) {}

  read(name: string, tree: Tree | undefined): { renamedFrom?: readonly string[] } {
    const sources = tree && readOneOrMore(tree, this.report);
    for (const source of sources ?? []) {
      const { text, at } = source;
      const first = this.#claimed.get(text)?.at;
      if (text === name) {
        const message = `${quoted(name)} cannot be renamed from itself.`;
        this.report.add(at, { code: 'invalid_value', message, hint: 'Give the name that it had before.' });
      } else if (first) {
        const message = `Two things are renamed from ${quoted(text)}.`;
        const hint = 'Keep one. To copy a field, give the other a `bind`.';
        this.report.add(at, { code: 'duplicate', message, hint, first });
      }
      this.#claimed.set(text, source);
    }
    return sources ? { renamedFrom: sources.map(({ text }) => text) } : {};
  }
}

export function readRemoved(tree: Tree | undefined, report: Report): { removed?: readonly string[] } {
  const names = tree && readOneOrMore(tree, report);
  return names ? { removed: names.map(({ text }) => text).sort() } : {};
}

/** The value in its stored form. */
export function readDefault(tree: Tree | undefined, shape: Shape, report: Report): { defaultValue?: Value } {
  if (!tree || tree.kind === 'faulty') return {};
  const { value, misfits } = inspectValue(shape, jsonOf(tree, shape, report));
  const [misfit] = misfits;
  if (!misfit) return { defaultValue: value };
  report.add(tree.at, {
    code: 'invalid_default',
    message: `The default${misfit.path} ${misfit.advice}.`,
    hint: 'A default is a plain value of the type. To compute one, use `bind`.',
  });
  return {};
}

/** Where text is wanted, `007` and `true` are text. */
function jsonOf(tree: Tree, shape: Shape | undefined, report: Report): Json {
  const items = shape && 'items' in shape ? shape.items : undefined;
  if (tree.kind === 'sequence') return tree.items.map((item) => jsonOf(item, items, report));
  if (tree.kind === 'mapping') {
    const inner = (name: string): Shape | undefined =>
      shape?.type === 'object' ? shape.fields.get(name)?.shape : items;
    return Object.fromEntries(
      [...tree.entries].map(([name, { value }]) => [name, jsonOf(value, inner(name), report)]),
    );
  }
  if (tree.kind === 'faulty' || typeOfTree(tree) === 'null') return null;
  if (shape?.type === 'boolean') return booleanOf(tree) ?? tree.text;
  const isNumber = shape && ['integer', 'decimal', 'currency'].includes(shape.type);
  return isNumber && typeOfTree(tree) === 'number'
    ? new JsonNumber(readDecimal(tree, report) ?? '0')
    : tree.text;
}

/** An expression that gives this stored value. */
export function literalOf(shape: Shape, value: Value): string {
  if (isList(value) && 'items' in shape)
    return `[${value.map((item) => literalOf(shape.items, item)).join()}]`;
  if (isValues(value)) {
    const members = Object.keys(value).flatMap((name) => {
      const inner = 'items' in shape ? shape.items : 'fields' in shape && shape.fields.get(name)?.shape;
      const member = own(value, name);
      return inner && member !== undefined ? `${JSON.stringify(name)}:${literalOf(inner, member)}` : [];
    });
    return `{${members.join()}}`;
  }
  const text = JSON.stringify(value);
  if (shape.type === 'datetime') return `timestamp(${text})`;
  if (shape.type === 'date') return `date(${text})`;
  return ['integer', 'decimal', 'currency'].includes(shape.type) ? text.slice(1, -1) : text;
}
