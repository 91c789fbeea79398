import { ServiceError } from '../../platform/errors/service-error.js';

/** Reads a query of whole numbers. A misspelt name is refused, since its default would answer another question. */
export function readCounts<Name extends string>(
  query: object,
  ...names: Name[]
): Partial<Record<Name, number>> {
  const counts: Partial<Record<Name, number>> = {};
  for (const [given, text] of Object.entries(query)) {
    const name = names.find((each) => each === given);
    if (name === undefined)
      throw invalidQuery(`Unknown query parameter. This route takes: ${names.join(', ')}.`);
    if (typeof text !== 'string' || !/^\d{1,15}$/.test(text)) {
      throw invalidQuery(`"${name}" must be one whole number of at most 15 digits.`);
    }
    counts[name] = Number(text);
  }
  return counts;
}

export function requireBetween(name: string, value: number | undefined, least: number, most: number): number {
  if (value !== undefined && value >= least && value <= most) return value;
  throw invalidQuery(
    most < least
      ? `No "${name}" fits an empty log.`
      : `"${name}" must be a whole number from ${least} to ${most}.`,
  );
}

function invalidQuery(detail: string): ServiceError {
  return new ServiceError('invalid_query', detail);
}
