/** Puts a ledger under the next contract's names, so that what is renamed is recognised for certain, also in a swap. */
import type { Contract } from '../contract.js';
import { changeFrom, laterName, movesOf, type Renaming, type SubjectChange } from '../evolution/renaming.js';
import { renamedTokens, withLaterNames } from '../evolution/tokens.js';
import type { AnchorEntry, KeyPart, Ledger, LimitEntry, Meter } from './ledger.js';

/** No contract can declare such a name, so what is displaced is never taken for what displaced it. */
const displaced = (name: string): string => `${name} (former)`;

export function renameLedger(ledger: Ledger, renaming: Renaming): Ledger {
  const changes = [...renaming.entities, ...renaming.actions];
  if (changes.length === 0) return ledger;
  const tokens = renamedTokens(renaming);
  const subject = (name: string): string => changeFrom(changes, name)?.to ?? displaced(name);
  const member = (owner: string, name: string): string => {
    const { conversion = {} } = changeFrom(changes, owner) ?? {};
    const isTaken = Object.values(conversion.names ?? {}).includes(name);
    return laterName(conversion, name) ?? (isTaken ? displaced(name) : name);
  };
  const dotted = (name: string): string => {
    const [owner = '', field] = name.split('.');
    return field === undefined ? name : `${subject(owner)}.${member(owner, field)}`;
  };

  const anchorOf = (anchor: AnchorEntry): AnchorEntry => ({
    ...anchor,
    owner: subject(anchor.owner),
    field: member(anchor.owner, anchor.field),
    drawers: anchor.drawers.map(dotted),
    former_drawers: anchor.former_drawers.map(dotted),
    counted: anchor.counted.map((span) => ({
      ...span,
      entity: subject(span.entity),
      field: member(span.entity, span.field),
      action: span.action && subject(span.action),
    })),
  });

  const meterOf = (meter: Meter): Meter => {
    const isCount = meter.measure === 'count';
    const later = {
      subject: subject(meter.subject),
      member: isCount ? meter.member : member(meter.subject, meter.member),
    };
    const isMoved = later.subject !== meter.subject || later.member !== meter.member;
    const storedAs = meter.stored_as ?? { subject: meter.subject, member: meter.member };
    return { ...meter, ...later, ...(isMoved && { stored_as: storedAs }), feeds: meter.feeds.map(dotted) };
  };

  const limitOf = (limit: LimitEntry): LimitEntry => {
    const owner = ledger.meters.find(({ id }) => id === limit.meters[0])?.subject ?? '';
    const partOf = ({ text, bound, fields, outline }: KeyPart): KeyPart => {
      const field = (name: string): string => (fields.includes(name) ? member(owner, name) : name);
      const rewrite = (each: string): string =>
        fields.length === 0 ? each : withLaterNames(tokens, each, field);
      return { text: rewrite(text), bound, fields: fields.map(field), outline: rewrite(outline) };
    };
    return { ...limit, key: limit.key.map(partOf) };
  };

  return {
    ...ledger,
    anchors: ledger.anchors.map(anchorOf),
    limits: ledger.limits.map(limitOf),
    meters: ledger.meters.map(meterOf),
  };
}

/** The limits whose windows are kept by an enum of which a value is renamed. A window's key is a hash of its values. */
export function limitsKeyedByRenamedValues(next: Contract, { entities, actions }: Renaming): string[] {
  const enumsOf = (change: SubjectChange): string[] =>
    movesOf(change).flatMap(({ kind, to }) => (kind === 'value' && to ? to.slice(1, -1) : []));
  const names = new Set([...entities, ...actions].flatMap(enumsOf));
  return next.limits
    .filter(({ sources }) =>
      sources.some(({ per }) =>
        per.some(({ canonical }) => canonical.split(/\W+/).some((word) => names.has(word))),
      ),
    )
    .map(({ name }) => name);
}
