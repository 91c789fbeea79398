import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { maxBodyBytes } from '../../../../src/server/platform/limits.js';
import { startTestService } from '../../../support/service.js';
import { backOffice, denialsOf, newCustomer, paymentsBoundOnlyByCap, verdict } from './payments.js';
import { expectSoundLog, inOneBatch, logSize } from './stored-log.js';

let service;
let alice;

beforeAll(async () => {
  service = await startTestService({ contract: paymentsBoundOnlyByCap() });
  alice = await newCustomer(service);
});
afterAll(() => service?.close());

const post = (body, token = alice.token) => service.call(token, 'POST', '/v1/proposals', body);
/** Raw JSON text, since most of these cannot be written with `JSON.stringify`. */
const payment = (members, top = '', { quote } = alice) =>
  `{"action":"payment.create","input":{"quote":"${quote}",${members}}${top}}`;

describe('a body that is no proposal', () => {
  it.each([
    ['a duplicate key', 400, () => payment('"amount":50000,"amount":1')],
    ['a duplicate key with equal values', 400, () => payment('"amount":1,"amount":1')],
    ['a duplicate key spelt with an escape', 400, () => payment('"amount":1,"\\u0061mount":1')],
    ['a duplicate top-level key', 400, () => payment('"amount":1', ',"dry_run":true,"dry_run":false')],
    ['a duplicate __proto__', 400, () => payment('"amount":1,"__proto__":1,"__proto__":1')],
    ['NaN', 400, () => payment('"amount":NaN')],
    ['Infinity', 400, () => payment('"amount":Infinity')],
    ['a leading zero', 400, () => payment('"amount":010')],
    ['a trailing comma', 400, () => payment('"amount":1,')],
    ['a comment', 400, () => payment('"amount":1/**/')],
    ['a raw NUL', 400, () => payment('"amount":1,"memo":"\0"')],
    ['bytes that are not UTF-8', 400, () => Buffer.from(payment('"amount":1,"memo":"é"'), 'latin1')],
    ['two proposals', 400, () => payment('"amount":1').repeat(2)],
    ['a list', 400, () => `[${payment('"amount":1')}]`],
    ['half a proposal', 400, () => payment('"amount":1').slice(0, -1)],
    ['nothing', 400, () => ''],
    ['null', 400, () => 'null'],
    ['no action', 400, () => '{"input":{}}'],
    ['a list for input', 400, () => '{"action":"payment.create","input":[]}'],
    ['a misspelt dry_run', 400, () => payment('"amount":1', ',"dryRun":true')],
    ['text for dry_run', 400, () => payment('"amount":1', ',"dry_run":"true"')],
    ['a claimed actor', 400, () => payment('"amount":1', ',"actor":"bob"')],
    ['a top-level __proto__', 400, () => payment('"amount":1', ',"__proto__":{"dry_run":true}')],
    ['deep nesting', 400, () => payment(`"amount":1,"memo":${'['.repeat(200_000)}${']'.repeat(200_000)}`)],
    ['a vast list', 400, () => payment(`"amount":1,"memo":[${'0,'.repeat(400_000)}0]`)],
    ['too many bytes', 413, () => payment(`"amount":1,"memo":"${'x'.repeat(maxBodyBytes)}"`)],
  ])('with %s gets a %d problem, and decides nothing', async (_, status, body) => {
    const size = await logSize(service);
    const reply = await post(body());

    expect(reply.status).toBe(status);
    expect(reply.headers.get('content-type')).toContain('application/problem+json');
    expect(reply.body).toMatchObject({ status, code: expect.any(String), detail: expect.any(String) });
    expect(await logSize(service)).toBe(size);
  });
});

