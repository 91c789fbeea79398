import type { Contract } from '../../../core/contract/contract.js';
import type { Configuration } from '../../platform/configuration.js';
import { secretVariable } from '../../platform/settings/outbound-settings.js';
import type { Settings } from '../../platform/settings/settings.js';

export function warnOfSharedFacts(contract: Contract, { settings, logger }: Configuration): void {
  const facts = factsOpenToNamesakes(contract, settings);
  if (facts.length === 0) return;
  logger.warn(
    { facts },
    "tenants share the account that these facts come from, and they do not read actor.tenant: a user can reach another tenant's user of the same name",
  );
}

/** As `action.fact`: those that go by the user but not by the tenant, at an account that tenants share. */
function factsOpenToNamesakes({ actions }: Contract, settings: Settings): string[] {
  if (!settings.identity.tenants) return [];
  const shared = new Set(
    (settings.tenantOutbound?.others ?? settings).secrets.map(({ variable }) => variable),
  );
  return [...actions.values()].flatMap((action) =>
    (action.kind === 'named' ? action.facts : []).flatMap(({ name, operation, args, scope }) => {
      const secret = operation.connector.auth?.secret;
      const isShared = secret === undefined || shared.has(secretVariable(secret));
      const rules = [scope, ...[...args.values()].map(({ value }) => value)].filter(
        (rule) => rule !== undefined,
      );
      const readsActor = rules.some(({ variables }) => variables.has('actor'));
      const readsTenant = rules.some(({ source }) => /\bactor\.tenant\b/.test(source));
      return isShared && readsActor && !readsTenant ? `${action.name}.${name}` : [];
    }),
  );
}
