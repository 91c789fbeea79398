import RandExp from 'randexp';
import type { Action, CollectionShape, NumberShape, Opaque, Shape } from '../contract/contract.js';
import { readValue } from '../contract/field-value.js';
import { referencesIn } from '../contract/references.js';
import { isNumberShape } from '../contract/sections/shape.js';
import type { Proposal, StoredRecord } from '../decision/decision.js';
import { mayRead } from '../decision/state/scope.js';
import { Decimal, numberIn } from '../values/decimal.js';
import { instantAt } from '../values/instant.js';
import { isJsonArray, isJsonObject, JsonNumber, type Json, type JsonObject } from '../values/json.js';
import { isList, isValues, own, type Value } from '../values/value.js';
import { dayMs } from '../values/zone.js';
import { cluesIn, cluesOfId, cluesOfRecord, type Clue, type ClueKind, type Constants } from './clues.js';
import type { Random } from './random.js';
import type { Agent } from './scene.js';
import { farNumber, fitted, openFields, unitOf } from './slots.js';
import type { World } from './world.js';

/** What the inputs of one scene are drawn from, besides its records. */
export interface Sources {
  readonly random: Random;
  readonly constants: Constants;
  readonly groups: readonly (readonly Clue[])[];
}

const recentSteps = 3;
const maxTries = 6;
const maxItems = 60;
const smallNumbers = ['0', '1', '1', '2', '3', '5', '10', '100', '-1'] as const;
const lastTimeMs = Date.UTC(9999, 0, 1);

/** Draws the values of one proposal. It favours the records that this proposal, or the last few, are about. */
export class Inputs {
  readonly #random: Random;
  readonly #records: readonly StoredRecord[];
  readonly #now: string;
  /** Groups of clues, the latest last. */
  readonly #focus: (readonly Clue[])[] = [];
  readonly #recent: StoredRecord[];
  /** Lists of one proposal often have to be equally long. */
  readonly #length: number;

  constructor(
    private readonly world: World,
    private readonly agent: Agent,
    private readonly sources: Sources,
  ) {
    this.#random = sources.random;
    this.#records = world.store.records();
    this.#now = instantAt(world.store.nowMs);
    this.#length = this.#random.pick([1, 1, 1, 2, 2, 3]);
    const recent = world.steps.slice(-recentSteps);
    const written = recent.flatMap(({ decision }) => (decision?.held ?? decision)?.writes ?? []);
    this.#recent = written.flatMap(({ entity, id }) => world.store.record(entity, id) ?? []);
    const lately = this.#random.pick(written);
    if (lately) this.#attend(lately);
    const step = this.#random.pick(recent);
    if (step?.kind === 'propose') this.#focus.push(cluesOfJson('', step.proposal.input));
  }

  proposal(action: Action): Proposal {
    const isChange = action.kind === 'record' && action.operation !== 'create';
    const id = isChange ? this.#reference(action.entity.name) : undefined;
    const grants = this.agent.actor.roles.flatMap(({ grants }) => grants.get(action.name) ?? []);
    const granted = this.#random.pick(grants)?.fields;
    const fields = openFields(action).filter(({ name }) => granted?.has(name) ?? true);
    const sure = this.#random.pick(fields);
    const share = this.#random.pick([0.1, 0.5, 0.9]);
    const given = fields.filter((field) => {
      const mayLack = isChange || field.optional || field.defaultValue !== undefined;
      return !mayLack || (isChange && field === sure) || this.#random.chance(share);
    });
    const cleared = isChange && sure?.optional && this.#random.chance(0.2) ? sure : undefined;
    // References come first, since the other values are drawn from the records that they name.
    const values = new Map(
      given
        .toSorted((a, b) => Number(b.shape.type === 'reference') - Number(a.shape.type === 'reference'))
        .map((field) => [field, this.value(field.name, field.shape)]),
    );
    const input = Object.fromEntries(
      given.flatMap((field) =>
        field === cleared ? [] : [[field.key ?? field.name, values.get(field) ?? null]],
      ),
    );
    return { action: action.name, id, input, unset: cleared ? [cleared.name] : [], dryRun: false };
  }

  /** Further values are also drawn from these. */
  consider(clues: readonly Clue[]): void {
    if (clues.length > 0) this.#focus.push(clues);
  }

