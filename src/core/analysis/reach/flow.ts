import { Decimal } from '../../values/decimal.js';
import type { Node } from '../../expression/node.js';
import { isNumeric, type Type } from '../../expression/type.js';
import { childrenOf } from '../../expression/walk.js';
import { approvedVariable } from '../../contract/contract.js';
import { outcomesUnaided } from './gates.js';
import {
  eitherWay,
  inSense,
  isOrdered,
  negated,
  repeated,
  selecting,
  union,
  type Sense,
  type Source,
} from './sources.js';
import type { Flow, Frame } from './flow-types.js';
import { referrerFlow } from './referrer-flow.js';

type NodeOf<Kind> = Extract<Node, { kind: Kind }>;

const constant: Flow = { sources: [] };
/** Functions whose second argument only picks places in their first. */
const takesPlaces = new Set(['positions', 'replaceAt']);
const keepsOrder = new Set(['round', 'floor', 'ceil', 'int', 'decimal', 'date', 'timestamp']);

/** Follows an expression back to inputs and stored data. Where it cannot tell, everything named counts. */
export function flowOf(node: Node, frame: Frame): Flow {
  const ofReferrers = referrerFlow(node, frame, { flowOf, withVariable });
  const { sources, stored = false, set, isReferrer } = ofReferrers ?? partsOf(node, frame);
  return {
    sources: union(isRecords(node.type) ? selecting(sources, 'picked') : sources),
    stored,
    ...((ofReferrers ?? node.kind === 'variable') && { set, isReferrer }),
  };
}

export function withVariable(frame: Frame, name: string, flow: Flow): Frame {
  return {
    flowOf: (variable, member) =>
      variable !== name ? frame.flowOf(variable, member) : member === undefined ? flow : undefined,
    unapproved: frame.unapproved === true && name !== approvedVariable,
  };
}

function partsOf(node: Node, frame: Frame): Flow {
  switch (node.kind) {
    case 'variable':
      return frame.flowOf(node.name) ?? constant;
    case 'select':
      return selected(node, frame);
    case 'index': {
      const target = flowOf(node.target, frame);
      return {
        ...target,
        sources: [...eitherWay(target.sources), ...placeIn(target, flowOf(node.key, frame))],
      };
    }
    case 'lookup':
      return found(node, 'id', frame);
    case 'has':
      return tested(node.operand, frame);
    case 'comprehension':
      return looped(node, frame);
    case 'call':
      return called(node, frame);
    default:
      return { sources: eitherWay(childrenOf(node).flatMap((child) => flowOf(child, frame).sources)) };
  }
}

function selected({ target, member, type }: NodeOf<'select'>, frame: Frame): Flow {
  const bundled = target.kind === 'variable' ? frame.flowOf(target.name, member) : undefined;
  if (bundled) return bundled;
  const flow = flowOf(target, frame);
  if (target.type.kind !== 'record') return flow;
  const { entity } = target.type;
  if (member === 'id') return { sources: [...flow.sources, { kind: 'record', entity, use: 'id' }] };
  const path = selecting(flow.sources, 'chosen').map((source): Source =>
    source.kind === 'field' ? { ...source, use: 'path' } : source,
  );
  const sense = isOrdered(type) || isPlainList(type) ? 'rises' : undefined;
  const isFromList = flow.sources.some(
    (each) => each.kind === 'record' && each.entity === entity && each.through,
  );
  const field: Source = {
    kind: 'field',
    entity,
    field: member,
    use: 'value',
    sense,
    ofReferrer: flow.isReferrer ?? (isFromList || undefined),
  };
  return { sources: [...path, field], stored: true };
}

function tested(operand: Node, frame: Frame): Flow {
  if (operand.kind === 'variable' && operand.name === 'old') return constant;
  if (operand.kind === 'lookup') return found(operand, 'present', frame);
  const presence = operand.kind === 'variable' ? frame.flowOf(operand.name)?.presence : undefined;
  if (presence) return { sources: presence };
  const sources = eitherWay(flowOf(operand, frame).sources);
  if (operand.type.kind === 'record') return { sources: selecting(sources, 'chosen') };
  const name = operand.kind === 'select' ? operand.member : operand.kind === 'variable' && operand.name;
  const isTested = (source: Source): boolean =>
    source.kind === 'input' ? source.name === name : source.kind === 'field' && source.field === name;
  const [only, ...others] = sources.filter(isTested);
  return {
    sources: sources.map((source) =>
      source === only && others.length === 0 ? { ...source, sense: 'presence' } : source,
    ),
  };
}

