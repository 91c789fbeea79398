// Peak memory of `countersign import`: node bench/import-memory.js [--seconds N] [--dry-run] [ROWS...]
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createWriteStream } from 'node:fs';
import { chmod, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { startServerProcess } from './server-process.js';

const pathTo = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const command = pathTo('../dist/cli/main.js');

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: { seconds: { type: 'string', default: '3600' }, 'dry-run': { type: 'boolean' } },
});
const sizes = positionals.length > 0 ? positionals.map(Number) : [10_000, 1_000_000];

// Loaded into the command. Its progress bar tells how far a run came that was cut short.
const probe = `
  import { writeSync } from 'node:fs';
  process.stderr.isTTY = true;
  process.on('SIGTERM', () => process.exit(0));
  process.on('exit', () => writeSync(3, String(process.resourceUsage().maxRSS)));`;

function* quotes(count) {
  yield 'id,customer,cap\n';
  for (let row = 0; row < count; row++) yield `q${count}-${row},customer${row % 5000},${row % 900}.50\n`;
}

async function measure(folder, port, rows) {
  const file = join(folder, `${rows}.csv`);
  await pipeline(quotes(rows), createWriteStream(file));
  const service = ['--url', `http://127.0.0.1:${port}`, '--data', join(folder, 'data'), '--role', 'seeder'];
  const args = ['import', 'quote', file, ...service, ...(options['dry-run'] ? ['--dry-run'] : [])];
  const startMs = performance.now();
  const child = spawn(
    process.execPath,
    ['--import', `data:text/javascript,${encodeURIComponent(probe)}`, command, ...args],
    {
      env: {},
      stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
      timeout: Number(options.seconds) * 1000,
    },
  );
  const last = [];
  for (const stream of [1, 2, 3]) child.stdio[stream].on('data', (text) => (last[stream] = String(text)));
  const [code] = await once(child, 'close');
  if (code !== 0) throw new Error(`The import failed: ${last[2]}`);
  return {
    rows,
    'peak MiB': Math.round(Number(last[3]) / 1024),
    seconds: Math.round((performance.now() - startMs) / 1000),
    result: last[1]?.trim() ?? `cut short at: ${last[2].split('[K').at(-1)}`,
  };
}

const folder = await mkdtemp(join(tmpdir(), 'countersign-bench-'));
const cleanUps = [() => rm(folder, { recursive: true, force: true })];
try {
  // Under root, PostgreSQL runs as another user.
  await chmod(folder, 0o755);
  const { port } = await startServerProcess({
    args: [command, 'serve', '--contracts', pathTo('contract'), '--data', join(folder, 'data')],
    env: { PATH: process.env.PATH },
    logFile: join(folder, 'service.log'),
    cleanUp: (step) => cleanUps.unshift(step),
  });
  const results = [];
  for (const rows of sizes) results.push(await measure(folder, port, rows));
  console.table(results);
} finally {
  for (const step of cleanUps) await step();
}
