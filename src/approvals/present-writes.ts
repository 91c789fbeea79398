import type { Contract } from '../contract/contract.js';
import type { Actor } from '../decision/actor.js';
import type { Write } from '../decision/decision.js';
import { originsIn, withoutOrigins } from '../decision/origins.js';
import { presentRecord } from '../decision/present.js';
import { mayRead } from '../decision/scope.js';
import { recordKey } from '../decision/state.js';
import { own, type Values } from '../expression/value.js';
import type { JsonObject } from '../json/json.js';
import { canonicalJson } from '../log/canonical.js';
import type { ShownWrite } from './approval-request.js';

/**
 * An approver sees every value that changes. Of the rest they see only ordinary fields of records
 * that they may read, or a proposal would be a way to show them any record.
 */
export function presentWrites(
  contract: Contract,
  writes: readonly Write[],
  approver: Actor,
  now: string,
): Omit<ShownWrite, 'supplied'>[] {
  const readable = new Map<string, boolean>();
  return writes.map((write) => {
    const { operation, entity, id, data, before } = write;
    // The record as it is stored counts, and not what the proposal's earlier writes make of it.
    const key = recordKey(entity, id);
    if (!readable.has(key)) readable.set(key, !before || mayRead(approver, { ...write, data: before }, now));

    const fields = contract.entities.get(entity)?.fields;
    const isShown = (name: string): boolean =>
      (readable.get(key) === true && !fields?.get(name)?.sensitive) || isChanged(write, name);
    const shown = (values: Values): JsonObject => {
      const kept = Object.fromEntries(Object.entries(values).filter(([name]) => isShown(name)));
      return presentRecord(contract, { ...write, data: kept }, approver.kind).data;
    };
    const shownFields = [...(fields?.values() ?? [])].filter(({ name }) => isShown(name));
    return {
      operation,
      entity,
      id,
      before: before ? shown(before) : null,
      after: operation === 'delete' ? null : shown(data),
      untrusted: operation === 'delete' ? undefined : originsIn(data, shownFields),
      untrusted_before: before && originsIn(before, shownFields),
      ...(!Object.keys(withoutOrigins(data)).every(isShown) && { partial: true }),
    };
  });
}

/** A delete changes no field: its `data` is the record as it stood. */
function isChanged({ data, before = {} }: Write, name: string): boolean {
  return canonicalJson(own(data, name) ?? null) !== canonicalJson(own(before, name) ?? null);
}
