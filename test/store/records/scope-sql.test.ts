import fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { among, inScope, scopeOf } from '../../../src/core/decision/state/scope.js';
import { termsOf } from '../../../src/core/decision/state/term.js';
import { changeQuery } from '../../../src/store/records/change-store.js';
import { recordQuery } from '../../../src/store/records/record-query.js';
import { openDatabase } from '../../../src/store/postgres/database.js';
import { createTestDatabase } from '../../support/database.js';
import { readerOf } from '../../server/api/records/reader.js';

const seed = 20_300_101;
const now = '2030-01-01T00:00:00.000000000Z';
const { constantFrom: pick } = fc;

// The long names differ only past the point where an index term is cut.
const long = 'x'.repeat(300);
const names = [
  'alice',
  'Alice',
  'bob',
  '',
  "o'; --",
  '{a,"b"}\\',
  'NULL',
  '田中',
  '\uFFFD',
  `${long}1`,
  `${long}2`,
];
const ids = Array.from({ length: 60 }, (_, at) => `${['i', 'I', 'é', '#'][at % 4]}${at}`);
const amounts = ['0', '-1.5', '60', '60.01', '9', '9007199254740992', '9007199254740993'];
const dates = ['1999-12-31', '2030-01-01', '2030-01-02'];

const requiredFields = {
  owner: pick(...names),
  folder: pick('f1', 'f2', 'alice'),
  amount: pick(...amounts),
  open: fc.boolean(),
  state: pick('draft', 'sent'),
  due: pick(...dates),
  seen: pick(now, '2029-12-31T23:59:59.999999999Z', '2030-01-01T00:00:00.000000001Z'),
};
const fields = { ...requiredFields, note: pick(...names), rank: pick('0', '2', '10', '-3') };
const currentData = fc.record(fields, { requiredKeys: Object.keys(requiredFields) });
const misfit = pick(
  true,
  'true',
  'abc',
  '007',
  '1e3',
  'NaN',
  '60.00',
  '1\n',
  `0.${'1'.repeat(20_000)}`,
  ['alice'],
  {},
);
const outdatedData = fc.record(
  Object.fromEntries(Object.entries(fields).map(([name, value]) => [name, fc.oneof(value, misfit)])),
  { requiredKeys: [] },
);

const text = fc.oneof(
  pick(...names, 'f1', 'i0', 'é2').map((name) => JSON.stringify(name)),
  pick('actor.id'),
);
const number = pick(...amounts, '60.00', '2', '10', '0.1 + 59.9');
const equality = pick('==', '!=');
const relation = pick('==', '!=', '<', '<=', '>', '>=');
const textField = pick('record.owner', 'record.id', 'record.folder.id');

function comparison(field, operator, value) {
  return fc
    .tuple(field, operator, value, fc.boolean())
    .map(([left, sign, right, swap]) => (swap ? `${right} ${sign} ${left}` : `${left} ${sign} ${right}`));
}

function membership(field, value) {
  return fc
    .tuple(field, fc.array(value, { minLength: 1, maxLength: 3 }))
    .map(([left, items]) => `${left} in [${items}]`);
}

function guarded(name, part) {
  return fc.oneof(
    part.map((rest) => `has(${name}) && ${rest}`),
    part.map((rest) => `${name} == null || ${rest}`),
  );
}

const leaf = fc.oneof(
  comparison(textField, equality, text),
  membership(textField, text),
  comparison(pick('record.amount'), relation, number),
  membership(pick('record.amount'), number),
  comparison(pick('record.state'), equality, pick("'draft'", "'sent'")),
  comparison(pick('record.open'), equality, pick('true', 'false', "(actor.id == 'bob')")),
  comparison(pick('record.due'), relation, pick(...dates.map((date) => `date('${date}')`))),
  comparison(pick('record.seen'), relation, pick('now', "now - duration('1h')")),
  guarded('record.note', comparison(pick('record.note'), equality, text)),
  guarded('record.rank', comparison(pick('record.rank'), relation, number)),
  guarded('actor.team', comparison(textField, equality, pick('actor.team'))),
  guarded(
    'actor.teams',
    textField.map((field) => `${field} in actor.teams`),
  ),
  pick('record.open', 'has(record.note)', 'record.rank == null', "actor.id == 'alice'", 'has(actor.team)'),
);
const failingLeaf = guarded(
  'actor.level',
  comparison(pick('record.amount'), relation, pick('60 / actor.level')),
);

function conditionsOf(leaves) {
  const { condition } = fc.letrec((tie) => ({
    condition: fc.oneof(
      { maxDepth: 3 },
      leaves,
      tie('condition').map((part) => `!(${part})`),
      fc
        .tuple(tie('condition'), pick('&&', '||'), tie('condition'))
        .map(([a, sign, b]) => `(${a}) ${sign} (${b})`),
    ),
  }));
  return fc.array(condition, { minLength: 1, maxLength: 2 });
}