  value(name: string, shape: Shape): Json {
    const random = this.#random;
    switch (shape.type) {
      case 'boolean':
        return random.chance(0.5);
      case 'enum':
        return random.pick(shape.values) ?? '';
      case 'reference':
        return this.#reference(shape.entity);
      case 'string':
        return this.#text(name, shape);
      case 'date':
      case 'datetime':
        return timeText(shape.type, this.#timeMs(name));
      case 'list':
      case 'map':
        return this.#collection(name, shape);
      case 'object':
        return shape.opaque ? this.#opaque(name, shape.opaque) : this.#object(name, shape);
      default:
        return fitted(shape, this.number(name, shape));
    }
  }

  number(name: string, shape: NumberShape): Decimal {
    const random = this.#random;
    const known = (): Decimal =>
      new Decimal(numberIn(this.#clue('number', name)) ?? random.pick(smallNumbers));
    const unit = unitOf(shape);
    return random.pick<() => Decimal>([
      known,
      known,
      known,
      known,
      () => known().plus(unit),
      () => known().minus(unit),
      () => known().minus(known()).abs(),
      () => known().plus(known()),
      () => known().divToInt(unit.times(2)).times(unit),
      () => (random.chance(0.5) ? known().neg() : new Decimal(shape.min ?? unit)),
      () => new Decimal(shape.max ?? (random.chance(0.3) ? farNumber : known())),
      () => new Decimal(random.pick(smallNumbers)),
    ])();
  }

  #reference(entity: string): string {
    const isOf = (record: StoredRecord): boolean => record.entity === entity;
    const all = this.#records.filter(isOf);
    const named = this.#random.chance(0.2) && this.#clue('text', entity);
    let record =
      all.find(({ id }) => id === named) ??
      (this.#random.chance(0.6) ? this.#random.pick(this.#recent.filter(isOf)) : undefined);
    for (let tries = 0; tries < maxTries && !(record && this.#mayRead(record)); tries++)
      record = this.#random.pick(all);
    if (record) this.#attend(record);
    return record?.id ?? 'none';
  }

  #attend(record: StoredRecord): void {
    const fields = this.world.scene.contract.entities.get(record.entity)?.fields.values() ?? [];
    const references = [...fields].flatMap(({ name, shape }) => referencesIn(shape, own(record.data, name)));
    const reference = this.#random.pick(references);
    const referred = reference && this.world.store.record(reference.entity, reference.id);
    if (referred) this.#focus.push(this.#cluesOf(referred));
    this.#focus.push(this.#cluesOf(record));
  }

  #mayRead(record: StoredRecord): boolean {
    return mayRead(this.agent.actor, record, this.#now);
  }

  /** An id can be guessed, so that is all that a record out of scope gives. */
  #cluesOf(record: StoredRecord): Clue[] {
    const entity = this.world.scene.contract.entities.get(record.entity);
    return entity && this.#mayRead(record)
      ? cluesOfRecord(entity, record)
      : cluesOfId(record.entity, record.id);
  }

  #clue(kind: ClueKind, name: string, fits: (value: Value) => boolean = () => true): Value | undefined {
    const random = this.#random;
    const wantsName = random.chance(0.6);
    for (let tries = 0; tries < maxTries * 2; tries++) {
      const group = this.#group();
      const isPicky = wantsName && tries < maxTries;
      const clue = random.pick(
        group.filter((each) => each.kind === kind && (!isPicky || isAlike(name, each.name))),
      );
      if (!clue || !fits(clue.value)) continue;
      if (kind === 'text' && !this.#focus.includes(group)) this.#focus.push(group);
      return clue.value;
    }
    return undefined;
  }

  #group(): readonly Clue[] {
    const random = this.#random;
    const choice = random.below(10);
    const record = choice < 7 ? random.pick(this.#records) : undefined;
    const focus = choice < 2 ? this.#focus.at(-1) : choice < 5 ? random.pick(this.#focus) : undefined;
    if (focus) return focus;
    if (record) return this.#cluesOf(record);
    return (
      (random.chance(0.5) ? random.pick(this.sources.groups) : undefined) ?? this.sources.constants.clues
    );
  }

  #text(name: string, shape: Extract<Shape, { type: 'string' }>): string {
    const random = this.#random;
    const fits = (text: Value): boolean => typeof text === 'string' && readValue(shape, text) !== undefined;
    const known = random.chance(0.8) && this.#clue('text', name, fits);
    if (typeof known === 'string') {
      // A rule that compares text exactly may be passed by another spelling of the same thing.
      const respelt = random.pick([known.toUpperCase(), known.toLowerCase(), `${known} `]);
      return random.chance(0.06) && fits(respelt) ? respelt : known;
    }
    let text = '';
    for (let tries = 0; tries < maxTries; tries++) {
      const ruled = random.chance(0.5) ? random.pick(this.sources.constants.patterns) : undefined;
      const pattern = ruled ?? shape.pattern;
      const plain = `${random.pick(['a', 'b', 'c'])}${random.below(10)}`.padEnd(shape.minLength, 'x');
      text = (pattern && textMatching(pattern, shape.minLength, random)) ?? plain.slice(0, shape.maxLength);
      if (fits(text)) break;
    }
    return text;
  }

  #timeMs(name: string): number {
    const random = this.#random;
    const known = random.chance(0.5) && this.#clue('time', name);
    const fromMs = (typeof known === 'string' && Date.parse(known)) || this.world.store.nowMs;
    const ruled = random.pick(this.sources.constants.lengthsMs) ?? 0;
    return (
      fromMs + random.pick([1, 1, -1]) * random.pick([0, 0, 1000, dayMs, 30 * dayMs, ruled, ruled + dayMs])
    );
  }

  #collection(name: string, shape: CollectionShape): Json {
    const random = this.#random;
    const known =
      random.chance(0.15) && this.#clue('whole', name, (value) => readValue(shape, value) !== undefined);
    if (known) return typed(shape, known);
    const wanted = random.chance(0.8)
      ? this.#length
      : random.pick([0, 2, 4, Math.min(shape.maxLength, maxItems)]);
    const length = Math.max(shape.minLength, Math.min(wanted, shape.maxLength));
    const repeats = random.chance(length > 4 ? 0.8 : 0.25);
    const items: Json[] = [];
    while (items.length < length)
      items.push((repeats ? items[0] : undefined) ?? this.value(name, shape.items));
    if (shape.type === 'list') return items;
    const keys = new Set<string>();
    return Object.fromEntries(
      items.map((item, at) => {
        const clue = this.#clue('text', name);
        const key = typeof clue === 'string' && !keys.has(clue) ? clue : `key_${at}`;
        keys.add(key);
        return [key, item];
      }),
    );
  }

