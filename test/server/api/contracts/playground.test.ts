import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { afterAll, assert, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { loadContract } from '../../../../src/cli/contract-folder.js';
import { exposureOf } from '../../../../src/core/analysis/exposure/exposure.js';
import { jobBounds, JobThread } from '../../../../src/server/api/contracts/playground/job-thread.js';
import type { PlaygroundResult } from '../../../../src/server/api/contracts/playground/run-job.js';
import { runTrial } from '../../../../src/server/api/contracts/playground/run-trial.js';
import { sampleTrial } from '../../../../src/server/api/contracts/playground/sample-trial.js';
import { paymentsFolder, startTestService, type TestService } from '../../../support/service.js';

let service: TestService;
const person = (role: string) => service.token(role, role, { client_id: 'console' });
const play = (body: object, role = 'operator') =>
  service.call<PlaygroundResult & { code: string }>(person(role), 'POST', '/v1/playground', body);

function example(name: string, change = (text: string) => text) {
  const folder = new URL(`../../../../contracts/${name}/`, import.meta.url);
  return readdirSync(folder).map((path) => ({
    path,
    text: change(readFileSync(new URL(path, folder), 'utf8')),
  }));
}
const files = example('payments');
const paying = (amount: string) => `
propose: payment.create
input: { quote: q1, amount: ${amount} }
actors: { alice: { roles: [agent] } }
given: { quote: { q1: { customer: alice, cap: 2000 } } }`;

beforeAll(async () => {
  service = await startTestService();
});
afterAll(() => service.close());

it('gives a stored version’s exposure to operators and auditors alone', async () => {
  const contract = await loadContract(paymentsFolder);
  const read = (role: string, id: string) =>
    service.call(person(role), 'GET', `/v1/contracts/${id}/exposure`);
  expect((await read('auditor', contract.id)).body).toEqual(exposureOf(contract));
  expect((await read('operator', 'active')).body).toEqual(exposureOf(contract));
  expect((await read('finance', 'active')).status).toBe(403);
  expect((await read('auditor', `sha256:${'0'.repeat(64)}`)).status).toBe(404);
  expect((await play({ files }, 'auditor')).status).toBe(403);
});

it('places the errors of a contract, and of a trial', async () => {
  const broken = await play({ files: [{ path: 'a.yaml', text: 'entities:\n  a:\n    feilds: {}' }] });
  expect(broken.body.contract).toBeNull();
  expect(broken.body.diagnostics).toContainEqual(
    expect.objectContaining({ file: 'a.yaml', line: 3, column: 5, text: 'feilds' }),
  );
  const misspelt = await play({ files, trial: paying('1').replace('amount', 'amont') });
  expect(misspelt.body.diagnostics).toMatchObject([{ file: 'trial', line: 3, text: 'amont' }]);
  expect(misspelt.body.decision).toBeUndefined();
  for (const trial of ['', '[]', 'x', '{', 'propose:', 'propose: payment.create'])
    expect((await play({ files, trial })).body.diagnostics, trial).not.toEqual([]);
});

it('decides a trial by the draft, digit for digit', async () => {
  const decide = async (amount: string, draft = files) =>
    (await play({ files: draft, trial: paying(amount) })).body.decision;
  expect(await decide('999.90')).toMatchObject({
    outcome: 'allowed',
    writes: [{ operation: 'create', before: null, after: { amount: '999.90', recipient: 'alice' } }],
  });
  expect(await decide('1000.01')).toMatchObject({
    outcome: 'pending',
    awaiting: [{ approvers: ['finance'] }],
    writes: [{ after: { amount: '1000.01' } }],
  });
  expect(await decide('1000.00000000000000001')).toMatchObject({ outcome: 'denied', writes: [] });
  const stricter = example('payments', (text) => text.replace('amount <= 1000', 'amount <= 10'));
  expect(await decide('11', stricter)).toMatchObject({ outcome: 'pending' });
});

it('runs the test files when asked', async () => {
  expect((await play({ files })).body.tests).toBeUndefined();
  expect((await play({ files, run_tests: true })).body.tests?.passed).toBe(true);
  const looser = example('payments', (text) => text.replace('amount <= 1000', 'amount <= 9000'));
  expect((await play({ files: looser, run_tests: true })).body.tests?.passed).toBe(false);
});

it('reads no stored record, writes nothing and calls nobody', async () => {
  let requests = 0;
  const provider = createServer((_, response) => response.end(String(++requests)));
  await new Promise<void>((resolve) => provider.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => void provider.close());
  const port = String((provider.address() as AddressInfo).port);
  const quote = await service.propose(
    service.token('shop', 'backoffice'),
    'quote.create',
    { customer: 'alice', cap: 50 },
    { id: 'q1' },
  );
  expect(quote.body.outcome).toBe('allowed');
  const stored = () =>
    service.sql(
      'SELECT (SELECT count(*) FROM log_entries) AS log, (SELECT count(*) FROM records) AS records',
    );
  const before = await stored();

  const unseeded = await play({ files, trial: paying('1').replace(/given.*/, '') });
  expect(unseeded.body.decision?.outcome).toBe('denied');
  const refund = await play({
    files: example('refunds', (text) => text.replace('8790', port)),
    sample: { role: 'agent', action: 'refund' },
  });
  expect(refund.body.decision).toMatchObject({ outcome: 'allowed', calls: [{ operation: 'psp.refund' }] });
  expect(await stored()).toEqual(before);
  expect(requests).toBe(0);
});

it.each(['payments', 'starter', 'refunds', 'banking', 'retail'])(
  'fills in samples that pass %s',
  async (name) => {
    const contract = await loadContract(join(paymentsFolder, '..', name));
    const agent = contract.roles.get('agent');
    const actions = [...contract.actions.values()].filter((action) => agent?.grants.has(action.name));
    assert(agent && actions.length > 0);
    for (const action of actions) {
      const outcome = action.name === 'update_password' ? 'pending' : 'allowed';
      expect(runTrial(contract, sampleTrial(contract, agent, action)), action.name).toMatchObject({
        outcome,
      });
    }
  },
);

it('gives as stored only records that the contract would have let in', async () => {
  const text = `
roles: { clerk: { kind: service, grants: { item.delete: true, item.read: true } } }
entities:
  item:
    fields:
      stock: integer
      price: { type: integer, param_binding: { assert: value < 10 } }
      reason: { type: string, optional: true }
    checks: { few: { assert: stock <= 30 } }`;
  const { body } = await play({
    files: [{ path: 'a.yaml', text }],
    sample: { role: 'clerk', action: 'item.delete' },
  });
  expect(body.decision?.writes.map(({ before }) => before)).toEqual([{ stock: 25, price: 1 }]);
});

it('fills in values that fit patterns, ranges and claims', async () => {
  const text = `
actor: { claims: { tenant: { type: string } } }
roles: { clerk: { kind: service, grants: { item.create: record.tenant == actor.tenant } } }
entities:
  item:
    fields:
      tenant: string
      iban: { type: string, pattern: '^[A-Z]{2}[0-9]{2}[A-Z0-9]{11,30}$' }
      code: { type: string, min_length: 12, max_length: 12 }
      rate: { type: decimal, min: 0.01, max: 0.100000000000000001 }
      due: datetime`;
  const { body } = await play({
    files: [{ path: 'a.yaml', text }],
    sample: { role: 'clerk', action: 'item.create' },
  });
  expect(body.diagnostics).toEqual([]);
  expect(body.decision?.outcome).toBe('allowed');
  expect(body.sample).toContain('rate: 0.100000000000000001');
});

it.each([
  {},
  { files, trial: 7 },
  { files, trial: 'x'.repeat(300_000) },
  { files, run_tests: 'yes' },
  { files, sample: { role: 'agent' } },
  { files, sample: { role: 'nobody', action: 'payment.create' } },
  { files, dry_run: true },
])('refuses the malformed body %#', async (body) => {
  expect((await play(body)).body.code).toBe('invalid_request');
});

describe('the thread', () => {
  const light = { kind: 'playground', files, runTests: false } as const;
  const step = '{ propose: quote.create, input: { customer: a, cap: 1 }, repeat: 10000, expect: allowed }';
  const endless = `actors: { a: { roles: [backoffice] } }\ntests: { long: { steps: [${Array(200).fill(step).join()}] } }`;
  const heavy = { ...light, files: [...files, { path: 'long.test.yaml', text: endless }], runTests: true };
  function threadWith(bounds: object) {
    const thread = new JobThread({ ...jobBounds, ...bounds });
    onTestFinished(() => thread.close());
    return thread;
  }

  it('stops a job at its time bound, while proposals are still decided', async () => {
    const job = threadWith({ timeoutMs: 3000, heapMegabytes: 2048 }).run(heavy);
    const proposal = service.propose(service.token('shop', 'backoffice'), 'quote.create', {
      customer: 'a',
      cap: 1,
    });
    expect(await Promise.race([job, proposal])).toMatchObject({ status: 200 });
    await expect(job).rejects.toThrow('more than 3 seconds');
  });

  it('stops a job at its memory bound, and runs the next', async () => {
    const thread = threadWith({ timeoutMs: 50_000, heapMegabytes: 40 });
    const wide = { ...light, files: [{ path: 'a.yaml', text: `roles: [${'[a],'.repeat(400_000)}]` }] };
    const [first, second] = [thread.run(wide), thread.run(light)];
    await expect(first).rejects.toThrow('more than 40 MB');
    expect(await second).toHaveProperty('json');
  });

  it('refuses more jobs than may wait', async () => {
    const thread = threadWith({ maxJobs: 2 });
    const results = await Promise.allSettled([light, light, light].map((job) => thread.run(job)));
    expect(results).toMatchObject([
      { status: 'fulfilled' },
      { status: 'fulfilled' },
      { reason: { code: 'busy' } },
    ]);
  });
});

it('attacks a draft from its test files, and reports their mistakes', async () => {
  const withInvariant = (assert: string) => [
    ...files.filter(({ path }) => !path.includes('.test.')),
    {
      path: 'a.test.yaml',
      text: `actors: { alice: { roles: [agent] } }
given: { quote: { q1: { customer: alice, cap: 2000 } } }
invariants: { little: '${assert}' }`,
    },
  ];
  const draft = withInvariant('sum(records.payment.map(p, p.amount)) <= 1000');
  const { body } = await play({ files: draft, attack: { seed: 7 } });
  expect(body.attack).toMatchObject({ passed: false, seed: 7, invariants: [{ name: 'little' }] });
  expect(body.attack?.invariants[0]?.broken?.test).toContain('propose: payment.create');

  const faulty = await play({ files: withInvariant('size(records.paymant) == 0'), attack: {} });
  expect(faulty.body.attack).toBeUndefined();
  expect(faulty.body.diagnostics).toMatchObject([{ code: 'unknown_entity' }]);
  expect((await play({ files: draft, attack: { seconds: 600 } })).status).toBe(400);
  expect((await play({ files: draft, attack: {} }, 'auditor')).status).toBe(403);
});