const user = pick('alice', 'bob', '田中');
const claims = fc.record(
  { team: pick(...names), teams: fc.array(pick(...names), { maxLength: 3 }), level: pick(0, 1) },
  { requiredKeys: [] },
);

function recordsOf(data) {
  return fc.sample(data, { seed, numRuns: ids.length }).map((values, at) => ({ id: ids[at], data: values }));
}
const current = recordsOf(currentData);
const outdated = recordsOf(outdatedData);

let database;
beforeAll(async () => {
  database = await openDatabase(await createTestDatabase());
  // Indexing every field once covers whichever ones a generated condition matches.
  const { entity } = readerOf(['true']);
  const indexed = { ...entity, indexedFields: [...entity.fields.values()] };
  const terms = current.flatMap(({ id, data }) => termsOf(indexed, data).map((term) => ({ term, id })));
  await database.pool.query(
    `WITH terms AS (INSERT INTO record_terms SELECT * FROM json_populate_recordset(NULL::record_terms, $1)),
     live AS (INSERT INTO records SELECT 'item', value ->> 'id', 1, value -> 'data' FROM jsonb_array_elements($2))
     INSERT INTO past_changes (position, ordinal, decision, at, operation, entity, id, version, data)
     SELECT ordinality, 0, gen_random_uuid(), now(), 'delete', 'item', value ->> 'id', 1, value -> 'data'
     FROM jsonb_array_elements($3) WITH ORDINALITY`,
    [terms, current, outdated].map((rows) => JSON.stringify(rows)),
  );
});
afterAll(() => database.close());

function idsWhere(records, holds) {
  return records.filter(holds).map(({ id }) => id);
}

async function selectByPages(entity, scope, limit) {
  const found = [];
  for (;;) {
    const { rows } = await database.pool.query(recordQuery(entity, scope, { after: found.at(-1), limit }));
    found.push(...rows.map(({ id }) => id));
    if (rows.length < limit) return found;
  }
}

function evaluatesTrue(actor, { id, data }) {
  const variables = { actor: actor.values, now, record: { ...data, id } };
  const context = { variable: (name) => variables[name], record: () => undefined };
  return actor.roles.some(({ grants }) => grants.get('item.read').when?.evaluate(context) === true);
}

test('SQL, inScope and plain evaluation select the same records', async () => {
  const numRuns = 300;
  let partial = 0;
  await fc.assert(
    fc.asyncProperty(
      conditionsOf(leaf),
      user,
      claims,
      pick(7, 100),
      async (conditions, name, held, limit) => {
        const { actor, entity } = readerOf(conditions, name, held);
        expect(actor.roles).toHaveLength(conditions.length);
        const scope = scopeOf(actor, 'item', now);
        const expected = idsWhere(current, (record) => evaluatesTrue(actor, record));
        expect(idsWhere(current, (record) => inScope(scope, record))).toEqual(expected);
        expect(await selectByPages(entity, scope, limit)).toEqual(expected.sort());
        if (expected.length > 0 && expected.length < current.length) partial++;
      },
    ),
    { seed, numRuns },
  );
  expect(partial).toBeGreaterThan(numRuns / 2);
});

test('a part that fails to evaluate never lets in more than plain evaluation does', () => {
  fc.assert(
    fc.property(conditionsOf(fc.oneof(leaf, failingLeaf)), user, claims, (conditions, name, held) => {
      const { actor } = readerOf(conditions, name, held);
      const scope = scopeOf(actor, 'item', now);
      expect(idsWhere(current, (record) => inScope(scope, record) && !evaluatesTrue(actor, record))).toEqual(
        [],
      );
    }),
    { seed, numRuns: 150 },
  );
});

test('SQL and inScope agree on changes whose fields are absent or of other types', async () => {
  await fc.assert(
    fc.asyncProperty(conditionsOf(leaf), user, claims, async (conditions, name, held) => {
      const scope = scopeOf(readerOf(conditions, name, held).actor, 'item', now);
      const { rows } = await database.pool.query(
        changeQuery(new Map([['item', scope]]), { until: '10000', limit: 100 }),
      );
      expect(rows.map(({ id }) => id)).toEqual(idsWhere(outdated, (record) => inScope(scope, record)));
    }),
    { seed, numRuns: 200 },
  );
});

test.each(['owner', 'id'])('text that cannot be stored equals no %s', async (field) => {
  const { entity } = readerOf(['record.owner == actor.id']);
  const [column, values] = [{ field, domain: 'text' }, ['alice\0', '\uD800']];
  expect(await selectByPages(entity, among(column, values), 100)).toEqual([]);
  expect(await selectByPages(entity, among(column, values, true), 100)).toHaveLength(current.length);
});
