import { isAscii } from 'node:buffer';
import { spawnSync } from 'node:child_process';
import { createPublicKey } from 'node:crypto';
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from 'esbuild';
import { compactVerify } from 'jose';
import { afterAll, expect, test } from 'vitest';

const root = join(import.meta.dirname, '../..');
const scratch = mkdtempSync(join(tmpdir(), 'countersign-bundle-'));
afterAll(() => rmSync(scratch, { recursive: true }));

const launcher = ['package.json', 'dist/cli/main.js', 'dist/cli/bundle.js'];

/** A package of only these files, so a command that loads any other fails. */
function packageOf(...paths) {
  const folder = mkdtempSync(join(scratch, 'package-'));
  for (const path of paths) cpSync(join(root, path), join(folder, path), { recursive: true });
  return folder;
}

function node(...args) {
  const { status, stdout, stderr } = spawnSync(process.execPath, args, {
    cwd: root,
    env: {},
    encoding: 'utf8',
  });
  return { status, stdout, stderr };
}

const countersign = (folder, ...args) => node(join(folder, 'dist/cli/main.js'), ...args);
const bundled = packageOf(...launcher, 'dist/cli/bundles');

const unbundled = join(scratch, 'unbundled.mjs');
writeFileSync(
  unbundled,
  `(await import(${JSON.stringify(join(root, 'dist/cli/program.js'))})).runProgram();`,
);

const faulty = mkdtempSync(join(scratch, 'contract-'));
writeFileSync(
  join(faulty, 'a.yaml'),
  'roles:\n  agent: { kind: agnet, grants: { note.create: “a” ≠ 1 } }\nentities:\n  note: { fields: { text: string } }\n',
);

const patterned = mkdtempSync(join(scratch, 'contract-'));
writeFileSync(
  join(patterned, 'a.yaml'),
  `entities:
  note:
    fields:
      unclosed: { type: string, pattern: '(é' }
      misfit: { type: string, pattern: '^é+$', default: e }
`,
);

test.each([
  [1, []],
  [0, ['--help']],
  [0, ['help', 'serve']],
  [0, ['check', 'contracts/payments']],
  [1, ['check', faulty]],
  [1, ['check', patterned]],
  [1, ['check', 'missing', '--json']],
  [0, ['test', 'contracts/screened']],
  [0, ['exposure', 'contracts/banking']],
  [1, ['token', '--sub', 'alice', '--role', 'agent', '--claim', 'sub=bob']],
])('a bundle needs no other file, and exits with %i as its modules do: %j', (status, args) => {
  const result = countersign(bundled, ...args);
  expect(result).toEqual(node(unbundled, ...args));
  expect(result.status).toBe(status);
});

test("the bundled token is signed with the data folder's key", async () => {
  const data = join(scratch, 'data');
  const { stdout } = countersign(bundled, 'token', '--sub', 'alice', '--role', 'agent', '--data', data);
  const { payload } = await compactVerify(
    stdout.trim(),
    createPublicKey(readFileSync(join(data, 'token-key.pem'))),
  );
  expect(JSON.parse(Buffer.from(payload).toString())).toMatchObject({ sub: 'alice', roles: ['agent'] });
});

test.each([
  ['token', ['commander', 'jose', 'jsonc-parser']],
  [
    'check',
    [
      '@marcbachmann/cel-js',
      'ajv',
      'canonicalize',
      'commander',
      'decimal.js',
      'fastest-levenshtein',
      're2js',
      'yaml',
    ],
  ],
])('%s holds only the dependencies that it needs', (name, needed) => {
  const { dependencies } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  const code = readFileSync(join(root, `dist/cli/bundles/${name}.js`), 'utf8');
  expect(Object.keys(dependencies).filter((each) => code.includes(`// node_modules/${each}/`))).toEqual(
    needed,
  );
});

