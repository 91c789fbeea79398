/** The money that a decision's calls carry. Their arguments go when they end, so it is kept with the request. */
import { sensitiveArguments } from '../../analysis/checks/check-sensitive.js';
import type { Contract, Shape } from '../../contract/contract.js';
import { isList, isValues, own, type Value, type Values } from '../../values/value.js';
import type { Call } from '../proposal.js';

/** By the call's id: its arguments, less all that is sensitive or no amount. */
export type CallAmounts = Readonly<Record<string, Values>>;

export function amountsOf(contract: Contract, calls: readonly Call[]): CallAmounts {
  // Without a prototype it is a hash table from the start. V8 would otherwise make a class for each new id.
  const amounts = Object.create(null) as Record<string, Values>;
  for (const { id, operation, args } of calls) {
    const sensitive = sensitiveArguments(contract).get(operation);
    const parts = [...(contract.operations.get(operation)?.input.fields.values() ?? [])];
    amounts[id] = amountsAmong(
      parts.filter(({ name }) => !sensitive?.has(name)),
      args,
    );
  }
  return amounts;
}

export function holdsMoney(shape: Shape): boolean {
  if ('items' in shape) return holdsMoney(shape.items);
  return 'fields' in shape
    ? [...shape.fields.values()].some((part) => holdsMoney(part.shape))
    : shape.type === 'currency';
}

function amountsAmong(parts: readonly { name: string; shape: Shape }[], values: Values): Values {
  return Object.fromEntries(
    parts.flatMap(({ name, shape }) => {
      const value = own(values, name);
      return value !== undefined && holdsMoney(shape) ? [[name, amountsIn(shape, value)]] : [];
    }),
  );
}

/** A map becomes a list, since its keys are text. */
function amountsIn(shape: Shape, value: Value): Value {
  if ('fields' in shape && isValues(value)) return amountsAmong([...shape.fields.values()], value);
  if (!('items' in shape)) return value;
  const items = isList(value) ? value : isValues(value) ? Object.values(value) : [];
  return items.map((item) => amountsIn(shape.items, item));
}
