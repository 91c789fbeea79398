#!/usr/bin/env node
import { Command } from 'commander';
import { CountersignError } from '../core/error.js';
import { version } from '../server/platform/version.js';
import { approvalsCommand } from './commands/approvals.js';
import { attackCommand } from './commands/attack.js';
import { auditCommand } from './commands/audit/command.js';
import { backupCommand, restoreCommand } from './commands/backup.js';
import { callsCommand } from './commands/calls.js';
import { checkCommand } from './commands/check.js';
import { connectCommand } from './commands/connect/command.js';
import { consoleCommand } from './commands/console.js';
import { databaseCommand } from './commands/database.js';
import { demoCommand } from './commands/demo/command.js';
import { denialsCommand } from './commands/denials/command.js';
import { freezeCommand } from './commands/freeze.js';
import { tenantsCommand } from './commands/tenants.js';
import { exposureCommand } from './commands/exposure/command.js';
import { activityCommand } from './commands/incident/activity.js';
import { undoCommand } from './commands/incident/undo.js';
import { initCommand } from './commands/init.js';
import { importCommand } from './commands/import/command.js';
import { keysCommand } from './commands/keys.js';
import { mcpCommand } from './commands/mcp/command.js';
import { migrateCommand } from './commands/migrate.js';
import { publishCommand } from './commands/publish/command.js';
import { replayCommand } from './commands/replay/command.js';
import { serveCommand } from './commands/serve/command.js';
import { testCommand } from './commands/test.js';
import { tokenCommand } from './commands/token.js';
import { typesCommand } from './commands/types/command.js';
import { eraseCommand } from './commands/erase.js';

const program = new Command('countersign')
  .description('Stands between AI agents and anything that matters: they propose, a contract decides.')
  .version(version);

// Each command imports what it needs when it runs, so that `check` and `--help` never load the server.
for (const command of [
  serveCommand(),
  initCommand(),
  connectCommand(),
  checkCommand(),
  testCommand(),
  attackCommand(),
  exposureCommand(),
  typesCommand(),
  replayCommand(),
  publishCommand(),
  importCommand(),
  tokenCommand(),
  consoleCommand(),
  mcpCommand(),
  denialsCommand(),
  auditCommand(),
  approvalsCommand(),
  callsCommand(),
  freezeCommand(),
  tenantsCommand(),
  activityCommand(),
  undoCommand(),
  eraseCommand(),
  keysCommand(),
  migrateCommand(),
  backupCommand(),
  restoreCommand(),
  databaseCommand(),
  demoCommand(),
]) {
  program.addCommand(command);
}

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
