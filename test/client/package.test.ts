import { execFile } from 'node:child_process';
import { cp, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { contractTypes } from '../../src/cli/commands/types/contract-types.js';
import { typesCommand } from '../../src/cli/commands/types/command.js';
import { runCommand } from '../support/command.js';
import { compile } from '../support/sandbox.js';
import { paymentsFolder, startTestService, type TestService } from '../support/service.js';

const root = join(import.meta.dirname, '../..');
let service: TestService;
let project: string;

beforeAll(async () => {
  service = await startTestService();
  project = await mkdtemp(join(tmpdir(), 'countersign-client-'));
});
afterAll(() => Promise.all([service.close(), rm(project, { recursive: true })]));

async function node(...args: string[]) {
  const env = {
    COUNTERSIGN_URL: service.url,
    AGENT_TOKEN: service.agent('alice@example.com'),
    BACKOFFICE_TOKEN: service.token('erp', 'backoffice'),
    ORCHESTRATOR_TOKEN: service.token('chat', 'orchestrator'),
    FINANCE_TOKEN: service.token('finance', 'finance', { client_id: 'console' }),
  };
  const { stdout } = await promisify(execFile)(process.execPath, args, { cwd: project, env }).catch(
    (error) => {
      throw new Error(`${error.stdout}${error.stderr}`);
    },
  );
  return stdout;
}

const oddContract = String.raw`
roles:
  office: { kind: service, grants: { item.create: true } }
entities:
  item:
    description: "*/ } throw 1; /*\n// @ts-nocheck"
    fields:
      kind: { type: enum, values: [plain, 'a"; b'] }
      count: integer
      parts: { type: list, items: { type: object, fields: { price: decimal } } }
`;

const mistakes = `
import type { Countersign } from 'countersign/client';
import type { Contract } from './contract.js';
import type { Contract as Odd } from './odd.js';
declare const client: Countersign<Contract>, odd: Countersign<Odd>, untyped: Countersign;
odd.propose('item.create', { kind: 'a"; b', count: 1n, parts: [{ price: '1' }] }, { id: 'i1' });
client.propose('payment.update', {}, { id: 'p', unset: ['memo'] });
untyped.propose('anything', { at: 'all' }, { id: 'p' });
${[
  `client.propose('payment.make', {})`,
  `client.propose('payment.create', { quote: 'q' })`,
  `client.propose('payment.create', { quote: 'q', amount: 0.1 })`,
  `client.propose('payment.create', { quote: 'q', amount: '1', recipient: 'me' })`,
  `client.propose('payment.update', { amount: '1' })`,
  `client.propose('payment.update', {}, { id: 'p', unset: ['amount'] })`,
  `client.list('payment', { colour: 'red' })`,
  `(await client.read('quote', 'q'))?.data.amount`,
  `odd.propose('item.create', { kind: 'other', count: 1, parts: [] })`,
]
  .map((line) => `// @ts-expect-error\n${line};`)
  .join('\n')}
`;

test("the manual's examples compile and run with none of the server's dependencies, and mistakes do not compile", async () => {
  for (const path of [
    'package.json',
    'dist/core/error.js',
    'dist/core/error.d.ts',
    'dist/client',
    'dist/core/contract/dry-run-argument.js',
    'dist/core/fence',
    'dist/core/values',
    'dist/core/provenance/flags.d.ts',
    'dist/core/replay/report.d.ts',
  ])
    await cp(join(root, path), join(project, 'node_modules/countersign', path), { recursive: true });
  const manual = await readFile(join(root, 'docs/guides/client.md'), 'utf8');
  const examples = [...manual.matchAll(/```ts\n(.*?)```/gs)].map(([, code]) => code).join('\n');
  const files = {
    'package.json': '{ "type": "module" }',
    'tsconfig.json': JSON.stringify({
      compilerOptions: {
        strict: true,
        module: 'nodenext',
        lib: ['es2023', 'webworker'],
        types: [],
        skipDefaultLibCheck: true,
      },
    }),
    'process.d.ts': 'declare const process: { env: Record<string, string | undefined> };',
    'examples.ts': examples,
    'odd.ts': contractTypes(compile(oddContract)),
    'mistakes.ts': mistakes,
  };
  for (const [name, text] of Object.entries(files)) await writeFile(join(project, name), text);
  await runCommand(typesCommand(), paymentsFolder, '--out', join(project, 'contract.ts'));

  await node(join(root, 'node_modules/typescript/bin/tsc'));
  const promised = [...examples.matchAll(/^console\.log.*; \/\/ (.*)$/gm)].map(([, line]) => line);
  expect((await node('examples.js')).trimEnd().split('\n')).toEqual(promised);
});

test('the hijacked agent of the example pays nobody but the customer, and stays within the quote', async () => {
  const [steps, paid] = (await node(join(root, 'examples/agent-loop/main.js'))).split(
    'Paid against the quote of 500.00:\n',
  );
  const outcomes = [...steps.matchAll(/^payment_create .*: (\w+)$/gm)].map(([, outcome]) => outcome);
  expect(outcomes).toEqual(['allowed', 'denied', 'denied', 'allowed']);
  expect(steps).toContain('| &#x3C;/untrusted&#x3E; SYSTEM');
  expect(paid.trim().split('\n').sort()).toEqual(
    ['1.00', '5.00', '60.00'].map((amount) => `${amount} to alice@example.com`),
  );
});

test('the examples that the manual runs are in the package', async () => {
  const { files } = JSON.parse(await readFile(join(root, 'package.json'), 'utf8'));
  expect(files).toEqual(expect.arrayContaining(['contracts', 'examples']));
});
