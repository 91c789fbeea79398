import { Command, Option } from 'commander';
import { createLink, linkLifetimeMinutes } from '../../server/api/console/one-time-link.js';
import type { SignInMethod } from '../../server/api/console/sign-in-method.js';
import { CountersignError } from '../../core/error.js';
import { connect } from '../connect.js';
import { dataOption, tenantOption, urlOption } from '../options.js';
import { visible } from '../terminal.js';
import { addClaim, addRoles } from './token.js';
import type { Me } from '../../server/api/console/me.controller.js';

const sessionLifetimeSeconds = 8 * 3600;

interface ConsoleOptions {
  readonly sub: string;
  readonly role?: readonly string[];
  readonly claim?: ReadonlyMap<string, string>;
  readonly tenant?: string;
  readonly url: string;
  readonly data: string;
}

export function consoleCommand(): Command {
  return new Command('console')
    .description(
      'Print a one-time link that signs in to the console, for a service with no identity provider',
    )
    .option('--sub <user>', 'who signs in', 'local-user')
    .addOption(
      new Option('--role <role>', 'a human role; repeatable (default: all of them)').argParser(addRoles),
    )
    .option('--claim <name=value>', 'a further claim, as for `token`; repeatable', addClaim)
    .addOption(tenantOption())
    .addOption(urlOption())
    .addOption(dataOption())
    .action(printLink);
}

async function printLink({
  sub: subject,
  role,
  claim: claims,
  tenant,
  url,
  data,
}: ConsoleOptions): Promise<void> {
  const client = await connect({ url, data, tenant, role: 'none' }).catch((error: unknown) => {
    if (!(error instanceof CountersignError) || error.code !== 'token_required') throw error;
    throw new CountersignError(
      'no_local_key',
      `A link needs a service on loopback that has no identity provider, and its local key in ${data} (see --data). With a provider, open /console and sign in there.`,
    );
  });
  const signIn = await client.request<SignInMethod>('GET', '/console/sign-in');
  if (signIn.method !== 'link') {
    const address = new URL('/console', url).href;
    throw new CountersignError(
      'provider_configured',
      `This service has an identity provider. Sign in at ${address}`,
    );
  }
  // A link made in another service's data folder would fail only in the browser, and not say why.
  const me = await client.request<Me>('GET', '/v1/me');

  const roles = role ?? signIn.roles;
  if (roles.length === 0 || roles.some((name) => !signIn.roles.includes(name))) {
    const known = visible(signIn.roles.join(', ')) || 'none, so add one with `kind: human`';
    throw new CountersignError('usage', `The console takes human roles. The contract has: ${known}.`);
  }
  const { signLocalToken } = await import('../../server/platform/identity/local-token.js');
  const { token } = await signLocalToken(data, {
    subject,
    roles,
    claims,
    tenant: me.tenant?.name,
    lifetimeSeconds: sessionLifetimeSeconds,
  });
  const link = await createLink(data, url, token);
  const who = visible(`${subject} (${roles.join(', ')})`);
  process.stderr.write(`This link signs in ${who}. It works once, within ${linkLifetimeMinutes} minutes.\n`);
  process.stdout.write(`${link}\n`);
}
