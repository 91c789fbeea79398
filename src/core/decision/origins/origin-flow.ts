import type { Contract, Part } from '../../contract/contract.js';
import { evaluatorOf } from '../../expression/evaluator.js';
import type { Context, Evaluator } from '../../expression/expression.js';
import type { Node } from '../../expression/node.js';
import type { Type } from '../../expression/type.js';
import { isList, isValues, type Value, type Values } from '../../values/value.js';
import { childrenOf } from '../../expression/walk.js';
import type { Origin } from '../../fence/fence.js';
import { originIn } from './origins.js';

/** What an expression was evaluated on, and where the text in it came from. */
export interface Sources {
  readonly contract: Contract;
  readonly context: Context;
  /** Of a variable, or of one member of it. */
  readonly origin: (name: string, member?: string) => Origin | undefined;
}

const evaluators = new WeakMap<Node, Evaluator>();

/**
 * The origin of the untrusted text in an expression's value. Text that only chooses between values
 * does not count. It follows the branches that evaluation took, so it reads no further record.
 */
export function originOf(node: Node, sources: Sources): Origin | undefined {
  if (!mayHoldText(node.type)) return undefined;
  switch (node.kind) {
    case 'variable':
      return sources.origin(node.name);
    case 'select':
      return originOfMember(node.target, node.member, sources);
    case 'index':
      return originOf(node.target, sources);
    case 'comprehension': {
      const ofItems = originOf(node.target, sources);
      if (node.macro !== 'map') return ofItems;
      const target = valueOf(node.target, sources);
      const items = isList(target) ? target : isValues(target) ? Object.keys(target) : [];
      return combined(
        items.map((item) => originOf(node.body, withItem(sources, node.variable, item, ofItems))),
      );
    }
    default:
      return combined(evaluatedChildren(node, sources).map((child) => originOf(child, sources)));
  }
}

/** Of one member of a record or a fact, or of any. */
export function originAmong(
  parts: ReadonlyMap<string, Part> | undefined,
  data: Values | undefined,
  member: string | undefined,
): Origin | undefined {
  const read = member === undefined ? [...(parts?.values() ?? [])] : [parts?.get(member)];
  return combined(read.map((part) => part && data && originIn(data, part)));
}

function originOfMember(target: Node, member: string, sources: Sources): Origin | undefined {
  if (target.type.kind !== 'record')
    return target.kind === 'variable' ? sources.origin(target.name, member) : originOf(target, sources);
  const { entity } = target.type;
  const id = member === 'id' ? undefined : valueOf(target, sources);
  const data = typeof id === 'string' ? sources.context.record(entity, id) : undefined;
  return originAmong(sources.contract.entities.get(entity)?.fields, data, member);
}

function evaluatedChildren(node: Node, sources: Sources): readonly Node[] {
  const children = childrenOf(node);
  const [condition] = children;
  if (node.kind !== 'call' || node.name !== '?:' || !condition) return children;
  return valueOf(condition, sources) === true ? children.slice(1, 2) : children.slice(2);
}

function withItem(sources: Sources, variable: string, item: Value, origin: Origin | undefined): Sources {
  const { context } = sources;
  return {
    contract: sources.contract,
    context: { ...context, variable: (name) => (name === variable ? item : context.variable(name)) },
    origin: (name, member) => (name === variable ? origin : sources.origin(name, member)),
  };
}

function valueOf(node: Node, { context }: Sources): Value | undefined {
  let evaluate = evaluators.get(node);
  if (!evaluate) evaluators.set(node, (evaluate = evaluatorOf(node)));
  return evaluate(context);
}

function mayHoldText(type: Type): boolean {
  if (type.kind === 'list') return mayHoldText(type.element);
  if (type.kind === 'object') return [...type.members.values()].some((member) => mayHoldText(member.type));
  return type.kind === 'map' || (type.kind === 'string' && !type.values);
}

function combined(origins: readonly (Origin | undefined)[]): Origin | undefined {
  return origins.includes('outside') ? 'outside' : origins.find(Boolean);
}
