import { Command, InvalidArgumentError } from 'commander';
import type { PostgresOptions } from './postgres/connect-postgres.js';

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
    );
}

function addNames(text: string, earlier: readonly string[] = []): string[] {
  const names = text
    .split(',')
    .map((name) => name.trim())
    .filter((name) => name !== '');
  if (names.length === 0) throw new InvalidArgumentError('Name at least one table.');
  return [...earlier, ...names];
}
