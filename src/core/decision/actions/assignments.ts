import {
  pathInputs,
  staysInSegment,
  type Assignment,
  type ConnectorOperation,
} from '../../contract/connector.js';
import { holdsOpaque, opaqueMember } from '../../contract/opaque.js';
import { CountersignError } from '../../error.js';
import type { Context } from '../../expression/expression.js';
import { isNumeric, type Type } from '../../expression/type.js';
import { showInstant } from '../../values/instant.js';
import { JsonNumber, type Json } from '../../values/json.js';
import { parseJson } from '../../values/parse.js';
import { isList, own, type Value, type Values } from '../../values/value.js';
import { toMinorUnits } from '../calls/minor-units.js';
import { presentValue } from '../present.js';
import { inspectValue } from '../../contract/field-value.js';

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
  } = inspectValue(input, holdsOpaque(input) ? asSent(assignments, values) : values);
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

/** An opaque part takes a value of any type, so only the argument's own type says what is a number. */
function asSent(assignments: ReadonlyMap<string, Assignment>, values: Values): Json {
  return Object.fromEntries(
    Object.entries(values).map(([name, value]) => [
      name,
      jsonOf(assignments.get(name)?.value.node.type, value),
    ]),
  );
}

function jsonOf(type: Type | undefined, value: Value): Json {
  if (!type || typeof value === 'boolean') return value;
  if (typeof value === 'string') {
    if (isNumeric(type)) return new JsonNumber(value);
    return type.kind === 'datetime' ? showInstant(value) : value;
  }
  const element = 'element' in type ? type.element : undefined;
  if (isList(value)) return value.map((item) => jsonOf(element, item));
  const members = type.kind === 'object' ? type.members : undefined;
  const text = members?.has(opaqueMember) ? own(value, opaqueMember) : undefined;
  const opaque = typeof text === 'string' ? parseOpaque(text) : undefined;
  if (opaque !== undefined) return opaque;
  return Object.fromEntries(
    Object.entries(value).map(([name, member]) => [
      name,
      jsonOf(members?.get(name)?.type ?? element, member),
    ]),
  );
}

/** An author can write that member by hand, so it need not be JSON. */
function parseOpaque(text: string): Json | undefined {
  try {
    return parseJson(text);
  } catch (error) {
    if (error instanceof CountersignError) return undefined;
    throw error;
  }
}
