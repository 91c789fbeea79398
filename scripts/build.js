// Builds dist, unless it was built from these very sources. Type errors are for `npm run check:types`.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { chmodSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

process.chdir(join(import.meta.dirname, '..'));

const generatedDir = join('src', 'store', 'generated');

const sources = readdirSync('src', { recursive: true, withFileTypes: true })
  .filter((entry) => entry.isFile() && !entry.parentPath.startsWith(generatedDir))
  .map((entry) => join(entry.parentPath, entry.name))
  .sort();
const isConsole = (path) => path.startsWith(join('src', 'console', '/'));
const serverSources = sources.filter((path) => !isConsole(path));
const clientInputs = ['prisma/schema.prisma', 'package.json'];
const bundlers = ['scripts/vendor.js', 'scripts/vendored.json', 'scripts/bundle-commands.js'];

whenChanged(clientInputs, join(generatedDir, '.fingerprint'), () => node('scripts/generate.js'));
whenChanged(
  [...clientInputs, 'tsconfig.json', 'tsconfig.client.json', ...bundlers, ...serverSources],
  'dist/.fingerprint',
  () => {
    console.error('Building…');
    node('node_modules/typescript/bin/tsc', '--noCheck');
    node('node_modules/typescript/bin/tsc', '--project', 'tsconfig.client.json');
    node('scripts/vendor.js');
    node('scripts/bundle-commands.js');
    chmodSync('dist/cli/main.js', 0o755);
  },
);
// The console imports from the rest of the source too.
whenChanged(['package.json', 'scripts/build-console.js', ...sources], 'dist/.console-fingerprint', () =>
  node('scripts/build-console.js'),
);

function whenChanged(inputs, fingerprintPath, make) {
  const hash = createHash('sha256');
  for (const path of inputs) hash.update(`${path}\0`).update(readFileSync(path)).update('\0');
  const fingerprint = hash.digest('hex');
  if (existsSync(fingerprintPath) && readFileSync(fingerprintPath, 'utf8') === fingerprint) return;
  make();
  writeFileSync(fingerprintPath, fingerprint);
}

/** Standard output is left to the command that is being prepared for. */
function node(...args) {
  execFileSync(process.execPath, args, { stdio: ['ignore', process.stderr, process.stderr] });
}
