/** How much one step moves, by the same names as exposure's amounts. */
import type { Amount } from '../analysis/exposure/exposure-report.js';
import { everyItem } from '../analysis/reach/inline.js';
import { labelOf, leavesOf, type Leaf } from '../analysis/reach/leaves.js';
import type { Contract, Entity } from '../contract/contract.js';
import { readValue } from '../contract/field-value.js';
import { requestEntity } from '../contract/link.js';
import { isNumberShape } from '../contract/sections/shape.js';
import { Decimal } from '../values/decimal.js';
import { isList, isValues, own, type Value, type Values } from '../values/value.js';
import { openFields } from './slots.js';
import type { Taken } from './world.js';

export interface Moved extends Pick<Amount, 'field' | 'kind'> {
  readonly amount: Decimal;
}

const leavesByEntity = new WeakMap<Entity, readonly Leaf[]>();

export function numberLeavesOf(entity: Entity): readonly Leaf[] {
  const leaves =
    leavesByEntity.get(entity) ??
    [...entity.fields.values()].flatMap(leavesOf).filter(({ shape }) => isNumberShape(shape));
  leavesByEntity.set(entity, leaves);
  return leaves;
}

/** The numbers at a leaf's place, such as `lines.[].amount`. */
export function numbersAt(data: Values | undefined, leaf: string): string[] {
  let values: (Value | undefined)[] = [data];
  for (const step of leaf.split('.')) {
    values = values.flatMap((value): readonly (Value | undefined)[] => {
      if (step === everyItem) return isList(value) ? value : isValues(value) ? Object.values(value) : [];
      return isValues(value) ? [own(value, step)] : [];
    });
  }
  return values.filter((value) => typeof value === 'string');
}

export function sumOf(numbers: readonly (string | Decimal)[]): Decimal {
  return numbers.reduce<Decimal>((sum, number) => sum.plus(number), new Decimal(0));
}

export function movedBy(contract: Contract, step: Taken): Moved[] {
  const action = step.kind === 'propose' && contract.actions.get(step.proposal.action);
  if (!action || step.decision.outcome !== 'allowed') return [];
  const isNamed = action.kind === 'named';
  const moved: Moved[] = [];
  const addPositive = (kind: Moved['kind'], prefix: string, entity: Entity, data: Values): void => {
    for (const leaf of numberLeavesOf(entity)) {
      const amount = sumOf(numbersAt(data, leaf.name).filter((number) => !number.startsWith('-')));
      moved.push({ kind, field: prefix + labelOf(leaf), amount });
    }
  };
  if (isNamed) {
    const given = openFields(action).flatMap(({ name, key = name, shape, defaultValue }) => {
      const value = readValue(shape, own(step.proposal.input, key) ?? null) ?? defaultValue;
      return value === undefined ? [] : [[name, value] as const];
    });
    addPositive('input', '', action.input, Object.fromEntries(given));
  }
  for (const { operation: name, args } of step.decision.calls ?? []) {
    const operation = contract.operations.get(name);
    if (operation) addPositive('sent', `${name}.`, requestEntity(operation), args);
  }
  for (const { entity: name, operation, data, before } of step.decision.writes) {
    const entity = contract.entities.get(name);
    for (const leaf of entity && operation !== 'delete' ? numberLeavesOf(entity) : []) {
      const change = sumOf(numbersAt(data, leaf.name)).minus(sumOf(numbersAt(before, leaf.name)));
      const field = isNamed ? `${name}.${labelOf(leaf)}` : labelOf(leaf);
      if (change.gt(0)) moved.push({ kind: 'increase', field, amount: change });
      else if (isNamed && operation === 'update' && !leaf.name.includes('.'))
        moved.push({ kind: 'decrease', field, amount: change.neg() });
    }
  }
  return moved.filter(({ amount }) => amount.gt(0));
}
