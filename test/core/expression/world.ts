import { compileExpression } from '../../../src/core/expression/compile.js';
import { own } from '../../../src/core/values/value.js';

export const types = {
  string: { kind: 'string', maxLength: 100 },
  integer: { kind: 'integer' },
  decimal: { kind: 'decimal' },
  usd: { kind: 'decimal', currency: 'USD' },
  eur: { kind: 'decimal', currency: 'EUR' },
  boolean: { kind: 'boolean' },
  date: { kind: 'date' },
  datetime: { kind: 'datetime' },
  status: { kind: 'string', maxLength: 6, values: ['open', 'closed'] },
  quote: { kind: 'record', entity: 'quote' },
  customer: { kind: 'record', entity: 'customer' },
  integers: { kind: 'list', element: { kind: 'integer' }, maxLength: 200 },
  prices: { kind: 'map', element: { kind: 'decimal' }, maxLength: 10 },
  line: objectOf({ price: { kind: 'decimal' }, 'note?': { kind: 'string', maxLength: 10 } }),
  rows: {
    kind: 'list',
    maxLength: 10,
    element: objectOf({
      quote: { kind: 'record', entity: 'quote' },
      kind: { kind: 'string', maxLength: 7, values: ['payment', 'refund'] },
      'paid?': { kind: 'decimal', currency: 'USD' },
    }),
  },
};

function membersOf(fields) {
  return new Map(
    Object.entries(fields).map(([name, type]) => [
      name.replace('?', ''),
      { type, optional: name.endsWith('?') },
    ]),
  );
}

function objectOf(fields) {
  return { kind: 'object', members: membersOf(fields) };
}

const environment = {
  variables: membersOf({
    amount: types.decimal,
    other: types.decimal,
    usd: types.usd,
    eur: types.eur,
    rows: types.rows,
    joined: { ...types.string, joined: true },
    count: types.integer,
    name: types.string,
    essay: { kind: 'string', maxLength: 600_000 },
    urgent: types.boolean,
    status: types.status,
    due: types.date,
    now: types.datetime,
    quote: types.quote,
    items: types.integers,
    many: { ...types.integers, maxLength: 60_000 },
    prices: types.prices,
    lines: { kind: 'list', element: types.line, maxLength: 200 },
    actor: objectOf({ user_name: types.string, tenant: types.string, 'agent?': types.string }),
    'memo?': types.string,
    'old?': objectOf({ amount: types.decimal, 'memo?': types.string }),
  }),
  lookups: true,
  entities: new Map([
    ['quote', membersOf({ cap: types.decimal, customer: types.customer, 'note?': types.string })],
    ['customer', membersOf({ email: types.string })],
  ]),
};

const variables = {
  amount: '60.00',
  usd: '10.50',
  eur: '2.00',
  count: '3',
  name: 'Alice',
  urgent: true,
  status: 'open',
  due: '2028-02-28',
  now: '2028-03-05T09:30:15.123456789Z',
  quote: 'q1',
  items: ['1', '2', '3'],
  prices: { tea: '2.50', cake: '4' },
  lines: [{ price: '1.10', note: 'gift' }, { price: '2' }],
  actor: { user_name: 'alice' },
};

const records = {
  'quote/q1': { cap: '500.00', customer: 'c1' },
  'quote/alice:3': { cap: '3.00', customer: 'c1' },
  'customer/c1': { email: 'a@example.com' },
  'customer/alice': { email: 'c1' },
};
const unreadable = ['customer/c1', 'customer/alice'];

export function contextWith(overrides = {}) {
  return {
    variable: (name) => own({ ...variables, ...overrides }, name) ?? undefined,
    record: (entity, id) => own(records, `${entity}/${id}`),
    mayRead: (entity, id) => !unreadable.includes(`${entity}/${id}`),
  };
}

export function compile(source, expected, changes = {}) {
  return compileExpression(source, { ...environment, ...changes }, expected);
}

export function expressionOf(source, expected) {
  const compiled = compile(source, expected);
  if (compiled.problems) throw new Error(`${source}: ${JSON.stringify(compiled.problems)}`);
  return compiled.expression;
}
