import { Decimal } from '../../../../src/core/values/decimal.js';

export const stored = {
  wallet: [
    { id: 'ann', balance: '120' },
    { id: 'bob', balance: '800' },
  ],
  plan: [{ id: 'p', cap: '200' }],
  quote: [
    { id: 'small', customer: 'ann', plan: 'p', cap: '20' },
    { id: 'large', customer: 'ann', plan: 'p', cap: '100' },
    { id: 'foreign', customer: 'bob', plan: 'p', cap: '400' },
  ],
};

const charge = { note: 'Pay me.', fee: '0', refunded: '0', lines: [] };
/** What another system answers. */
export const charges = [
  {
    ...charge,
    id: 'tea',
    customer: 'ann',
    next: 'rent',
    amount: '20',
    lines: ['20', '50', '50'],
    most: '800',
  },
  { ...charge, id: 'coat', customer: 'ann', next: 'tea', amount: '100', fee: '-700', refunded: '50' },
  { ...charge, id: 'rent', customer: 'bob', next: 'car', amount: '400', fee: '20', lines: ['50'] },
  { ...charge, id: 'car', customer: 'bob', next: 'car', amount: '50' },
];

/** A bound's value for Ann, over the records as they stood before her agent began. */
export function valueOf(bound, anchor) {
  const parts = bound.parts?.map((part) => valueOf(part, anchor));
  const values = stored[bound.entity]
    ?.filter(({ customer }) => bound.over !== 'user' || customer === 'ann')
    .filter(({ id }) => bound.over !== 'own' || id === 'ann')
    .map((record) => record[bound.field] ?? 0);
  return {
    unbounded: () => new Decimal(Infinity),
    number: () => new Decimal(bound.value),
    anchor: () => new Decimal(anchor[bound.field]),
    answer: () => Decimal.max(0, ...charges.map((each) => each[bound.field] ?? 0)),
    greatest: () => Decimal.max(0, ...values),
    sum: () => Decimal.sum(0, ...values),
    min: () => Decimal.min(...parts),
    max: () => Decimal.max(...parts),
    plus: () => Decimal.sum(...parts),
    times: () => parts[0].times(parts[1]),
  }[bound.kind]();
}

/** What was really moved, beside each figure that speaks of it. */
export function* comparisons(measure, writes, sizeOf, world) {
  const sum = (some) => Decimal.sum(0, ...some.map(sizeOf));
  for (const write of writes) yield ['call', sizeOf(write), valueOf(measure.per_call.bound)];
  for (const { anchor, bound } of measure.per_anchor) {
    for (const id of new Set(writes.map(({ data }) => data[anchor]))) {
      const record = [...stored.quote, ...charges].find((each) => each.id === id) ?? world.read('quote', id);
      yield ['anchor', sum(writes.filter(({ data }) => data[anchor] === id)), valueOf(bound, record)];
    }
  }
  for (const { window_ms, bound } of measure.per_window) {
    for (const { atMs: startMs } of writes) {
      const within = writes.filter(({ atMs }) => atMs >= startMs && atMs < startMs + window_ms);
      yield ['window', sum(within), valueOf(bound)];
    }
  }
  for (const { atMs: startMs } of writes) {
    const within = writes.filter(({ atMs }) => atMs >= startMs && atMs < startMs + 86_400_000);
    yield ['day', sum(within), valueOf(measure.per_day.bound)];
  }
  yield ['total', sum(writes), valueOf(measure.in_total.bound)];
}
