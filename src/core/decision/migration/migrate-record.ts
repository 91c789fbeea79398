/** Brings stored records to the next contract. Like `decide()`, it fetches nothing, and says what it lacks. */
import { operandsOfBind } from '../../contract/bind-operands.js';
import type { Field, Shape } from '../../contract/contract.js';
import { convert, type Conversion } from '../../contract/evolution/renaming.js';
import type { Context, Expression } from '../../expression/expression.js';
import { membersRead, nodesIn } from '../../expression/walk.js';
import { isList, isValues, own, type Value, type Values } from '../../values/value.js';
import { originAmong, originOf } from '../origins/origin-flow.js';
import { holdsText, originsKey, storedOrigins } from '../origins/origins.js';
import { sameValue } from '../stages/candidate.js';
import { recordedCreator } from '../stages/derive.js';
import { inspectValue } from '../../contract/field-value.js';
import { recordKey } from '../state/state.js';
import { isRecordId } from '../state/term.js';
import type { EntityMigration, Migration } from './migration.js';

/** How far a `bind` may lead through records whose own bound fields are being computed. */
const maxChainedRecords = 32;

/** What a record holds in the clear, and what it holds sealed. */
export interface SplitData {
  readonly clear: Values;
  readonly sealed: Values;
}

export interface EarlierRecord extends SplitData {
  readonly id: string;
  /** In the stored form of a datetime. Only needed if a `bind` reads `now`. */
  readonly createdAt?: string;
}

export interface MigratedRecord extends SplitData {
  /** The dotted paths of what it loses. */
  readonly lost: readonly string[];
  /** Why it cannot be migrated. It names no value. */
  readonly obstacle: string | undefined;
}

/** A record's data under later names. The notes of where its texts came from follow their fields. */
export function convertData(conversion: Conversion, data: Values): Values {
  const { [originsKey]: origins, ...fields } = convert(conversion, data);
  const kept = isValues(origins) ? convert({ names: conversion.names }, origins) : {};
  return Object.keys(kept).length > 0 ? { ...fields, [originsKey]: kept } : fields;
}

/** One pass over some records. If it ends with anything `missing`, its results mean nothing. */
export class RecordMigrator {
  /** By `recordKey`, under earlier names. */
  readonly missing = new Set<string>();
  readonly #done = new Map<string, MigratedRecord>();
  readonly #chain = new Set<string>();

  constructor(
    private readonly migration: Migration,
    private readonly loaded: ReadonlyMap<string, EarlierRecord | null>,
  ) {}

  migrate(plan: EntityMigration, record: EarlierRecord): MigratedRecord {
    const key = recordKey(plan.from, record.id);
    let migrated = this.#done.get(key);
    if (!migrated) {
      this.#chain.add(key);
      migrated = this.#migrate(plan, record, plan.entity.boundFields);
      this.#chain.delete(key);
      this.#done.set(key, migrated);
    }
    return migrated;
  }

  #migrate(plan: EntityMigration, record: EarlierRecord, bound: readonly Field[]): MigratedRecord {
    const { old, entity, conversion, filled, rebound, removals } = plan;
    const earlier = { ...record.clear, ...record.sealed };
    const lost = removals.filter(
      ({ path }) => old && holds({ type: 'object', fields: old.fields }, earlier, path),
    );
    let obstacle = lost.find(({ doubt }) => doubt)?.doubt;
    const clear: Record<string, Value> = { ...convertData(conversion, record.clear) };
    const sealed: Record<string, Value> = { ...convertData(conversion, record.sealed) };
    const changed = new Set<string>();
    const get = (name: string): Value | undefined => own(sealed, name) ?? own(clear, name);
    const set = ({ name, sensitive }: Field, value: Value | undefined): void => {
      if (value === undefined || sameValue(value, get(name))) return;
      Reflect.deleteProperty(sensitive ? clear : sealed, name);
      (sensitive ? sealed : clear)[name] = value;
      changed.add(name);
    };

