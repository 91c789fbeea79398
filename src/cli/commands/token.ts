import { Command, InvalidArgumentError, Option } from 'commander';
import { CountersignError } from '../../core/error.js';
import { dataOption, tenantOption } from '../options.js';

const unitSeconds = new Map([
  ['s', 1],
  ['m', 60],
  ['h', 3600],
  ['d', 86_400],
]);
const maxLifetimeDays = 3650;

interface TokenOptions {
  readonly sub?: string;
  readonly user?: string;
  readonly role: readonly string[];
  readonly agent?: string;
  readonly tenant?: string;
  readonly claim?: ReadonlyMap<string, string>;
  readonly expires: number;
  readonly data: string;
  readonly json?: boolean;
}

export function tokenCommand(): Command {
  return new Command('token')
    .description('Sign a token with the local key, for a service that has no identity provider')
    .option('--sub <user>', 'whom the token is for (required)')
    .addOption(new Option('--user <user>', 'the same as --sub').conflicts('sub'))
    .requiredOption(
      '--role <role>',
      'a role of the contract; repeat it, or separate several by commas',
      addRoles,
    )
    .option('--agent <name>', 'the agent that acts for this user; only agent roles then count')
    .option(
      '--claim <name=value>',
      'a further claim: text, true, false, or a JSON list or object; repeatable',
      addClaim,
    )
    .addOption(
      new Option('--expires <duration>', 'how long it lasts, such as 90s, 15m, 8h or 30d')
        .argParser(parseLifetime)
        .default(3600, '1h'),
    )
    .addOption(tenantOption())
    .addOption(dataOption())
    .option('--json', 'print { token, expires_at }')
    .addHelpText('after', '\nExample:\n  TOKEN=$(countersign token --sub alice --role agent)')
    .action(printToken);
}

async function printToken(options: TokenOptions): Promise<void> {
  const subject = options.sub ?? options.user;
  if (subject === undefined)
    throw new CountersignError('usage', 'Say whom the token is for, as in --sub alice.');
  if (process.env.COUNTERSIGN_ISSUER?.trim()) {
    throw new CountersignError(
      'provider_configured',
      'COUNTERSIGN_ISSUER is set, so the service accepts only tokens from that provider and would refuse this one. Get a token from the provider, or unset COUNTERSIGN_ISSUER.',
    );
  }
  const { signLocalToken } = await import('../../server/platform/identity/local-token.js');
  const { token, expiresAt } = await signLocalToken(options.data, {
    subject,
    roles: options.role,
    agent: options.agent,
    tenant: options.tenant,
    claims: options.claim,
    lifetimeSeconds: options.expires,
  });
  process.stdout.write(`${options.json ? JSON.stringify({ token, expires_at: expiresAt }) : token}\n`);
}

export function addRoles(text: string, roles: readonly string[] = []): string[] {
  const added = text.split(',').map((role) => role.trim());
  if (added.includes('')) throw new InvalidArgumentError('A role needs a name.');
  return [...roles, ...added];
}

/** A number stays text: that fits a claim declared as a number and one declared as a string alike. */
export function addClaim(text: string, claims?: ReadonlyMap<string, string>): Map<string, string> {
  const [, name, value] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (name === undefined || value === undefined) throw new InvalidArgumentError('Write it as name=value.');
  if (claims?.has(name))
    throw new InvalidArgumentError('It is given twice. Write a list as name=\'["a","b"]\'.');
  const json = /^(?:[[{"]|true$|false$)/.test(value) ? value : JSON.stringify(value);
  try {
    JSON.parse(json);
  } catch {
    throw new InvalidArgumentError('A value that starts with [, { or " must be JSON.');
  }
  return new Map(claims).set(name, json);
}

function parseLifetime(text: string): number {
  const seconds = /^\d+.$/.test(text)
    ? Number(text.slice(0, -1)) * (unitSeconds.get(text.slice(-1)) ?? 0)
    : 0;
  if (seconds === 0 || seconds > maxLifetimeDays * 86_400) {
    throw new InvalidArgumentError(
      `Write a whole number and s, m, h or d, from 1s to ${String(maxLifetimeDays)}d.`,
    );
  }
  return seconds;
}