test('checking a plain contract loads nothing for starting processes, and no bundle needs decoding', () => {
  const probe = join(bundled, 'probe.cjs');
  writeFileSync(probe, `process.on('exit', () => console.log(process.moduleLoadList.join('\\n')));`);
  const { stdout } = node('-r', probe, join(bundled, 'dist/cli/main.js'), 'check', 'contracts/payments');
  expect(stdout).toContain('NativeModule crypto');
  expect(stdout).not.toContain('NativeModule child_process');
  const bundles = join(bundled, 'dist/cli/bundles');
  for (const file of readdirSync(bundles).filter((name) => name.endsWith('.js')))
    expect(isAscii(readFileSync(join(bundles, file))), file).toBe(true);
});

test('the help holds no server', () => {
  const held = new Set(
    readFileSync(join(root, 'dist/cli/bundles/help.js'), 'utf8').match(
      /(?<=\/\/ (node_modules|dist\/vendor)\/)[@\w-]+/g,
    ),
  );
  expect(held).toContain('commander');
  expect(['@nestjs', '@prisma', '@opentelemetry', 'pg'].filter((name) => held.has(name))).toEqual([]);
});

test('V8 accepts the saved bytecode, and a command runs as well with bytecode that is missing or not its own', () => {
  const folder = packageOf(...launcher, 'dist/cli/bundles');
  const probe = join(folder, 'probe.js');
  writeFileSync(
    probe,
    `import { bundleFor, runBundle } from './dist/cli/bundle.js';
     console.log('rejected:', runBundle(bundleFor('check')).cachedDataRejected);`,
  );
  const check = () => node(probe, 'check', 'contracts/payments').stdout;
  const bundles = join(folder, 'dist/cli/bundles');
  const bytecodeOf = (name) =>
    join(
      bundles,
      readdirSync(bundles).find((file) => file.startsWith(`${name}.js.`)),
    );

  expect(check()).toMatch(/^rejected: false\nThe contract is valid/);
  cpSync(bytecodeOf('token'), bytecodeOf('check'));
  expect(check()).toMatch(/^rejected: true\nThe contract is valid/);
  rmSync(bytecodeOf('check'));
  expect(check()).toMatch(/^rejected: undefined\nThe contract is valid/);
});

test('the version loads no command, and a command that is not bundled loads no other', () => {
  const folder = packageOf(
    ...launcher,
    'node_modules/commander',
    'dist/cli/program.js',
    'dist/cli/commands/migrate.js',
    'dist/cli/options.js',
    'dist/store/data-dir.js',
    'dist/core/error.js',
    'dist/server/platform/version.js',
  );
  expect(countersign(folder, '--version').stdout).toMatch(/^\d+\.\d+\.\d+\n$/);
  expect(countersign(folder, 'migrate', '--help').stdout).toContain('Usage: countersign migrate');
});

test('a mistyped command is told the right one', () => {
  expect(countersign(root, 'chekc').stderr).toContain('Did you mean check?');
});

test('the built modules import only what an installed package has', async () => {
  const { dependencies, peerDependencies } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  const { metafile } = await build({
    absWorkingDir: root,
    entryPoints: ['dist/cli/program.js', 'dist/screening/inspect.js'],
    outdir: scratch,
    bundle: true,
    packages: 'external',
    platform: 'node',
    format: 'esm',
    write: false,
    metafile: true,
  });
  const imported = Object.values(metafile.inputs)
    .flatMap(({ imports }) => imports)
    .filter(({ external, path }) => external && !isBuiltin(path) && !path.startsWith('<'))
    .map(({ path }) => /^(@[^/]+\/)?[^/]+/.exec(path)[0]);
  // @nestjs/swagger asks for these only in features that are not used.
  const optional = ['@fastify/static', 'class-transformer', 'class-validator'];
  const available = [...Object.keys({ ...dependencies, ...peerDependencies }), ...optional];
  expect(imported).toContain('pg');
  expect(imported.filter((name) => !available.includes(name))).toEqual([]);
});