function found({ entity, key, scoped }: NodeOf<'lookup'>, use: 'id' | 'present', frame: Frame): Flow {
  const keyed = selecting(eitherWay(flowOf(key, frame).sources), use === 'id' ? 'picked' : 'chosen');
  const scope: Source[] = scoped ? [{ kind: 'search', entity }] : [];
  return { sources: [...keyed, { kind: 'record', entity, use }, ...scope] };
}

function looped({ macro, target, variable, body }: NodeOf<'comprehension'>, frame: Frame): Flow {
  const list = flowOf(target, frame);
  const keepsSense = macro === 'all' || macro === 'exists';
  // One more item in a stored list can only make `exists` true, and `all` false.
  const isList = (source: Source): boolean =>
    keepsSense &&
    target.kind === 'select' &&
    isPlainList(target.type) &&
    !isRecords(target.type) &&
    source.kind === 'field' &&
    source.use === 'value' &&
    source.sense === 'rises';
  const items = { ...list, sources: eitherWay(list.sources.filter((source) => !isList(source))) };
  const each = flowOf(body, withVariable(frame, variable, items));
  if (macro === 'filter') return { ...list, sources: [...items.sources, ...placeIn(list, each)] };
  const sources = [
    ...repeated(keepsSense ? each.sources : eitherWay(each.sources), items.sources),
    ...inSense(macro === 'all' ? 'falls' : 'rises', list.sources.filter(isList)),
  ];
  return { sources, stored: list.stored === true || each.stored === true };
}

function called({ name, args, type }: NodeOf<'call'>, frame: Frame): Flow {
  const [test, then, otherwise] = args;
  if (name === '?:' && frame.unapproved && test && then && otherwise) {
    const { holds, fails } = outcomesUnaided(test, true);
    if (holds !== fails) {
      const taken = flowOf(holds ? then : otherwise, frame);
      return { ...taken, sources: [...taken.sources, ...idsIn([then, otherwise], type)] };
    }
  }
  const flows = args.map((arg) => flowOf(arg, frame));
  const [first = constant] = flows;
  const all = flows.flatMap(({ sources }) => sources);
  if (name === '!') return { sources: negated(all) };
  if (name === '&&' || name === '||') return { sources: all };
  const sources = flows.flatMap((flow, index) => {
    const sense = senseOf(name, args, index);
    if (sense) return inSense(sense, flow.sources);
    if (name === '?:' && index > 0) return flow.sources;
    return index === 1 && takesPlaces.has(name) ? placeIn(first, flow) : eitherWay(flow.sources);
  });
  return { sources: [...sources, ...idsIn(args, type)], stored: flows.some(({ stored }) => stored) };
}

/** How the result of a function follows one argument. */
function senseOf(name: string, args: readonly Node[], index: number): Sense | undefined {
  const last = args.at(-1);
  // `allowed ? amount : 0` is a condition on the amount.
  if (name === '?:')
    return index === 0 && last?.kind === 'literal' && isNumeric(last.type) && last.value === '0'
      ? 'rises'
      : undefined;
  if (name === 'in' || name === 'size')
    return index === args.length - 1 && last?.kind === 'select' && isPlainList(last.type)
      ? 'rises'
      : undefined;
  if (!args.every(({ type }) => isOrdered(type))) return undefined;
  if (keepsOrder.has(name)) return index === 0 ? 'rises' : undefined;
  if (['+', 'min', 'max'].includes(name)) return 'rises';
  if (name === '-') return index === args.length - 1 ? 'falls' : 'rises';
  if (name === '<' || name === '<=') return index === 0 ? 'falls' : 'rises';
  if (name === '>' || name === '>=') return index === 0 ? 'rises' : 'falls';
  const factor = name === '*' || (name === '/' && index === 0) ? args[1 - index] : undefined;
  return factor?.kind === 'literal' && new Decimal(factor.value as string).gte(0) ? 'rises' : undefined;
}

function placeIn(collection: Flow, place: Flow): Source[] {
  return eitherWay(collection.stored ? selecting(place.sources, 'chosen') : place.sources);
}

/** A record that meets text, as in `key(order, x)` or `payee == name`, stands for its id. */
function idsIn(args: readonly Node[], result: Type): Source[] {
  const types = args.map(({ type }) => itemOf(type));
  if (![...types, itemOf(result)].some(({ kind }) => kind === 'string')) return [];
  return types.flatMap((type) =>
    type.kind === 'record' ? [{ kind: 'record', entity: type.entity, use: 'id' } as const] : [],
  );
}

function itemOf(type: Type): Type {
  return 'element' in type ? itemOf(type.element) : type;
}

function isPlainList(type: Type): boolean {
  return type.kind === 'list' && !['list', 'map', 'object'].includes(type.element.kind);
}

/** A map is left out, since its keys are free. */
function isRecords(type: Type): boolean {
  return type.kind === 'record' || (type.kind === 'list' && isRecords(type.element));
}
