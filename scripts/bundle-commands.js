// Bundles the offline commands and the help into dist/cli/bundles, where src/cli/bundle.ts finds them.
// They are not minified, so a stack trace still names each function, and a comment above it names its source.
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join, relative, resolve } from 'node:path';
import { build } from 'esbuild';
import { bundlesDir } from '../dist/cli/bundle.js';
import { bundledLicences } from './licences.js';

process.chdir(join(import.meta.dirname, '..'));

const dist = resolve('dist');
const program = join(dist, 'cli/program.js');
const scratch = mkdtempSync(join(tmpdir(), 'countersign-build-'));

/** V8 compiles a function when it is first called, so each bundle is run once, with these arguments. */
const trialArguments = {
  help: [],
  token: ['--sub', 'alice', '--role', 'agent', '--data', scratch],
  check: ['contracts/retail'],
  test: ['contracts/banking'],
  exposure: ['contracts/retail'],
};

/** The help loads every command and runs none. Any other bundle holds one command, with all that it may load. */
function isNeeded(name, { importer, path }) {
  if (name === 'help') return importer === program;
  return importer !== program || [`./commands/${name}.js`, `./commands/${name}/command.js`].includes(path);
}

const ownModules = (name) => ({
  name: 'own-modules',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /./ }, (request) => {
      const { kind, path, resolveDir } = request;
      if (!resolveDir.startsWith(dist)) return undefined;
      if (kind === 'dynamic-import' && !isNeeded(name, request)) return { external: true };
      // A module of which the command uses nothing is left out, with the packages that it imports.
      return path.startsWith('.') ? { path: join(resolveDir, path), sideEffects: false } : undefined;
    });
    // Paths stay relative to where each module really is.
    onLoad({ filter: /\.js$/ }, ({ path }) => {
      if (!path.startsWith(dist)) return undefined;
      const url = `new URL(${JSON.stringify(relative(join(dist, 'cli'), path))}, bundleUrl).href`;
      return { contents: readFileSync(path, 'utf8').replaceAll('import.meta.url', url) };
    });
  },
});

async function bundle(name) {
  const { metafile } = await build({
    stdin: {
      contents: `import { runProgram } from './${basename(program)}'; runProgram();`,
      resolveDir: join(dist, 'cli'),
    },
    outfile: join(bundlesDir, `${name}.js`),
    bundle: true,
    platform: 'node',
    format: 'cjs',
    banner: { js: "(function (require, bundleUrl) { 'use strict';" },
    footer: { js: '})' },
    // Its default build loads its own files in a way that a bundler cannot follow.
    alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' },
    plugins: [ownModules(name)],
    logOverride: { 'empty-import-meta': 'error', 'ignored-bare-import': 'error' },
    legalComments: 'none',
    metafile: true,
  });
  return metafile;
}

/** The command's verdict is no matter: an example contract that is being edited must not fail the build. */
function saveBytecode(name) {
  const trial = [join(import.meta.dirname, 'save-bytecode.js'), name, ...trialArguments[name]];
  spawnSync(process.execPath, trial, { env: {}, stdio: ['ignore', 'ignore', 'inherit'] });
}

try {
  rmSync(bundlesDir, { recursive: true, force: true });
  mkdirSync(bundlesDir);
  const names = Object.keys(trialArguments);
  writeFileSync(join(bundlesDir, 'licences.txt'), bundledLicences(...(await Promise.all(names.map(bundle)))));
  names.forEach(saveBytecode);
} finally {
  rmSync(scratch, { recursive: true });
}
