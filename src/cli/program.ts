import { Command } from 'commander';
import { CountersignError } from '../core/error.js';
import { version } from '../server/platform/version.js';

/** By name, in the order of the help. */
const commands: Readonly<Record<string, () => Promise<Command>>> = {
  serve: async () => (await import('./commands/serve/command.js')).serveCommand(),
  init: async () => (await import('./commands/init.js')).initCommand(),
  connect: async () => (await import('./commands/connect/command.js')).connectCommand(),
  check: async () => (await import('./commands/check.js')).checkCommand(),
  test: async () => (await import('./commands/test.js')).testCommand(),
  attack: async () => (await import('./commands/attack.js')).attackCommand(),
  exposure: async () => (await import('./commands/exposure/command.js')).exposureCommand(),
  types: async () => (await import('./commands/types/command.js')).typesCommand(),
  replay: async () => (await import('./commands/replay/command.js')).replayCommand(),
  publish: async () => (await import('./commands/publish/command.js')).publishCommand(),
  import: async () => (await import('./commands/import/command.js')).importCommand(),
  token: async () => (await import('./commands/token.js')).tokenCommand(),
  console: async () => (await import('./commands/console.js')).consoleCommand(),
  mcp: async () => (await import('./commands/mcp/command.js')).mcpCommand(),
  denials: async () => (await import('./commands/denials/command.js')).denialsCommand(),
  audit: async () => (await import('./commands/audit/command.js')).auditCommand(),
  approvals: async () => (await import('./commands/approvals.js')).approvalsCommand(),
  calls: async () => (await import('./commands/calls.js')).callsCommand(),
  freeze: async () => (await import('./commands/freeze.js')).freezeCommand(),
  tenants: async () => (await import('./commands/tenants.js')).tenantsCommand(),
  activity: async () => (await import('./commands/incident/activity.js')).activityCommand(),
  undo: async () => (await import('./commands/incident/undo.js')).undoCommand(),
  erase: async () => (await import('./commands/erase.js')).eraseCommand(),
  keys: async () => (await import('./commands/keys.js')).keysCommand(),
  migrate: async () => (await import('./commands/migrate.js')).migrateCommand(),
  backup: async () => (await import('./commands/backup.js')).backupCommand(),
  restore: async () => (await import('./commands/backup.js')).restoreCommand(),
  database: async () => (await import('./commands/database.js')).databaseCommand(),
  demo: async () => (await import('./commands/demo/command.js')).demoCommand(),
};

/** Loads only the command that is named. The help, and the hint for a mistyped name, need them all. */
function loadCommands(firstArgument = ''): Promise<Command[]> {
  if (['--version', '-V'].includes(firstArgument)) return Promise.resolve([]);
  const all = Object.entries(commands);
  const named = all.filter(([name]) => name === firstArgument);
  return Promise.all((named.length > 0 ? named : all).map(([, load]) => load()));
}

/** Runs the command that the process's arguments name. */
export async function runProgram(): Promise<void> {
  const program = new Command('countersign')
    .description('Stands between AI agents and anything that matters: they propose, a contract decides.')
    .version(version);
  for (const command of await loadCommands(process.argv[2])) program.addCommand(command);

  // A reader that has seen enough, such as `head`, closes the pipe: that is no failure.
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') throw error;
  });

  try {
    await program.parseAsync();
  } catch (error) {
    if (!(error instanceof CountersignError)) throw error;
    process.stderr.write(`${error.message}\n`);
    process.exitCode = 1;
  }
}
