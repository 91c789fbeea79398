import { describe, expect, onTestFinished, test } from 'vitest';
import { previewOf } from '../../../../src/cli/commands/publish/preview.js';
import { maxDiagnostics } from '../../../../src/core/contract/bounds.js';
import { compileContract, compileStoredContract } from '../../../../src/core/compile.js';
import { OwnRecords } from '../../../../src/store/records/own-records.js';
import { activateContract } from '../../../../src/store/contracts/activation.js';
import { ContractStore } from '../../../../src/store/contracts/contract-store.js';
import { openDatabase } from '../../../../src/store/postgres/database.js';
import { openKeyring } from '../../../../src/store/keys/keyring.js';
import { createTestDatabase } from '../../../support/database.js';
import { spawnService, startTestService, testMasterKey } from '../../../support/service.js';

/** 0.1.0 accepted this, although an agent can raise the cap on its own spending. */
const faulty = `
roles:
  agent: { kind: agent, grants: { budget.read: true, budget.update: { fields: [cap, spent] }, note.create: true } }
  backoffice: { kind: service, grants: { budget.create: true, budget.update: true } }
  operator: { kind: human, grants: { contract.publish: true, audit.read: true } }
entities:
  budget:
    fields: { cap: integer, spent: integer }
    checks:
      within: { assert: spent <= cap }
  note:
    fields: { text: string }
`;
const mended = faulty.replace('[cap, spent]', '[spent]');
const filesOf = (text: string) => [{ path: 'contract.yaml', text }];

/** A database on which a more lenient version has activated these contracts in turn. */
async function activatedEarlier(texts: string[], how = 'start') {
  const { url } = await createTestDatabase();
  const database = await openDatabase({ url });
  const keyring = await openKeyring(database, Buffer.from(testMasterKey, 'base64'));
  for (const text of texts) {
    const contract = { ...compileStoredContract(filesOf(text)).contract, suspensions: undefined };
    await activateContract(
      { database, records: new OwnRecords(database, keyring), contracts: new ContractStore(database) },
      contract,
      { how },
    );
  }
  await database.close();
  return url;
}

describe('the compiler', () => {
  test('refuses new files for what it only suspends in stored ones', () => {
    const { diagnostics } = compileContract(filesOf(faulty));
    expect(compileStoredContract(filesOf(faulty)).contract.suspensions).toEqual([
      { actions: ['budget.update'], agentsOnly: true, diagnostic: diagnostics[0] },
    ]);
    expect(compileStoredContract(filesOf(mended)).contract.suspensions).toBeUndefined();
  });

  test('suspends every action for an error that does not say what it concerns', () => {
    const text = `${mended}limits: { within: { count: note.create, per: actor.id, max: 1, window: 1h } }`;
    const { actions, suspensions } = compileStoredContract(filesOf(text)).contract;
    expect(suspensions).toEqual([{ actions: [...actions.keys()], diagnostic: expect.anything() }]);
  });

  test('suspends past the number of errors at which a check stops', () => {
    const names = Array.from({ length: maxDiagnostics + 2 }, (_, n) => `budget_${n}`);
    const text = JSON.stringify({
      roles: {
        agent: {
          kind: 'agent',
          grants: Object.fromEntries(names.map((name) => [`${name}.update`, { fields: ['cap', 'spent'] }])),
        },
      },
      entities: Object.fromEntries(
        names.map((name) => [
          name,
          { fields: { cap: 'integer', spent: 'integer' }, checks: { within: { assert: 'spent <= cap' } } },
        ]),
      ),
    });
    expect(compileContract(filesOf(text)).diagnostics.map(({ code }) => code)).toContain('too_many_errors');
    const { suspensions } = compileStoredContract(filesOf(text)).contract;
    expect(new Set(suspensions.flatMap(({ actions }) => actions)).size).toBe(names.length);
  });
});

test('`serve` starts on the active folder, denies only what is concerned, says why, and takes a mended contract', async () => {
  const service = await spawnService({ contract: faulty, databaseUrl: await activatedEarlier([faulty]) });
  onTestFinished(() => service.close());
  const [agent, office] = [service.agent('ann'), service.token('office', 'backoffice')];
  const operator = service.token('olga', 'operator', { client_id: 'console' });
  const get = (path: string) => service.call(operator, 'GET', `/v1/${path}`);
  const spend = () => service.propose(agent, 'budget.update', { spent: 5 }, { id: 'b' });

  expect((await service.propose(office, 'budget.create', { cap: 5, spent: 0 }, { id: 'b' })).status).toBe(
    200,
  );
  expect((await service.propose(office, 'budget.update', { cap: 10 }, { id: 'b' })).status).toBe(200);
  expect((await service.propose(agent, 'note.create', { text: 'hello' })).status).toBe(200);
  const { body: denied } = await spend();
  expect(denied).toMatchObject({ outcome: 'denied', findings: [{ stage: 'authz', rule: 'suspended' }] });
  expect((await get('denials')).body.items).toMatchObject([{ decision: denied.id, rule: 'suspended' }]);

  const why = {
    code: 'writable_anchor',
    file: 'contract.yaml',
    actions: ['budget.update'],
    agents_only: true,
  };
  const lines = service.logs().trim().split('\n');
  expect(lines.map((line) => JSON.parse(line)).filter(({ level }) => level === 'error')).toMatchObject([why]);
  const { body: active } = await get('contracts/active');
  expect(active.suspensions).toMatchObject([why]);
  expect(previewOf(active, compileContract(filesOf(mended)).contract)).toMatchObject({
    widenings: [],
    warnings: [expect.stringContaining('agents are denied budget.update')],
  });

  const publish = (text: string) => service.call(operator, 'POST', '/v1/contracts', { files: filesOf(text) });
  expect((await publish(faulty)).status).toBe(422);
  expect((await publish(mended)).status).toBe(200);
  expect((await spend()).status).toBe(200);
  expect((await get('contracts/active')).body.suspensions).toEqual([]);
  for (const path of [`proposals/${denied.id}`, `contracts/${active.id}`, `contracts/${active.id}/exposure`])
    expect((await get(path)).status, path).toBe(200);
});

test('a folder with such an error is not activated, even if it once was', async () => {
  const databaseUrl = await activatedEarlier([faulty, mended]);
  await expect(spawnService({ contract: faulty, databaseUrl })).rejects.toThrow('writable_anchor');
});

test('a folder with such an error does not stop the start once `publish` has taken over from it', async () => {
  const service = await spawnService({
    contract: faulty,
    databaseUrl: await activatedEarlier([mended], 'publish'),
  });
  onTestFinished(() => service.close());
  expect(service.logs()).toContain('differs from the active contract');
});

test('a mended folder replaces the suspended contract at the start', async () => {
  const service = await startTestService({ contract: mended, databaseUrl: await activatedEarlier([faulty]) });
  onTestFinished(() => service.close());
  const { body } = await service.propose(service.agent('ann'), 'budget.update', { spent: 1 }, { id: 'none' });
  expect(body.findings).toMatchObject([{ rule: 'grant' }]);
});
