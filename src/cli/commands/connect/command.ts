import { Command, InvalidArgumentError } from 'commander';
import type { PostgresOptions } from './postgres/connect-postgres.js';
import type { ToolOptions } from './tools/connect-tools.js';

export function connectCommand(): Command {
  return new Command('connect')
    .description('Write a part of a contract from a system that you already have')
    .addCommand(
      new Command('postgres')
        .description("Write entities for the tables in DATABASE_URL's database, or bring them up to date")
        .requiredOption('--out <dir>', "the contract's folder")
        .option('--schema <name>', 'the schema to read', 'public')
        .option('--tables <a,b>', 'only these tables and views; may be repeated', addNames)
        .action(async (options: PostgresOptions) => {
          const { connectPostgres } = await import('./postgres/connect-postgres.js');
          await connectPostgres(options);
        }),
    )
    .addCommand(
      toolsCommand('mcp')
        .description('Pin the tools of the MCP server at COUNTERSIGN_CONNECTOR_<NAME>_URL or _COMMAND')
        .action(async (name: string, options: ToolOptions) => {
          const { connectMcp } = await import('./tools/connect-mcp.js');
          await connectMcp(name, options);
        }),
    )
    .addCommand(
      toolsCommand('openapi')
        .description('Pin the operations of an OpenAPI 3.0 or 3.1 description')
        .argument('<file>', 'the description, as JSON or YAML')
        .action(async (name: string, file: string, options: ToolOptions) => {
          const { connectOpenApi } = await import('./tools/connect-openapi.js');
          await connectOpenApi(name, file, options);
        }),
    );
}

function toolsCommand(kind: string): Command {
  return new Command(kind)
    .argument('<name>', "the connector's name", readName)
    .requiredOption('--out <dir>', "the contract's folder")
    .option('--only <a,b>', 'only these operations; may be repeated', addNames)
    .option('--secret <name>', 'the secret that the connector sends as its credential', readName)
    .option('--check', 'write nothing, and fail if the operations are no longer as they were pinned');
}

function readName(text: string): string {
  if (/^[a-z][a-z\d_]{0,39}$/.test(text)) return text;
  throw new InvalidArgumentError('Start with a-z and go on with a-z, 0-9 or _, up to 40 characters.');
}

function addNames(text: string, earlier: readonly string[] = []): string[] {
  const names = text
    .split(',')
    .map((name) => name.trim())
    .filter((name) => name !== '');
  if (names.length === 0) throw new InvalidArgumentError('Name at least one.');
  return [...earlier, ...names];
}
