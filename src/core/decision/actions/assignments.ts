import {
  pathInputs,
  staysInSegment,
  type Assignment,
  type ConnectorOperation,
} from '../../contract/connector.js';
import type { Context } from '../../expression/expression.js';
import { own, type Values } from '../../values/value.js';
import { toMinorUnits } from '../calls/minor-units.js';
import { presentValue } from '../present.js';
import { inspectValue } from '../stages/field-value.js';

/** `undefined` if one of them fails to evaluate. */
export function evaluateAssignments(
  assignments: ReadonlyMap<string, Assignment>,
  context: Context,
): Values | undefined {
  const values = [...assignments]
    .filter(
      ([, { value, ifPresent }]) =>
        !ifPresent || [...value.variables].every((name) => context.variable(name) !== undefined),
    )
    .map(([name, { value }]) => [name, value.evaluate(context)] as const);
  return values.every(([, value]) => value !== undefined)
    ? (Object.fromEntries(values) as Values)
    : undefined;
}

/** What an operation is to be sent, in stored form, or why it cannot be. */
export function argumentsFor(
  { input, endpoint, connector: { minorUnits } }: ConnectorOperation,
  assignments: ReadonlyMap<string, Assignment>,
  context: Context,
): { readonly args: Values } | { readonly fault: string } {
  const values = evaluateAssignments(assignments, context);
  if (!values) return { fault: 'its arguments could not be evaluated' };
  const {
    value,
    misfits: [misfit],
  } = inspectValue(input, values);
  if (misfit) return { fault: `${misfit.path.slice(1)} ${misfit.advice}` };
  const args = value as Values;
  if (minorUnits && toMinorUnits(input, presentValue(input, args), minorUnits) === undefined)
    return {
      fault: "an amount is not a whole number of its currency's smallest unit, or that currency is not known",
    };
  const climbing = pathInputs(endpoint).find((name) => {
    const segment = own(args, name);
    return typeof segment !== 'string' || !staysInSegment(segment);
  });
  return climbing === undefined ? { args } : { fault: `${climbing} must be one segment of a path` };
}
