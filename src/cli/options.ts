import { InvalidArgumentError, Option, type Command } from 'commander';
import { defaultDataDir } from '../store/data-dir.js';
import { CountersignError } from '../core/error.js';

export const defaultPort = 8787;
export const defaultUrl = `http://127.0.0.1:${defaultPort}`;
const maxPort = 65_535;

export interface ServiceOptions {
  readonly url: string;
  readonly token?: string;
  readonly role: string | WantedRole;
  readonly data: string;
  readonly tenant?: string;
}

/** Stands for the role while `--role` is not given. */
export interface WantedRole {
  /** Taken if no other role does better. */
  readonly usual: string;
  /** What the command would use, or `approver`, which no grant names. */
  readonly grants: readonly string[] | 'approver';
}

export function dataOption(): Option {
  return new Option('--data <dir>', "the service's data folder, which holds the local key").default(
    defaultDataDir,
  );
}

export function tenantOption(): Option {
  return new Option('--tenant <name>', 'the tenant of a token signed with the local key');
}

export function urlOption(): Option {
  return new Option('--url <url>', 'the service').env('COUNTERSIGN_URL').default(defaultUrl);
}

/** Adds the options that `connect` reads. */
export function withServiceOptions(command: Command, usual: string, grants: WantedRole['grants']): Command {
  return command
    .addOption(urlOption())
    .addOption(
      new Option('--token <jwt>', 'a token; without one, a short one is signed with the local key').env(
        'COUNTERSIGN_TOKEN',
      ),
    )
    .addOption(
      new Option('--role <role>', 'the role of a token signed with the local key').default(
        { usual, grants },
        `${usual}, or another that may do this`,
      ),
    )
    .addOption(tenantOption())
    .addOption(dataOption());
}

export function restartOption(): Option {
  return new Option(
    '--restart <name>',
    'let this limit or anchor start afresh if its history cannot be carried over; may be repeated',
  ).argParser(collect);
}

/** Reads an option that may be repeated. */
export function collect(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}

export function readPort(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= maxPort) return Number(text);
  throw new InvalidArgumentError(`Give a whole number from 0 to ${String(maxPort)}.`);
}

export function serviceUrl(text: string): URL {
  const url = URL.parse(text);
  if (!url || !['http:', 'https:'].includes(url.protocol) || url.username || url.password) {
    throw new CountersignError(
      'usage',
      '--url must be an address such as http://127.0.0.1:8787, with no password.',
    );
  }
  return url;
}