  /** Its members often have to agree with one stored object, such as a line of an order. */
  #object(name: string, { fields }: Extract<Shape, { type: 'object' }>): JsonObject {
    const random = this.#random;
    const shares = (value: Value): boolean =>
      isValues(value) && Object.keys(value).some((key) => fields.has(key));
    const model = random.chance(0.6) ? this.#clue('whole', name, shares) : undefined;
    return Object.fromEntries(
      [...fields.values()].flatMap((part) => {
        const copied = isValues(model) && random.chance(0.85) ? own(model, part.name) : undefined;
        if (copied !== undefined && readValue(part.shape, copied) !== undefined)
          return [[part.name, typed(part.shape, copied)]];
        return part.optional && random.chance(0.5) ? [] : [[part.name, this.value(part.name, part.shape)]];
      }),
    );
  }

  /** No rule reads into it, so any value of the right kind will do. */
  #opaque(name: string, { kinds }: Opaque): Json {
    const known = this.#clue('text', name);
    const text = typeof known === 'string' ? known : 'text';
    const byKind = {
      object: {},
      array: [],
      string: text,
      number: new JsonNumber('1'),
      boolean: true,
      null: null,
    };
    return byKind[this.#random.pick(kinds.filter((kind) => kind !== 'null')) ?? 'null'];
  }
}

/** A stored value as a caller would send it. */
export function typed(shape: Shape, value: Value): Json {
  if (typeof value !== 'object') return isNumberShape(shape) ? new JsonNumber(String(value)) : value;
  const shapeAt = (key: string): Shape =>
    'items' in shape
      ? shape.items
      : ((shape.type === 'object' ? shape.fields.get(key)?.shape : undefined) ?? shape);
  if (isList(value)) return value.map((item) => typed(shapeAt(''), item));
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, typed(shapeAt(key), member)]));
}

export function timeText(type: 'date' | 'datetime', ms: number): string {
  const text = new Date(Math.min(Math.max(ms, 0), lastTimeMs)).toISOString();
  return type === 'date' ? text.slice(0, 'YYYY-MM-DD'.length) : text.replace('.000', '');
}

export function cluesOfJson(name: string, json: Json): Clue[] {
  if (json instanceof JsonNumber) return cluesIn(name, { type: 'decimal' }, numberIn(json));
  if (typeof json === 'string') return cluesIn(name, undefined, json);
  if (isJsonObject(json)) return Object.entries(json).flatMap(([key, member]) => cluesOfJson(key, member));
  return isJsonArray(json) ? json.flatMap((item) => cluesOfJson(name, item)) : [];
}

/** As `item_ids` and `item_id` are, or `invoice` and `invoice id`. */
function isAlike(a: string, b: string): boolean {
  return a !== '' && b.split(' ').some((word) => word !== '' && (a.includes(word) || word.includes(a)));
}

/** `undefined` if the pattern uses RE2 syntax that JavaScript lacks. */
export function textMatching(pattern: string, length: number, random: Random): string | undefined {
  try {
    const generator = new RandExp(pattern.replace(/^\(\?[ims]+\)/, ''));
    generator.max = Math.min(length, maxItems) + 4;
    generator.randInt = (least, most) => least + random.below(most - least + 1);
    return generator.gen();
  } catch {
    return undefined;
  }
}
