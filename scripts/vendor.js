// The service uses a few megabytes of the packages in vendored.json, which take over a hundred when installed:
// query compilers for other databases, a web page, source maps, a hundred countries' schemes. So they are dev dependencies.
// This bundles what dist imports of them into dist/vendor, and points those imports at it.
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { bundledLicences } from './licences.js';

process.chdir(join(import.meta.dirname, '..'));

const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'));
const outdir = 'dist/vendor';
const vendored = readJson('scripts/vendored.json').join('|');
/** A module that `tsc` had no need to write again still has its `#vendor/` from the last build. */
const vendoredImport = new RegExp(
  `(?<=(?:from |import\\()['"])(?:#vendor/)?((?:${vendored})(?:/[^'"]+)?)(?=['"])`,
  'g',
);

/** Node loads the CommonJS builds of these, whose named exports a bundle would lose. */
const esModuleOf = (specifier) =>
  specifier
    .replace('stdnum/lib/cjs/', 'stdnum/lib/esm/')
    .replace(/^@prisma\/client\/runtime\/client$/, '$&.mjs');

const specifiers = new Set();
// Sources are listed, since dist also holds bundles, and modules whose source is gone.
for (const source of readdirSync('src', { recursive: true })) {
  if (!/(?<!\.d)\.ts$/.test(source) || source.startsWith('console/')) continue;
  const file = join('dist', source.replace(/ts$/, 'js'));
  const code = readFileSync(file, 'utf8');
  for (const [, specifier] of code.matchAll(vendoredImport)) specifiers.add(specifier);
  const pointed = code.replace(vendoredImport, '#vendor/$1');
  if (pointed !== code) writeFileSync(file, pointed);
}

rmSync(outdir, { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: [...specifiers].map((out) => ({ in: esModuleOf(out), out })),
  outdir,
  bundle: true,
  splitting: true,
  platform: 'node',
  format: 'esm',
  // The last three are optional peers of @nestjs/swagger, for features that are not used.
  external: [
    ...Object.keys(readJson('package.json').dependencies),
    '@fastify/static',
    'class-transformer',
    'class-validator',
  ],
  legalComments: 'none',
  metafile: true,
});
writeFileSync(join(outdir, 'licences.txt'), bundledLicences(metafile));
