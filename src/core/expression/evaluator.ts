import assert from 'node:assert';
import { builtinOf } from './builtins/catalog.js';
import { strict } from './builtins/builtin.js';
import { conformsTo } from './conformance.js';
import type { Context, Evaluator } from './expression.js';
import { macros } from './macros.js';
import type { Node } from './node.js';
import { compareText } from './compare.js';
import { idType } from './type.js';
import { isList, isValues, own, type Value } from '../values/value.js';
import { referrersRead } from './referrers.js';

/** Holds the present item of each enclosing comprehension. */
type Locals = ReadonlyMap<string, { item?: Value }>;

/** A path's last step found nothing, as opposed to failing on the way. */
const absent = Symbol('absent');
type Access = (context: Context) => Value | typeof absent | undefined;

/** Compiles any checked subtree to closures. Its free variables are read from the context. */
export function evaluatorOf(node: Node): Evaluator {
  return compile(node, new Map());
}

function compile(node: Node, locals: Locals): Evaluator {
  const compileChild = (child: Node): Evaluator => compile(child, locals);
  switch (node.kind) {
    case 'literal':
      return () => node.value;
    case 'variable':
    case 'select':
    case 'lookup':
    case 'index': {
      const access = accessOf(node, locals);
      const conforms = conformsTo(node.type);
      return (context) => {
        const value = access(context);
        return value !== absent && conforms(value) ? value : undefined;
      };
    }
    case 'has': {
      const { operand } = node;
      const access =
        operand.kind === 'lookup' ? lookupOf(operand, locals, 'test') : accessOf(operand, locals);
      // `has(old)` reads no field, so one that does not fit must not fail it.
      const isOld = operand.kind === 'variable' && operand.name === 'old';
      const conforms = isOld ? isValues : conformsTo(operand.type);
      return (context) => {
        const value = access(context);
        if (value === absent) return node.required ? undefined : false;
        return conforms(value) || undefined;
      };
    }
    case 'call': {
      const builtin = builtinOf(node.name, node.args);
      assert(builtin, `Unchecked call of ${node.name}`);
      return builtin.implementation(node.args, compileChild);
    }
    case 'list': {
      const constants = node.items.flatMap((item) => (item.kind === 'literal' ? [item.value] : []));
      if (constants.length === node.items.length) return () => constants;
      return strict((...items: Value[]) => items)(node.items, compileChild);
    }
    case 'object': {
      const keys = [...node.entries.keys()];
      const build = (...values: Value[]): Value =>
        Object.fromEntries(values.map((value, at) => [keys[at] ?? '', value]));
      return strict(build)([...node.entries.values()], compileChild);
    }
    case 'comprehension':
      return comprehensionOf(node, locals);
  }
}

/** Follows a path without checking the whole of each container on the way. */
function accessOf(node: Node, locals: Locals): Access {
  switch (node.kind) {
    case 'variable': {
      const { name } = node;
      const local = locals.get(name);
      return local ? () => local.item : (context) => context.variable(name) ?? absent;
    }
    case 'select':
      return referrersOf(node, locals) ?? selectionOf(node.target, node.member, locals);
    case 'lookup':
      return lookupOf(node, locals, 'read');
    case 'index': {
      const target = accessOf(node.target, locals);
      const key = compile(node.key, locals);
      const indexesList = node.target.type.kind === 'list';
      return (context) => {
        const container = target(context);
        const at = key(context);
        if (container === absent || typeof at !== 'string') return undefined;
        if (!indexesList) return memberOf(container, at);
        return isList(container) ? (container[Number(at)] ?? absent) : undefined;
      };
    }
    default:
      return compile(node, locals);
  }
}

/** A record that the actor may not read is absent, as one that does not exist. Only a test for it can tell, by `HiddenRecords`. */
function lookupOf(
  { entity, key, scoped }: Extract<Node, { kind: 'lookup' }>,
  locals: Locals,
  purpose: 'test' | 'read',
): Access {
  const idOf = compile(key, locals);
  const isId = conformsTo(idType);
  return (context) => {
    const id = idOf(context);
    // Were a pin to make a record absent, it could lift a rule that asks for one to be.
    if (typeof id !== 'string' || (scoped && context.isPinnedOut?.(entity, id))) return undefined;
    if (!isId(id) || !context.record(entity, id)) return absent;
    if (!scoped || context.mayRead?.(entity, id)) return id;
    return purpose === 'test' && context.hiddenRecords?.findsHidden() ? id : absent;
  };
}

function referrersOf(node: Node, locals: Locals): Access | undefined {
  const read = referrersRead(node);
  if (!read) return undefined;
  const target = accessOf(read.target, locals);
  return (context) => {
    const id = target(context);
    return typeof id === 'string' ? context.referrers?.(read, id) : undefined;
  };
}

function selectionOf(targetNode: Node, member: string, locals: Locals): Access {
  const target = accessOf(targetNode, locals);
  const { type } = targetNode;
  if (type.kind !== 'record') return (context) => memberOf(target(context), member);
  return (context) => {
    const id = target(context);
    if (typeof id !== 'string') return undefined;
    return member === 'id' ? id : memberOf(context.record(type.entity, id), member);
  };
}

function memberOf(container: ReturnType<Access>, name: string): ReturnType<Access> {
  return container !== absent && isValues(container) ? (own(container, name) ?? absent) : undefined;
}

function comprehensionOf(node: Extract<Node, { kind: 'comprehension' }>, locals: Locals): Evaluator {
  const target = compile(node.target, locals);
  const local: { item?: Value } = {};
  const body = compile(node.body, new Map(locals).set(node.variable, local));
  const run = macros[node.macro];
  return (context) => {
    const container = target(context);
    // Keys are sorted, so that a result never depends on the order in which a map was written.
    const items = isValues(container) ? Object.keys(container).sort(compareText) : container;
    if (!isList(items)) return undefined;
    const unloaded = context.unloadedCount?.();
    let visited = 0;
    const visit = (item: Value): Value | undefined => {
      visited += 1;
      local.item = item;
      return body(context);
    };
    const result = run(items, visit);
    // Stopping at a record that is not loaded would take one round of loading for each item.
    if (context.unloadedCount?.() !== unloaded) items.slice(visited).forEach(visit);
    return result;
  };
}
