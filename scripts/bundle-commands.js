// Bundles the offline commands and the help into dist/cli/bundles, where src/cli/bundle.ts finds them.
// They are not minified, so a stack trace still names each function, and a comment above it names its source.
import assert from 'node:assert';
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

/** Slow to load, and seldom needed. Each is loaded when one of these names is first used. */
const lazyImports = {
  'node:child_process': ['spawn'],
  ajv: ['Ajv'],
  re2js: ['RE2JS', 'RE2JSException'],
};

const lazyPackages = {
  name: 'lazy-packages',
  setup({ onResolve, onLoad }) {
    const namespace = 'lazy';
    onResolve({ filter: /^[\w:]+$/ }, ({ path, resolveDir, importer }) => {
      // Commander starts processes only for subcommands that are separate programs.
      const isLazy =
        path === 'node:child_process' ? importer.includes('/commander/') : resolveDir.startsWith(dist);
      return isLazy && path in lazyImports ? { path, namespace } : undefined;
    });
    onLoad({ filter: /./, namespace }, ({ path }) => {
      const getters = lazyImports[path].map((name) => `get ${name}() { return require('${path}').${name}; }`);
      return { contents: `module.exports = { ${getters.join()} };`, resolveDir: resolve('.') };
    });
  },
};

/** Decoding UTF-8 takes twice as long as reading the file. esbuild escapes all but comments and regular expressions. */
function inAscii(code) {
  assert.doesNotMatch(code, /\\\P{ASCII}/u, 'The backslash would undo the escape.');
  return code.replace(/[\x80-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

async function bundle(name) {
  const { metafile, outputFiles } = await build({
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
    // Otherwise the text of a String.raw could not be escaped.
    supported: { 'template-literal': false },
    plugins: [lazyPackages, ownModules(name)],
    logOverride: { 'empty-import-meta': 'error', 'ignored-bare-import': 'error' },
    legalComments: 'none',
    metafile: true,
    write: false,
  });
  for (const { path, text } of outputFiles) writeFileSync(path, inAscii(text));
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
