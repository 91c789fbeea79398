#!/usr/bin/env node
import { Command } from 'commander';
import { CountersignError } from '../core/error.js';
import { version } from '../server/platform/version.js';
import { approvalsCommand } from './approvals.js';
import { auditCommand } from './audit.js';
import { callsCommand } from './calls.js';
import { checkCommand } from './check.js';
import { consoleCommand } from './console.js';
import { databaseCommand } from './database.js';
import { demoCommand } from './demo.js';
import { denialsCommand } from './denials.js';
import { freezeCommand } from './freeze.js';
import { exposureCommand } from './exposure.js';
import { initCommand } from './init.js';
import { importCommand } from './import.js';
import { keysCommand } from './keys.js';
import { mcpCommand } from './mcp.js';
import { migrateCommand } from './migrate.js';
import { publishCommand } from './publish.js';
import { serveCommand } from './serve.js';
import { testCommand } from './test.js';
import { tokenCommand } from './token.js';
import { typesCommand } from './types.js';

const program = new Command('countersign')
  .description('Stands between AI agents and anything that matters: they propose, a contract decides.')
  .version(version);

// Each command imports what it needs when it runs, so that `check` and `--help` never load the server.
for (const command of [
  serveCommand(),
  initCommand(),
  checkCommand(),
  testCommand(),
  exposureCommand(),
  typesCommand(),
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
  keysCommand(),
  migrateCommand(),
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