    for (const field of filled) set(field, get(field.name) ?? field.defaultValue);
    const creator = recordedCreator(
      bound.filter(({ name }) => !rebound.has(name)),
      get,
    );
    for (const field of bound) {
      const { name, bind, shape } = field;
      const isDue = rebound.has(name) || operandsOfBind(entity, name).some((each) => changed.has(each));
      if (!bind || !isDue) continue;
      const isRepeatable = canRepeat(bind, creator);
      const tellsOfItsTime = bind.variables.has('now') || bind.variables.has('old');
      const standing = get(name) ?? field.defaultValue;
      if (field.immutableAfterSet && get(name) !== undefined) continue;
      if (!isRepeatable || (tellsOfItsTime && standing !== undefined)) {
        set(field, standing);
        if (standing === undefined && !field.optional)
          obstacle ??= `${name} depends on who wrote the record, which is not stored; give it a \`default\``;
        continue;
      }

      const given: Readonly<Record<string, Value | undefined>> = { actor: creator, now: record.createdAt };
      const { context, isSound } = this.#context(bind, (each) => own(given, each) ?? get(each));
      const computed = bind.evaluate(context);
      const { value = field.defaultValue, misfits = [] } =
        computed !== undefined && isSound() ? inspectValue(shape, computed) : {};
      if (misfits[0]) obstacle ??= `${name}${misfits[0].path}, as computed, ${misfits[0].advice}`;
      else if (value === undefined)
        obstacle ??= `${name} cannot be computed from ${bind.source.trim()}; give it a \`default\``;
      set(field, value);
      if (!changed.has(name) || !holdsText(shape, value)) continue;
      const origin = originOf(bind.node, {
        contract: this.migration.next,
        context,
        origin: (operand) => originAmong(entity.fields, { ...clear, ...sealed }, operand),
      });
      if (origin) clear[originsKey] = { ...storedOrigins(clear), [name]: origin };
    }
    return { clear, sealed, lost: lost.map(({ path }) => path.join('.')), obstacle };
  }

  /** Other records read as they will be. `isSound` is false once one that could not be read has passed for absent. */
  #context(bind: Expression, variable: Context['variable']): { context: Context; isSound: () => boolean } {
    let isSound = true;
    const record = (entity: string, id: string): Values | undefined => {
      const plan = this.migration.byTarget.get(entity);
      if (!plan || !isRecordId(id)) return undefined;
      const key = recordKey(plan.from, id);
      const stored = plan.entity.table ? undefined : this.loaded.get(key);
      if (stored === undefined && !plan.entity.table) this.missing.add(key);
      const migrated = stored && this.#referred(bind, plan, stored);
      isSound &&= migrated !== undefined;
      return migrated ? { ...migrated.clear, ...migrated.sealed } : undefined;
    };
    return { context: { variable, record }, isSound: () => isSound };
  }

  #referred(bind: Expression, plan: EntityMigration, record: EarlierRecord): MigratedRecord | undefined {
    const computed = this.migration.computedFields(plan.to);
    const needsBindings = nodesIn(bind.node).some(
      (node) =>
        node.kind === 'select' && computed.has(node.member) && plan.entity.fields.get(node.member)?.bind,
    );
    if (!needsBindings) return this.#migrate(plan, record, []);
    const isEndless =
      this.#chain.has(recordKey(plan.from, record.id)) || this.#chain.size >= maxChainedRecords;
    return isEndless ? undefined : this.migrate(plan, record);
  }
}

/** Whether the record holds all that the `bind` needs of its writer: no conversation, read scope or other claim. */
function canRepeat({ node, variables }: Expression, creator: Values): boolean {
  return (
    !variables.has('conversation') &&
    !nodesIn(node).some((each) => each.kind === 'lookup' && each.scoped) &&
    [...membersRead(node, 'actor')].every((member) => Object.hasOwn(creator, member))
  );
}

function holds(shape: Shape, value: Value | undefined, path: readonly string[]): boolean {
  const [name, ...rest] = path;
  if (name === undefined || value === undefined) return value !== undefined;
  if ('items' in shape) {
    const items = isList(value) ? value : isValues(value) ? Object.values(value) : [];
    return items.some((item) => holds(shape.items, item, path));
  }
  const part = shape.type === 'object' ? shape.fields.get(name) : undefined;
  return part !== undefined && isValues(value) && holds(part.shape, own(value, name), rest);
}
