/** Reads what was written or agreed before a rename under today's names, and puts today's questions in earlier ones. */
import type { Contract } from '../../contract/contract.js';
import {
  changeTo,
  convert,
  earlierName,
  inverse,
  laterName,
  memberConversion,
  pastRenamings,
  type Conversion,
  type Renaming,
} from '../../contract/evolution/renaming.js';
import type { Held } from '../approval/held.js';
import type { Proposal } from '../proposal.js';
import type { Scope } from '../state/scope.js';

/** A stretch of the log in which an entity and its fields kept their names. */
export interface Epoch {
  /** Its first position. It ends where the one before it in the list begins. */
  readonly from: number;
  readonly entity: string;
  /** What brings a record of that time up to today, in order. */
  readonly conversions: readonly Conversion[];
}

/** Newest first. With `actions`, `entity` is the name of an action. */
export function epochsOf(
  contract: Pick<Contract, 'ledger'>,
  entity: string,
  among: keyof Renaming = 'entities',
): Epoch[] {
  const epochs: Epoch[] = [];
  let current = { entity, conversions: [] as Conversion[] };
  for (const { [among]: changes, position } of pastRenamings(contract).toReversed()) {
    const change = changeTo(changes, current.entity);
    if (change && !changes.includes(change)) continue;
    epochs.push({ ...current, from: position });
    if (!change) return epochs;
    current = { entity: change.from, conversions: [change.conversion, ...current.conversions] };
  }
  return [...epochs, { ...current, from: 0 }];
}

/** What a field was called in that epoch, if it existed. One that was removed and added again is taken for the same. */
export function fieldIn({ conversions }: Epoch, field: string): string | undefined {
  return conversions.reduceRight<string | undefined>(
    (name, conversion) =>
      name && (earlierName(conversion, name) ?? (conversion.names?.[name] === null ? name : undefined)),
    field,
  );
}

/** True of a record of that epoch exactly where `scope` is true of it under today's names. */
export function scopeIn({ conversions }: Epoch, scope: Scope): Scope {
  return conversions.reduceRight(scopeBefore, scope);
}

function scopeBefore(scope: Scope, conversion: Conversion): Scope {
  if (typeof scope === 'boolean') return scope;
  if ('parts' in scope) return { ...scope, parts: scope.parts.map((part) => scopeBefore(part, conversion)) };
  const name = scope.kind === 'present' ? scope.field : scope.column.field;
  const field = earlierName(conversion, name);
  if (field === undefined) return scope.kind === 'present' && scope.negated;
  if (scope.kind === 'present') return { ...scope, field };
  const column = { ...scope.column, field };
  if (scope.kind === 'order') return { ...scope, column };
  const inner = memberConversion(conversion, name);
  const candidates = [...scope.values, ...Object.keys(inner.values ?? {})];
  return {
    ...scope,
    column,
    values: new Set(candidates.filter((each) => scope.values.has(convert(inner, each)))),
  };
}

/** Whether something that it names has been renamed or removed since. The same words may then mean something else. */
export function isRenamedSince(contract: Contract, { at, proposal, writes }: Held): boolean {
  const names = [proposal.action, ...writes.map(({ entity }) => entity)];
  return pastRenamings(contract).some(
    ({ at_ms: atMs, entities, actions }) =>
      atMs >= Date.parse(at) &&
      [...entities, ...actions].some(({ from, to }) => names.includes(from) || names.includes(to)),
  );
}

/** The proposal as it was spelt before each rename, newest first. */
export function formerSpellings(contract: Contract, proposal: Proposal): Proposal[] {
  const spellings: Proposal[] = [];
  let current: Proposal | undefined = proposal;
  for (const renaming of pastRenamings(contract).toReversed()) {
    const earlier: Proposal | undefined = current && spelledBefore(renaming, current);
    if (earlier && earlier !== current) spellings.push(earlier);
    current = earlier;
  }
  return spellings;
}

function spelledBefore({ entities, actions }: Renaming, proposal: Proposal): Proposal | undefined {
  const [subject = '', ...operation] = proposal.action.split('.');
  const changes = operation.length > 0 ? entities : actions;
  const change = changeTo(changes, subject);
  if (!change || !changes.includes(change)) return change && proposal;
  const back = inverse(change.conversion);
  return {
    ...proposal,
    action: [change.from, ...operation].join('.'),
    input: convert(back, proposal.input),
    unset: proposal.unset.flatMap((name) => laterName(back, name) ?? []),
  };
}
