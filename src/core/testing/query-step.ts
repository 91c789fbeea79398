import type { Contract, Entity } from '../contract/contract.js';
import type { Query } from '../contract/query.js';
import type { Actor } from '../decision/actor.js';
import type { StoredRecord } from '../decision/decision.js';
import { readValue } from '../contract/field-value.js';
import { inScope, storedText } from '../decision/state/scope.js';
import { sortedTerm } from '../decision/state/term.js';
import { compareText } from '../expression/compare.js';
import { runQuery, type QueryAnswer, type QueryRefusal } from '../query/run-query.js';
import type { Scan, Scanned } from '../query/search.js';
import type { JsonObject } from '../values/json.js';
import { own, type Value } from '../values/value.js';
import { compareRecord, type Difference } from './compare-records.js';
import type { ExpectedAnswer, IdOf } from './test-case.js';

/** Runs a query on records in memory. */
export function queryRecords(
  contract: Contract,
  records: readonly StoredRecord[],
  ...request: [actor: Actor, name: string, input: JsonObject, now: string]
): QueryAnswer | QueryRefusal {
  const run = runQuery(contract, ...request);
  let step = run.next();
  while (!step.done) step = run.next(scan(records, step.value));
  return step.value;
}

function scan(
  records: readonly StoredRecord[],
  { entity, scope, range: { limit, after, by } }: Scan,
): Scanned {
  const placeOf = (record: StoredRecord): string =>
    by ? `${sortedTerm(entity.name, by, storedText(by, record) ?? '0')} ${record.id}` : record.id;
  const compare = (a: string, b: string): number => (by?.descending ? compareText(b, a) : compareText(a, b));
  const start = by ? by.after?.[0] : after;
  const found = records
    .filter((record) => record.entity === entity.name && inScope(scope, record))
    .map((record) => ({ record, place: placeOf(record) }))
    .filter(({ place }) => start === undefined || compare(place, start) > 0)
    .sort((a, b) => compare(a.place, b.place));
  const page = found.slice(0, limit);
  return {
    records: page.map(({ record }) => record),
    hasMore: found.length > limit,
    resume: page.slice(-1).map(({ place }) => place),
  };
}

/** What a query shows, as an entity whose fields are its paths. */
export function resultEntity(entity: Entity, { name, fields, paths }: Query): Entity {
  const shown = fields.flatMap((path) => {
    const field = paths.get(path)?.at(-1)?.field;
    return field ? [[path, { ...field, name: path, immutableAfterSet: false }] as const] : [];
  });
  return { ...entity, name, fields: new Map(shown) };
}

export function compareItems(
  expected: ExpectedAnswer,
  answer: QueryAnswer | QueryRefusal,
  idOf: IdOf,
): Difference[] {
  const show = (ids: readonly string[]): string => `[${ids.join(', ')}]`;
  const wanted = 'refusal' in expected ? expected.refusal : show(expected.items.map(({ id }) => id(idOf)));
  const actual = 'refusal' in answer ? answer.refusal : show(answer.items.map(({ id }) => id));
  if (wanted !== actual)
    return [
      {
        subject: 'answer',
        expected: wanted,
        actual: 'refusal' in answer ? `${actual}: ${answer.message}` : actual,
      },
    ];
  if ('refusal' in expected || 'refusal' in answer) return [];

  const { entity } = expected;
  return answer.items.flatMap((item, at) => {
    const values = [...entity.fields].flatMap(([path, { shape }]): [string, Value][] => {
      const value = readValue(shape, own(item.data, path) ?? null);
      return value === undefined ? [] : [[path, value]];
    });
    const fields = expected.items[at]?.fields(idOf) ?? new Map<string, Value>();
    return compareRecord(entity, item.id, fields, { ...item, data: Object.fromEntries(values) });
  });
}
