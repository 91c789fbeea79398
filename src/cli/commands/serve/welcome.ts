import { reportSuspensions } from '../../../core/contract/suspension.js';
import type { Service } from '../../../service.js';
import type { IdentitySettings } from '../../../server/platform/settings/settings.js';
import { defaultDataDir } from '../../../store/data-dir.js';
import { defaultUrl } from '../../options.js';
import { describeSuspension } from '../../show.js';
import { visible } from '../../terminal.js';

/** The address, and commands that can be pasted into a shell as they stand. */
export function welcome(
  { url, contract }: Pick<Service, 'url' | 'contract'>,
  dataDir: string,
  { provider }: IdentitySettings,
): string {
  const roles = [...contract.roles.values()];
  const role = (roles.find(({ kind }) => kind === 'agent') ?? roles[0])?.name ?? 'agent';
  const data = dataDir === defaultDataDir ? '' : ` --data ${shellWord(dataDir)}`;
  const address = url === defaultUrl ? '' : ` --url ${shellWord(url)}`;
  const getToken = provider
    ? [`With a token from ${provider.issuer} in $TOKEN, see what it may propose:`]
    : [
        'In another terminal, in this folder, see what an agent may propose:',
        `  TOKEN=$(npx countersign token --sub alice --role ${shellWord(role)}${data})`,
      ];
  return [
    `Countersign is listening on ${url}`,
    `Contract ${contract.id}`,
    ...reportSuspensions(contract).map((suspension) => visible(describeSuspension(suspension))),
    '',
    ...getToken,
    `  curl -H "Authorization: Bearer $TOKEN" ${shellWord(`${url}/v1/actions`)}`,
    '',
    ...(provider
      ? ['People sign in to the console at:', `  ${url}/console`]
      : ['Get a link that signs you in to the console:', `  npx countersign console${data}${address}`]),
    '',
    'Or watch a hijacked agent being stopped:',
    '  npx countersign demo',
    '',
  ].join('\n');
}

export function shellWord(text: string): string {
  return /^[\w./:-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}
