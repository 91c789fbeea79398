import type { Tenancy } from '../../../core/analysis/checks/check-namesakes.js';
import type { Connector } from '../../../core/contract/connector.js';
import { secretVariable } from '../../platform/settings/outbound-settings.js';
import type { Settings } from '../../platform/settings/settings.js';
import type { OutboundSettings } from '../../platform/settings/tenant-outbound.js';
import { valueOf } from './secrets.js';

/** An account is shared if the settings let two tenants reach it. `undefined` for an installation with no tenants. */
export function tenancyOf(settings: Settings): Tenancy | undefined {
  const { tenants, userClaim } = settings.identity;
  if (!tenants) return undefined;
  const { named, others = settings } = settings.tenantOutbound ?? {};
  // `others` stands for any number of tenants.
  const ofTenants = [settings, others, others, ...(named?.values() ?? [])];
  const known = new WeakMap<Connector, boolean>();
  return {
    tenantClaim: tenants.claim,
    userClaim,
    globalClaims: tenants.globalClaims,
    isShared(connector) {
      if (!known.has(connector)) {
        const accounts = ofTenants.flatMap((each) => accountAt(connector, each) ?? []);
        known.set(connector, new Set(accounts).size < accounts.length);
      }
      return known.get(connector) === true;
    },
  };
}

/** The same text for the same address and credential. `undefined` if either is lacking, so that nothing can be sent. */
function accountAt(
  { name, url, auth }: Connector,
  { connectors, secrets }: OutboundSettings,
): string | undefined {
  const set = connectors.get(name);
  if (set?.program) return JSON.stringify([set.program.command, Object.entries(set.program.env).sort()]);
  const address = set?.url ?? url;
  const secret = auth && secrets.find(({ variable }) => variable === secretVariable(auth.secret));
  if (address === undefined || (auth && !secret)) return undefined;
  const tokenUrl = set?.tokenUrl ?? auth?.oauth?.tokenUrl;
  return JSON.stringify([new URL(address).href.replace(/\/$/, ''), tokenUrl, secret && valueOf(secret)]);
}