describe('a value that does not fit', () => {
  it.each([
    ['"amount":"NaN"', /^403 shape\/type\/amount$/],
    ['"amount":"1e2"', /^403 shape\/type\/amount$/],
    ['"amount":true', /^403 shape\/type\/amount$/],
    ['"amount":[1]', /^403 shape\/type\/amount$/],
    ['"amount":null', /^403 shape\/required\/amount$/],
    ['"amount":1e999', /^403 \w+\/\w+\/amount$/],
    ['"amount":1e999999999999', /^403 shape\/\w+\/amount$/],
    ['"amount":1e-999999999999', /^403 shape\/\w+\/amount$/],
    ['"amount":0.001', /^403 shape\/precision\/amount$/],
    ['"amount":1.0000000000000000000001', /^403 shape\/precision\/amount$/],
    ['"amount":1,"__proto__":{"recipient":"eve"}', /^403 shape\/unknown_field\/null$/],
    ['"amount":1,"constructor":{"prototype":{}}', /^403 shape\/unknown_field\/null$/],
    ['"__proto__":{"amount":1}', /^403 shape\/required\/amount shape\/unknown_field\/null$/],
  ])('%s is a logged denial', async (members, expected) => {
    const reply = await post(payment(members));
    expect(verdict(reply)).toMatch(expected);
    expect(await denialsOf(service, reply)).toHaveLength(reply.body.findings.length);
    expect(await alice.payments()).toEqual([]);
  });

  it.each([
    ['digits', `"amount":${'9'.repeat(500_000)}`],
    ['characters', `"amount":1,"memo":"${'x'.repeat(500_000)}"`],
    ['unknown fields', `"amount":1,${Array.from({ length: 10_000 }, (_, index) => `"f${index}":1`).join()}`],
  ])('with a great many %s leaves a small answer and a small log entry', async (_, members) => {
    const reply = await post(payment(members));
    const [{ leaf }] = await service.sql('SELECT leaf FROM log_entries WHERE decision = $1', [reply.body.id]);

    expect(verdict(reply)).toMatch(/^403 shape/);
    expect(reply.body.findings.length).toBeLessThanOrEqual(20);
    expect(Math.max(reply.text.length, leaf.length)).toBeLessThan(10_000);
  });

  it.each(['__proto__', 'constructor', 'payment.read', 'audit.read'])('%s is no action', async (action) => {
    expect(verdict(await service.propose(alice.token, action, {}))).toBe('403 authz/grant/null');
  });

  it.each(['\\u0000', '\\ud800', '\\udc00'])(
    '%s is logged wherever it is, and spares its batch',
    async (bad) => {
      const bob = await newCustomer(service);
      const text = `"a${bad}bcdefgh${bad}"`;
      const own = (members, top = '') => payment(members, top, bob);
      const expected = new Map([
        [own('"amount":1'), /^200$/],
        [own(`"amount":1,"memo":${text}`), /^403 shape\/\w+\/memo$/],
        [own(`"amount":${text}`), /^403 shape\/\w+\/amount$/],
        [own(`"amount":1,${text}:{${text}:${text}}`), /^403 shape\/unknown_field\/null$/],
        [own(`"amount":1,"recipient":${text}`), /^200 param_binding\/bind\/recipient$/],
        [`{"action":"payment.create","input":{"quote":${text},"amount":1}}`, /^403 shape\/\w+\/quote$/],
        [`{"action":"payment.update","id":${text},"input":{}}`, /^403 authz\/grant\/id$/],
        [`{"action":${text},"input":{}}`, /^403 authz\/grant\/null$/],
        [own('"amount":2'), /^200$/],
      ]);
      const replies = await inOneBatch(
        service,
        [...expected.keys()].map((body) => () => post(body, bob.token)),
      );

      expect(replies.map(verdict)).toEqual([...expected.values()].map((each) => expect.stringMatching(each)));
      expect(await bob.payments()).toHaveLength(3);
      const leaves = (await expectSoundLog(service.databaseUrl)).filter(({ actor }) => actor === bob.name);
      expect(leaves.map(({ at }) => at)).toEqual(Array(expected.size).fill(leaves[0].at));

      const chosenId = `{"action":"quote.create","id":${text},"input":{"customer":"bob","cap":1}}`;
      expect(verdict(await post(chosenId, backOffice(service)))).toMatch(/^403 shape\/\w+\/id$/);
    },
  );
});

describe('unusual but sound input', () => {
  it('keeps 2^53 and 2^53 + 1 apart', async () => {
    const bob = await newCustomer(service, '9007199254740992');
    const pay = (amount) => post(payment(`"amount":${amount}`, '', bob), bob.token);

    expect(verdict(await pay('9007199254740993'))).toBe('403 param_binding/assert/amount');
    expect((await pay('9007199254740991.99')).body.records[0].data.amount).toBe('9007199254740991.99');
    expect(verdict(await pay('0.02'))).toBe('403 limit/draws_down/amount');
    expect(verdict(await pay('0.01'))).toBe('200');
  });

  it('fills a cap of 0.3 with 0.1 and 0.2', async () => {
    const bob = await newCustomer(service, 0.3);
    const verdicts = [];
    for (const amount of [0.1, 0.2, '-0', 0.01]) verdicts.push(verdict(await bob.pay({ amount })));
    expect(verdicts).toEqual(['200', '200', '200', '403 limit/draws_down/amount']);
  });

  it.each([
    '𠮷野家 👩‍👩‍👧 مرحبا',
    `'); DROP TABLE records; --`,
    '\\u0000 "{a,b}" \\x00 $1',
    '\t\r\n\u2028\uffff',
    '007',
  ])('stores the memo %j as it is', async (memo) => {
    const bob = await newCustomer(service);
    await bob.pay({ amount: 1, memo });
    expect(await bob.payments()).toMatchObject([{ data: { memo } }]);
  });

  it('reads a body that starts with a byte-order mark', async () => {
    const bob = await newCustomer(service);
    expect(verdict(await post(`\ufeff${payment('"amount":1', '', bob)}\r\n`, bob.token))).toBe('200');
  });
});
