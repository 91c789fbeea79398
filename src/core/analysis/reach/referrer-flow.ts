/**
 * Follows a list of referrers through `filter` and `map` to what a rule makes of it, and keeps the direction:
 * one more line can only raise `size(order.lines)`, and only make `order.lines.all(…)` false.
 */
import type { Node } from '../../expression/node.js';
import { referrersRead } from '../../expression/referrers.js';
import { isNumeric } from '../../expression/type.js';
import type { Flow, Frame, ReferrerSet } from './flow-types.js';
import type { RecordRead } from './reads.js';
import { eitherWay, negated, selecting, type Source } from './sources.js';

/** `flowOf` and `withVariable`, which call this file in turn. */
interface Follower {
  readonly flowOf: (node: Node, frame: Frame) => Flow;
  readonly withVariable: (frame: Frame, name: string, flow: Flow) => Frame;
}

/** `undefined` unless the node lists referrers, or asks one of the known questions of such a list. */
export function referrerFlow(node: Node, frame: Frame, follower: Follower): Flow | undefined {
  const follow = (part: Node): Flow => follower.flowOf(part, frame);
  const read = referrersRead(node);
  if (read) {
    const path = selecting(eitherWay(follow(read.target).sources), 'chosen').map((source): Source =>
      source.kind === 'field' ? { ...source, use: 'path' } : source,
    );
    return listOf({
      grows: [
        ...path,
        // No such field is stored. It says that the rule depends on which record was picked.
        { kind: 'field', entity: read.owner, field: read.name, use: 'value' },
        { kind: 'record', entity: read.entity, use: 'present', through: read.field },
      ],
      item: { sources: [], stored: true, isReferrer: true },
    });
  }

  const setOf = (part: Node | undefined): ReferrerSet | undefined =>
    part && isSet(part, frame) ? follow(part).set : undefined;
  if (node.kind === 'call') return asked(node, setOf, follow);
  const set = node.kind === 'comprehension' ? setOf(node.target) : undefined;
  if (node.kind !== 'comprehension' || !set) return undefined;

  const body = follower.flowOf(node.body, follower.withVariable(frame, node.variable, set.item));
  switch (node.macro) {
    case 'filter':
      return listOf({ ...set, grows: [...set.grows, ...selecting(body.sources, 'chosen')] });
    case 'map':
      return listOf({ grows: set.grows, item: body, amounts: amountsIn(node.body) });
    case 'exists':
      return stored([...set.grows, ...body.sources]);
    case 'all':
      return stored([...negated(set.grows), ...body.sources]);
    default:
      return stored(eitherWay([...set.grows, ...set.item.sources, ...body.sources]));
  }
}

function asked(
  { name, args }: Extract<Node, { kind: 'call' }>,
  setOf: (node: Node | undefined) => ReferrerSet | undefined,
  follow: (node: Node) => Flow,
): Flow | undefined {
  const [first, second] = args;
  if (name === '==' || name === '!=') {
    const counted = args.some(isZero) ? args.find((arg) => arg.kind === 'call') : undefined;
    const set = counted?.name === 'size' ? setOf(counted.args[0]) : undefined;
    return set && stored(name === '==' ? negated(set.grows) : set.grows);
  }

  if (name === 'in') {
    const set = setOf(second);
    return (
      first && set && stored([...set.grows, ...eitherWay([...follow(first).sources, ...set.item.sources])])
    );
  }

  const set = name === 'size' || name === 'sum' ? setOf(first) : undefined;
  if (!set || name === 'size') return set && stored(set.grows);
  const { grows, item, amounts } = set;
  const signed = (source: Source): Source =>
    source.kind === 'record' && source.through !== undefined ? { ...source, amounts } : source;
  // What a filter lets in may be negative too, and only the records' source can carry that doubt.
  const isFiltered = (source: Source): boolean => source.kind !== 'record' || source.through === undefined;
  const directed = grows.flatMap((source) =>
    !amounts || isFiltered(source) ? eitherWay([source]) : [signed(source)],
  );
  const summed = item.sources.map((source): Source =>
    amounts && source.kind === 'field' && source.ofReferrer ? { ...source, ofReferrer: 'summed' } : source,
  );
  return stored([...directed, ...summed]);
}

function isSet(node: Node, frame: Frame): boolean {
  if (node.kind === 'variable') return frame.flowOf(node.name)?.set !== undefined;
  if (node.kind !== 'comprehension') return referrersRead(node) !== undefined;
  return (node.macro === 'filter' || node.macro === 'map') && isSet(node.target, frame);
}

/** To whatever else uses the list, any change of it may work either way. */
function listOf(set: ReferrerSet): Flow {
  return { ...stored(eitherWay([...set.grows, ...set.item.sources])), set };
}

function stored(sources: readonly Source[]): Flow {
  return { sources, stored: true };
}

function isZero(node: Node): boolean {
  return node.kind === 'literal' && isNumeric(node.type) && node.value === '0';
}

function amountsIn(node: Node): RecordRead[] | undefined {
  if (!isNumeric(node.type)) return undefined;
  if (node.kind === 'literal') return (node.value as string).startsWith('-') ? undefined : [];
  if (node.kind === 'select' && node.target.type.kind === 'record')
    return [{ entity: node.target.type.entity, field: node.member }];
  if (node.kind !== 'call') return undefined;
  if (node.name === 'size') return [];
  const operands = node.name === '?:' ? node.args.slice(1) : ['+', '*'].includes(node.name) && node.args;
  const parts = operands ? operands.map(amountsIn) : [undefined];
  return parts.every((part) => part !== undefined) ? parts.flat() : undefined;
}
