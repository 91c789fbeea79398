// Bundles the console into dist/console: one page, and assets whose names hold a hash of their content.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { build } from 'esbuild';
import { bundledLicences } from './licences.js';

process.chdir(join(import.meta.dirname, '..'));

const outdir = 'dist/console';
const entryPoints = ['src/console/main.tsx', 'src/console/icon.svg'];

const { outputFiles, metafile } = await build({
  entryPoints,
  outdir,
  publicPath: '/console/assets',
  entryNames: '[name]-[hash]',
  chunkNames: '[name]-[hash]',
  loader: { '.svg': 'copy', '.woff2': 'file' },
  target: ['chrome120', 'firefox121', 'safari17.2'],
  format: 'esm',
  bundle: true,
  splitting: true,
  minify: true,
  legalComments: 'none',
  metafile: true,
  write: false,
});

// The entry's style sheet holds those of the lazy pages too.
const [script, { cssBundle }] = outputOf(entryPoints[0]);
const assets = { script, styles: cssBundle, icon: outputOf(entryPoints[1])[0] };
const page = readFileSync('src/console/index.html', 'utf8').replace(
  /\{(script|styles|icon)\}/g,
  (_, name) => `/console/assets/${basename(assets[name])}`,
);

rmSync(outdir, { recursive: true, force: true });
mkdirSync(outdir, { recursive: true });
for (const { path, contents } of outputFiles) {
  if (!path.endsWith('.css') || basename(path) === basename(cssBundle)) writeFileSync(path, contents);
}
writeFileSync(join(outdir, 'index.html'), page);
writeFileSync(join(outdir, 'licences.txt'), bundledLicences(metafile));

function outputOf(source) {
  return Object.entries(metafile.outputs).find(
    ([, { entryPoint, inputs }]) => entryPoint === source || source in inputs,
  );
}
