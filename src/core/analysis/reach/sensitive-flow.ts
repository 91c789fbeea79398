import { isFlagCall } from '../../expression/builtins/flags.js';
import { isOriginCall } from '../../expression/builtins/origin.js';
import type { Node } from '../../expression/node.js';
import { childrenOf } from '../../expression/walk.js';
import type { Contract, Output } from '../../contract/contract.js';

/**
 * Where a value holds something sensitive: all of it, named by the field that it comes from, or some
 * members of an object. A list or a map is tainted as its items are.
 */
export type Taint = string | ReadonlyMap<string, Taint> | undefined;

export type Variables = (name: string) => Taint;

/** One sensitive field that the value depends on, as `entity.field`. */
export function sourceOf(taint: Taint): string | undefined {
  return typeof taint === 'object' ? sourceOf([...taint.values()].find(Boolean)) : taint;
}

/** The taint of a whole record, of an action's whole input, or of an operation's answer. */
export function taintOfFields({
  name,
  fields,
}: {
  readonly name: string;
  readonly fields: ReadonlyMap<string, Pick<Output, 'name' | 'sensitive'>>;
}): ReadonlyMap<string, Taint> | undefined {
  return ofMembers(
    [...fields.values()].map((field) => [field.name, field.sensitive && `${name}.${field.name}`]),
  );
}

function ofMembers(members: readonly [string, Taint][]): ReadonlyMap<string, Taint> | undefined {
  const tainted = members.filter(([, taint]) => taint !== undefined);
  return tainted.length > 0 ? new Map(tainted) : undefined;
}

export function withVariable(variables: Variables, name: string, taint: Taint): Variables {
  return (wanted) => (wanted === name ? taint : variables(wanted));
}

/** Follows sensitive values through an expression, and tells `onMisuse` of each that reaches a key or `origin`. */
export function taintOf(
  root: Node,
  outer: Variables,
  { entities }: Contract,
  onMisuse?: (source: string, use: string) => void,
): Taint {
  const mixed = (nodes: readonly Node[], variables: Variables): string | undefined =>
    nodes.map((node) => sourceOf(visit(node, variables))).find(Boolean);

  const visit = (node: Node, variables: Variables): Taint => {
    switch (node.kind) {
      case 'variable':
        return variables(node.name);
      case 'select': {
        const { type } = node.target;
        const target = visit(node.target, variables);
        if (typeof target === 'string' || type.kind === 'map') return target;
        if (type.kind !== 'record') return target?.get(node.member);
        const field = entities.get(type.entity)?.fields.get(node.member);
        return field?.sensitive && `${type.entity}.${field.name}`;
      }
      case 'index': {
        const target = visit(node.target, variables);
        return (
          mixed([node.key], variables) ?? (node.target.type.kind === 'object' ? sourceOf(target) : target)
        );
      }
      case 'lookup': {
        const source = mixed([node.key], variables);
        if (source) onMisuse?.(source, "be part of a lookup's key");
        return source;
      }
      case 'has': {
        // Whether a sensitive field is set is no secret. What it has inside is.
        const { operand } = node;
        if (operand.kind === 'variable') return undefined;
        if (operand.kind !== 'select') return mixed([operand], variables);
        return wholly(visit(operand.target, variables));
      }
      case 'object':
        // The entries of a table are reached by any key, so they are not told apart.
        if (node.type.kind === 'map') return mixed(childrenOf(node), variables);
        return ofMembers([...node.entries].map(([name, entry]) => [name, visit(entry, variables)]));
      case 'comprehension': {
        const target = visit(node.target, variables);
        const body = visit(node.body, withVariable(variables, node.variable, target));
        if (node.macro === 'map') return wholly(target) ?? body;
        return sourceOf(body) ?? (node.macro === 'filter' ? target : wholly(target));
      }
      default: {
        const source = mixed(childrenOf(node), variables);
        if (source && (isOriginCall(node) || isFlagCall(node)))
          onMisuse?.(source, 'be looked for in a conversation');
        return source;
      }
    }
  };
  return visit(root, outer);
}

/** The source, if even the value's length or its keys depend on it. */
export function wholly(taint: Taint): string | undefined {
  return typeof taint === 'string' ? taint : undefined;
}
