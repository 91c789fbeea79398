import { afterAll, describe, expect, it } from 'vitest';
import { startTestService } from '../../support/service.js';
import { startBeside } from '../tables/application.js';
import { inOneBatch } from '../writer/one-batch.js';

const schema = (
  key = 'REFERENCES flights',
) => `CREATE TABLE flights (id text PRIMARY KEY, seats int NOT NULL);
  CREATE TABLE bookings (id serial PRIMARY KEY, flight text NOT NULL ${key}, seats int NOT NULL);
  CREATE INDEX ON bookings (flight)`;
const contractOf = (table) => `
roles:
  clerk:
    kind: service
    grants: { flight.read: true, flight.create: true, booking.create: true, booking.read: true, booking.delete: true, clear: true }
entities:
  flight:
    ${table('flights')}
    fields: { seats: integer }
    referrers: { bookings: { from: booking.flight, max_length: 3 } }
  booking:
    ${table('bookings')}
    fields: { flight: { type: reference, entity: flight }, seats: integer }
    checks:
      room: { assert: 'sum(flight.bookings.map(b, b.seats)) + seats <= flight.seats' }
actions:
  clear:
    input: { flight: { type: reference, entity: flight } }
    effects: [{ delete: each, for_each: flight.bookings, as: each }]
`;
const inTables = contractOf((name) => `table: ${name}`);
const [own, tables] = [
  await startBeside(
    '',
    contractOf(() => ''),
  ),
  await startBeside(schema(), inTables),
];
afterAll(() => Promise.all([own.close(), tables.close()]));

let flights = 0;
function clerkOf(service) {
  const token = service.token('carl', 'clerk');
  const propose = async (...args) => (await service.propose(token, ...args)).body;
  return {
    propose,
    // An id may hold the characters that divide a key.
    newFlight: async () =>
      (await propose('flight.create', { seats: 10 }, { id: `f>7=${++flights}` })).records[0].id,
    book: (flight, seats) => propose('booking.create', { flight, seats }),
  };
}
const outcomes = (decisions) => decisions.map(({ outcome }) => outcome);

describe.each([
  ['own records', own, contractOf(() => '')],
  ["an application's tables", tables, inTables],
])('in %s', (_, { service }, contract) => {
  const { propose, newFlight, book } = clerkOf(service);

  it('sees the earlier writes of its batch', async () => {
    const flight = await newFlight();
    await book(flight, 2);
    const clear = () => propose('clear', { flight });
    const batch = [
      () => book(flight, 5),
      () => book(flight, 4),
      clear,
      () => book(flight, 10),
      () => book(flight, 1),
    ];
    expect(outcomes(await inOneBatch(batch))).toEqual(['allowed', 'denied', 'allowed', 'allowed', 'denied']);
  });

  it('counts rightly when its batch brings a list back within its bound', async () => {
    const flight = await newFlight();
    const ids: string[] = [];
    for (let count = 0; count < 4; count++) ids.push((await book(flight, 2)).records[0].id);
    const cancel = () => propose('booking.delete', {}, { id: ids[0] });
    const batch = [() => book(flight, 0), cancel, () => book(flight, 5), () => book(flight, 4)];
    expect(outcomes(await inOneBatch(batch))).toEqual(['denied', 'allowed', 'denied', 'allowed']);
  });

  it('cannot be raced by a replica', async () => {
    const replica = await startTestService({
      contract,
      databaseUrl: service.databaseUrl,
      issuer: service.issuer,
    });
    const flight = await newFlight();
    const clerks = [book, clerkOf(replica).book];
    const decisions = await Promise.all(Array.from({ length: 12 }, (_, at) => clerks[at % 2](flight, 4)));
    await replica.close();
    expect(outcomes(decisions).filter((outcome) => outcome === 'allowed')).toHaveLength(2);
  });
});

describe("beside the application's own writers", () => {
  const { newFlight, book } = clerkOf(tables.service);

  it.each([
    ['an insert', (flight) => `INSERT INTO bookings (flight, seats) VALUES ('${flight}', 8)`],
    ['an edit', (flight) => `UPDATE bookings SET seats = 9 WHERE flight = '${flight}'`],
    [
      'a re-pointed row',
      (flight, other) => `UPDATE bookings SET flight = '${flight}' WHERE flight = '${other}'`,
    ],
  ])('waits for %s that is not yet committed', async (_, sql) => {
    const [flight, other] = [await newFlight(), await newFlight()];
    await book(flight, 1);
    await book(other, 8);
    const open = await tables.begin(sql(flight, other));
    const waiting = book(flight, 2);
    // The writer has met the lock by the time that it answers a later proposal.
    await newFlight();
    await open.commit();
    expect((await waiting).findings).toMatchObject([{ rule: 'room' }]);
  });

  it('is refused without a foreign key', async () => {
    await expect(startBeside(schema(''), inTables)).rejects.toThrow(/needs a foreign key/);
  });
});
