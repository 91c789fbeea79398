import RandExp from 'randexp';
import { RE2JS } from 're2js';
import type { NumberShape, Part, Shape } from '../../../../core/contract/contract.js';
import { Decimal } from '../../../../core/values/decimal.js';
import { JsonNumber, type Json, type JsonObject } from '../../../../core/values/json.js';

export const sampleUser = 'alice';
export const sampleNow = '2026-01-01T00:00:00Z';
const sampleDays = ['2026-01-01', '2026-01-02', '2025-12-31'];
const opaqueSamples = {
  object: {},
  array: [],
  string: 'text',
  number: new JsonNumber('1'),
  boolean: true,
  null: null,
};
const maxEnumOptions = 12;

/** Which option is taken at each place, such as `quote.cap`. The first, unless it says otherwise. */
export type Picks = ReadonlyMap<string, number>;

/** What is proposed is small beside what is stored, so that it fits under caps and balances. */
type Side = 'proposed' | 'stored';
const numbers: Record<Side, string[]> = {
  proposed: ['25', '1', '5000', '0'],
  stored: ['5000', '50', '25', '1', '0'],
};

/** Makes values that fit their shapes, and notes the other options that each place had. */
export class SampleValues {
  readonly optionCounts = new Map<string, number>();
  /** Places whose first option is the user's name, which makes most comparisons hold, and whose second reads better. */
  readonly namedPlaces = new Set<string>();
  /** Places that say whether an optional field is stored. Their second option leaves it out. */
  readonly optionalPlaces = new Set<string>();

  constructor(private readonly picks: Picks) {}

  pick<Option>(place: string, options: readonly Option[]): Option {
    this.optionCounts.set(place, options.length);
    return (options[this.picks.get(place) ?? 0] ?? options[0]) as Option;
  }

  idOf(entity: string): string {
    return this.#name(`id of ${entity}`, `${entity}_1`);
  }

  parts(place: string, parts: Iterable<Part>, side: Side): JsonObject {
    return Object.fromEntries(
      [...parts]
        .filter(({ name, optional }) => !optional || this.#has(`has ${place}.${name}`, side))
        .map(({ name, shape }) => [name, this.value(`${place}.${name}`, shape, side)]),
    );
  }

  value(place: string, shape: Shape, side: Side): Json {
    switch (shape.type) {
      case 'string':
        return this.#text(place, shape);
      case 'enum':
        return this.pick(place, shape.values.slice(0, maxEnumOptions));
      case 'boolean':
        return this.pick(place, [true, false]);
      case 'date':
        return this.pick(place, sampleDays);
      case 'datetime':
        return `${this.pick(place, sampleDays)}T00:00:00Z`;
      case 'reference':
        return this.pick(place, [this.idOf(shape.entity), `${shape.entity}_2`]);
      case 'object':
        if (shape.opaque) return opaqueSamples[shape.opaque.kinds[0] ?? 'object'];
        return this.parts(place, shape.fields.values(), side);
      case 'list':
        return Array.from({ length: Math.max(shape.minLength, 1) }, () =>
          this.value(place, shape.items, side),
        );
      case 'map':
        return Object.fromEntries(
          Array.from(
            { length: Math.max(shape.minLength, this.pick(`size of ${place}`, [2, 1])) },
            (_, at) => [
              at === 0 ? this.#name(`key of ${place}`, 'key_1') : `key_${at + 1}`,
              this.value(place, shape.items, side),
            ],
          ),
        );
      default:
        return within(shape, this.pick(place, numbers[side]));
    }
  }

  #has(place: string, side: Side): boolean {
    if (side === 'stored') this.optionalPlaces.add(place);
    return this.pick(place, [true, false]);
  }

  #name(place: string, better: string): string {
    this.namedPlaces.add(place);
    return this.pick(place, [sampleUser, better, 'key_2']);
  }

  #text(place: string, { minLength, maxLength, pattern }: Extract<Shape, { type: 'string' }>): string {
    const text = this.#name(place, `${place.slice(place.lastIndexOf('.') + 1)}_1`);
    const sized = text.padEnd(minLength, 'x').slice(0, maxLength);
    return pattern === undefined ? sized : matching(pattern, sized);
  }
}

function within({ min, max }: NumberShape, number: string): JsonNumber {
  return new JsonNumber(Decimal.min(Decimal.max(number, min ?? number), max ?? Infinity).toFixed());
}

/** `text` if it fits the pattern, or if the pattern uses RE2 syntax that JavaScript lacks. */
function matching(pattern: string, text: string): string {
  try {
    if (RE2JS.matches(pattern, text)) return text;
    const generator = new RandExp(pattern);
    generator.max = text.length;
    generator.randInt = (_, most) => most;
    return generator.gen();
  } catch {
    return text;
  }
}
