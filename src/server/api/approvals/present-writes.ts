import type { Contract } from '../../../core/contract/contract.js';
import { currenciesOf } from '../../../core/contract/currencies.js';
import type { Actor } from '../../../core/decision/actor.js';
import type { Write } from '../../../core/decision/decision.js';
import type { Held } from '../../../core/decision/approval/held.js';
import { originsIn, withoutOrigins } from '../../../core/decision/origins/origins.js';
import { changedFields, changeOf } from '../../../core/decision/approval/outcome.js';
import { presentFields } from '../../../core/decision/present.js';
import { mayRead } from '../../../core/decision/state/scope.js';
import { recordKey } from '../../../core/decision/state/state.js';
import { own, type Values, type Value } from '../../../core/values/value.js';
import type { JsonObject } from '../../../core/values/json.js';
import { readableSources } from '../../../core/decision/approval/lineage.js';
import { canonicalJson } from '../../../core/values/canonical.js';
import type { ShownWrite } from './approvals.schemas.js';

/**
 * Of a record that an approver may read, they see what changes and its other ordinary fields. Of any other they
 * see only the new values and the changes that come from nothing that they may not read.
 */
export function presentWrites(
  contract: Contract,
  { writes, lineage }: Held,
  { approver, now, isVisible }: { approver: Actor; now: string; isVisible: IsVisible },
): Omit<ShownWrite, 'supplied'>[] {
  const storedIsReadable = new Map<string, boolean>();
  return writes.map((write, place) => {
    const { operation, entity, id, data, before, running } = write;
    const isReadable = (values: Values): boolean => mayRead(approver, { ...write, data: values }, now);
    // A proposal's own earlier write must not bring a stored record into view.
    const key = recordKey(entity, id);
    if (!storedIsReadable.has(key)) storedIsReadable.set(key, !before || isReadable(before));
    const isOpen = storedIsReadable.get(key) === true && isReadable(before ?? data);
    const staysOpen = isOpen && isReadable(data);

    const fields = contract.entities.get(entity)?.fields;
    const sources = lineage?.writes[place];
    const changed = changedFields(write);
    // Showing only what differs would tell what a closed record holds.
    const assigned = isOpen || !sources ? changed : Object.keys(sources.fields);
    const isContext = (name: string): boolean => isOpen && !fields?.get(name)?.sensitive;
    const showsBefore = (name: string): boolean => isContext(name) || (isOpen && changed.includes(name));
    const showsAfter = (name: string): boolean =>
      assigned.includes(name)
        ? staysOpen || isVisible(sources && own(sources.fields, name), own(data, name))
        : isContext(name);
    const present = (values: Values, isShown: (name: string) => boolean): JsonObject =>
      presentFields(
        fields,
        Object.fromEntries(Object.entries(values).filter(([name]) => isShown(name))),
        'human',
      );
    const originsOf = (values: Values, isShown: (name: string) => boolean): ShownWrite['untrusted'] =>
      originsIn(
        values,
        [...(fields?.values() ?? [])].filter(({ name }) => isShown(name)),
      );

    const changes = changesOf(write, sources ? Object.keys(sources.changes) : running);
    const showsChange = (name: string): boolean =>
      staysOpen || isVisible(sources && own(sources.changes, name), own(changes, name));
    const change = present(changes, showsChange);
    const isDelete = operation === 'delete';
    return {
      operation,
      entity,
      // The id of a new record may be made of stored values. A stored record is named, whoever may read it.
      id: before || staysOpen || !sources || isVisible(sources.id, id) ? id : null,
      before: before ? present(before, showsBefore) : null,
      after: isDelete ? null : present(data, showsAfter),
      untrusted: isDelete
        ? undefined
        : originsOf(data, (name) => showsAfter(name) || Object.hasOwn(change, name)),
      untrusted_before: before && originsOf(before, showsBefore),
      currencies: currenciesOf(fields?.values()),
      sensitive: ifAny(
        Object.keys(before ?? {}).filter((name) => fields?.get(name)?.sensitive && showsBefore(name)),
      ),
      change: Object.keys(change).length > 0 ? change : undefined,
      running: ifAny(running.filter((name) => Object.hasOwn(changes, name))),
      cleared: ifAny(isOpen || !before ? [] : assigned.filter((name) => own(data, name) === undefined)),
      withheld: ifAny(assigned.filter((name) => own(data, name) !== undefined && !showsAfter(name))),
      partial: (!isOpen && before) || !Object.keys(withoutOrigins(data)).every(showsAfter) ? true : undefined,
    };
  });
}

function changesOf(write: Write, names: readonly string[]): Values {
  return Object.fromEntries(
    names.flatMap((name) => {
      const change = changeOf(write, name);
      return change === undefined ? [] : [[name, change]];
    }),
  );
}

export function ifAny(names: readonly string[]): readonly string[] | undefined {
  return names.length > 0 ? names : undefined;
}

/** Whether a value comes only from records that the approver may read. `source` is its place in the lineage. */
export type IsVisible = (source: number | undefined, value: Value | undefined) => boolean;

export function visibilityFor(contract: Contract, held: Held, approver: Actor, now: string): IsVisible {
  if (held.lineage) {
    const readable = readableSources(contract, held.lineage, approver, now);
    return (source) => source !== undefined && readable[source] === true;
  }
  // Format 1 does not say where values came from, so only those that the proposer gave are safe to show.
  const data = held.input ?? held.writes[0]?.data ?? {};
  const unsigned = (value: Value | undefined): string => canonicalJson(value ?? null).replace(/^"-/, '"');
  const given = Object.keys(held.proposal.input).filter((name) => held.proposal.input[name] !== null);
  const texts = new Set(given.map((name) => unsigned(own(data, name))));
  return (_, value) => texts.has(unsigned(value));
}
