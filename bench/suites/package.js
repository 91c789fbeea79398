// What a user meets before the first request: the size of the installed package, and how soon a command ends.
import { execFileSync } from 'node:child_process';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { runProgram } from '../peers/install.js';
import { figure } from '../report.js';
import { runRounds } from '../rounds.js';
import { quantile, ratioOf } from '../summary.js';
import { judge, judgeFigure } from '../targets.js';

const root = join(import.meta.dirname, '../..');
const startsPerRun = 3;
const bare = { name: 'node -e 0', args: ['-e', '0'] };

function commandsOf(packageDir, folder) {
  const contract = join(packageDir, 'contracts/payments');
  return [
    { words: ['token', '--sub', 'alice', '--role', 'agent', '--data', join(folder, 'data')], atMost: 2.5 },
    { words: ['check', contract], atMost: 2.5 },
    { words: ['--version'] },
    { words: ['--help'] },
    { words: ['exposure', contract] },
    { words: ['test', contract] },
  ].map(({ words, atMost }) => ({
    name: words[0],
    args: [join(packageDir, 'dist/cli/main.js'), ...words],
    atMost,
  }));
}

/** A command that fails throws. */
async function timeStarts({ args }, { env }) {
  // Lets a signal be heard between runs.
  await new Promise(setImmediate);
  const timesMs = Array.from({ length: startsPerRun }, () => {
    const startMs = performance.now();
    execFileSync(process.execPath, args, { env });
    return performance.now() - startMs;
  });
  return { ms: quantile(timesMs, 0.5) };
}

/** NODE_EXTRA_CA_CERTS slows every start of Node, the bare one too, which lowers the ratios. So it is a case apart. */
async function measureStarts(context, name, commands) {
  const { NODE_EXTRA_CA_CERTS } = process.env;
  const loads = [{ name, env: {} }];
  if (NODE_EXTRA_CA_CERTS)
    loads.push({ name: `${name}, with NODE_EXTRA_CA_CERTS`, env: { NODE_EXTRA_CA_CERTS } });
  const runs = await runRounds(context, [bare, ...commands], loads, timeStarts);
  const ratio = (load, command) =>
    ratioOf(runs, { case: load.name, of: command.name, to: bare.name, figure: 'ms' });
  const summary = (load, command) => {
    const own = runs.filter((run) => run.case === load.name && run.contender === command.name);
    const ms = quantile(
      own.map((run) => run.ms),
      0.5,
    );
    return `${command.name} ${figure(ms)} ms (${figure(ratio(load, command).median)}×)`;
  };
  return {
    targets: loads.flatMap((load) =>
      commands
        .filter(({ atMost }) => atMost)
        .map((command) =>
          judge(`${load.name}: time, ${command.name} ÷ ${bare.name}`, ratio(load, command), command),
        ),
    ),
    notes: loads.map(
      (load) => `${load.name}: ${[bare, ...commands].map((each) => summary(load, each)).join(', ')}.`,
    ),
  };
}

/** As the README says to: `npm pack`, and `npm install` in a new project. Resolves to its node_modules. */
async function install({ signal }, folder) {
  const project = join(folder, 'project');
  await mkdir(project);
  await writeFile(join(project, 'package.json'), '{}');
  const npm = (cwd, ...args) => runProgram('npm', args, { cwd, signal });
  const { stdout } = await npm(root, 'pack', '--silent', '--ignore-scripts', '--pack-destination', folder);
  await npm(project, 'install', '--no-audit', '--no-fund', join(folder, stdout.trim()));
  return join(project, 'node_modules');
}

async function measureInstalled(context, folder) {
  const modules = await install(context, folder);
  const kibibytes = parseInt((await runProgram('du', ['-sk', modules])).stdout);
  const size = judgeFigure('installed: node_modules on disk, MB', (kibibytes * 1024) / 1e6, { atMost: 220 });
  const starts = await measureStarts(context, 'installed', commandsOf(join(modules, 'countersign'), folder));
  return { ...starts, targets: [size, ...starts.targets] };
}

export async function run(context) {
  const folder = await mkdtemp(join(tmpdir(), 'countersign-bench-'));
  context.cleanUp(() => rm(folder, { recursive: true, force: true, maxRetries: 5 }));
  const { cases } = context.options;
  const parts = [];
  if (cases.includes('start-up'))
    parts.push(await measureStarts(context, 'start-up', commandsOf(root, folder)));
  if (cases.includes('installed')) parts.push(await measureInstalled(context, folder));
  return { targets: parts.flatMap(({ targets }) => targets), notes: parts.flatMap(({ notes }) => notes) };
}
