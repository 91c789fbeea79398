import type { Expression, ExpressionProblem } from '../expression/expression.js';
import type { Node } from '../expression/node.js';
import type { Type } from '../expression/type.js';
import { childrenOf, freeVariables } from '../expression/walk.js';

/** How a field's values are compared. */
export type Domain = 'text' | 'number' | 'boolean' | 'date' | 'datetime';

export type Ordering = '<' | '<=' | '>' | '>=';

/** A field of the record, or its `id`. */
export interface Column {
  readonly field: string;
  readonly domain: Domain;
}

/** A `read` condition with each `!` moved down to the leaves. No operand names `record`. */
export type ReadCondition =
  | { readonly kind: 'all' | 'any'; readonly parts: readonly ReadCondition[] }
  | { readonly kind: 'given'; readonly operand: Node; readonly negated: boolean }
  | { readonly kind: 'present'; readonly field: string; readonly negated: boolean }
  /** The operand is one value, or a list of them. */
  | { readonly kind: 'among'; readonly column: Column; readonly operand: Node; readonly negated: boolean }
  | { readonly kind: 'order'; readonly column: Column; readonly operand: Node; readonly operator: Ordering }
  | { readonly kind: 'unsupported'; readonly problem: ExpressionProblem };

const domains: Partial<Record<Type['kind'], Domain>> = {
  string: 'text',
  record: 'text',
  integer: 'number',
  decimal: 'number',
  boolean: 'boolean',
  date: 'date',
  datetime: 'datetime',
};

const mirrored = { '<': '>', '<=': '>=', '>': '<', '>=': '<=' } as const;
const opposite = { '<': '>=', '<=': '>', '>': '<=', '>=': '<' } as const;

export function readConditionOf(expression: Expression): ReadCondition {
  return conditionOf(expression.node, false);
}

/** Every part of a `read` condition that the database could not apply by itself. */
export function readConditionProblems(expression: Expression): ExpressionProblem[] {
  return leavesOf(readConditionOf(expression)).flatMap((leaf) =>
    leaf.kind === 'unsupported' ? [leaf.problem] : [],
  );
}

/** The fields that the condition matches by equality or `in`, sorted. An index can find these. */
export function matchedFields(expression: Expression): string[] {
  const fields = leavesOf(readConditionOf(expression)).flatMap((leaf) =>
    leaf.kind === 'among' && !leaf.negated && leaf.column.field !== 'id' ? [leaf.column.field] : [],
  );
  return [...new Set(fields)].sort();
}

/** `undefined` for a type whose values the database does not compare. */
export function domainOf(type: Type): Domain | undefined {
  return domains[type.kind];
}

function leavesOf(condition: ReadCondition): ReadCondition[] {
  return 'parts' in condition ? condition.parts.flatMap(leavesOf) : [condition];
}

function conditionOf(node: Node, negated: boolean): ReadCondition {
  if (!namesRecord(node)) return { kind: 'given', operand: node, negated };

  const flag = columnOf(node);
  if (flag?.domain === 'boolean') {
    const operand: Node = { kind: 'literal', value: !negated, type: node.type, span: node.span };
    return { kind: 'among', column: flag, operand, negated: false };
  }
  if (node.kind === 'has') {
    const column = columnOf(node.operand);
    return column ? { kind: 'present', field: column.field, negated } : unsupported(node);
  }
  if (node.kind !== 'call') return unsupported(node);

  if (node.name === '&&' || node.name === '||') {
    const kind = (node.name === '&&') !== negated ? 'all' : 'any';
    return { kind, parts: node.args.map((part) => conditionOf(part, negated)) };
  }
  const [left, right] = node.args;
  if (left && node.name === '!') return conditionOf(left, !negated);
  return (left && right && comparisonOf(node.name, left, right, negated)) ?? unsupported(node);
}

function comparisonOf(name: string, left: Node, right: Node, negated: boolean): ReadCondition | undefined {
  const recordFirst = namesRecord(left);
  const [subject, operand] = recordFirst ? [left, right] : [right, left];
  const column = columnOf(subject);
  if (!column || namesRecord(operand)) return undefined;

  if (name === '==' || (name === 'in' && recordFirst && operand.type.kind === 'list')) {
    return { kind: 'among', column, operand, negated };
  }
  if (name === '!=') return { kind: 'among', column, operand, negated: !negated };
  if (!isOrdering(name) || column.domain === 'text' || column.domain === 'boolean') return undefined;
  const operator = recordFirst ? name : mirrored[name];
  return { kind: 'order', column, operand, operator: negated ? opposite[operator] : operator };
}

/** `record.f`, or `record.f.id` for a reference, which is the same stored value. */
function columnOf(node: Node): Column | undefined {
  if (node.kind !== 'select') return undefined;
  const { target, member } = node;
  if (target.kind === 'variable' && target.name === 'record') {
    const domain = domainOf(node.type);
    return domain && { field: member, domain };
  }
  return member === 'id' && target.type.kind === 'record' ? columnOf(target) : undefined;
}

function unsupported(node: Node): ReadCondition {
  const lookup = lookupIn(node);
  const problem: ExpressionProblem = lookup
    ? {
        code: 'read_through_reference',
        message: 'A read condition cannot read a field of another record.',
        hint: 'Add a field to this entity with a `bind` that copies the value, and compare that field. For a `table`, read a view that joins the value in.',
        span: lookup.span,
      }
    : { code: 'unsupported_read_condition', ...explain(node), span: node.span };
  return { kind: 'unsupported', problem };
}

function explain(node: Node): Pick<ExpressionProblem, 'message' | 'hint'> {
  if (node.kind === 'call' && node.name === '?:') {
    return {
      message: 'A read condition cannot choose between parts that name `record` with `? :`.',
      hint: 'Write `a ? b : c` as `(a && b) || (!a && c)`.',
    };
  }
  if (node.kind === 'call' && node.args.length === 2 && node.args.every((side) => columnOf(side))) {
    return {
      message: 'A read condition cannot compare two fields of the record.',
      hint: 'Add a boolean field with a `bind` that makes this comparison, and test that field.',
    };
  }
  return {
    message: 'A read condition can only compare a field, as it is stored, with a value.',
    hint:
      'Use `record.field` with ==, != or `in` a list, or with <, <=, > or >= for numbers and times. ' +
      'For anything else, add a field with a `bind` that computes it.',
  };
}

function lookupIn(node: Node): Node | undefined {
  const isLookup = node.kind === 'select' && node.target.type.kind === 'record' && node.member !== 'id';
  return isLookup ? node : childrenOf(node).map(lookupIn).find(Boolean);
}

function namesRecord(node: Node): boolean {
  return freeVariables(node).has('record');
}

function isOrdering(name: string): name is Ordering {
  return Object.hasOwn(mirrored, name);
}
