import { Injectable } from '@nestjs/common';
import { compileContract } from '../../../core/compile.js';
import type { Contract } from '../../../core/contract/contract.js';
import type { Identity } from '../../../core/decision/actor.js';
import { RecordsDoNotFit } from '../../../store/records/fit-check.js';
import { WouldBeSuspended } from '../../../store/contracts/activation.js';
import { HistoryWouldRestart } from '../../../store/contracts/stored-ledger.js';
import { TablesDoNotFit, warningsOf } from '../../../store/tables/drift.js';
import { Mappings } from '../../../store/tables/mappings.js';
import { assertGranted } from '../../platform/identity/grants.js';
import { ServiceError } from '../../platform/errors/service-error.js';
import type { PublishRequest, Publication } from './contracts.schemas.js';
import { RefusedByTenant, Rollout } from '../../../store/tenants/rollout.js';
import { CurrentTenant } from '../../platform/current-tenant.js';

export const publishGrant = 'contract.publish';

@Injectable()
export class Publisher {
  constructor(
    private readonly rollout: Rollout,
    private readonly tenant: CurrentTenant,
    private readonly mappings: Mappings,
  ) {}

  async publish(
    identity: Identity,
    { files, replaces, dry_run: dryRun, restart }: PublishRequest,
  ): Promise<Publication> {
    this.tenant.requireHome('publish the contract');
    const compiled = compileContract(files);
    if ('diagnostics' in compiled)
      throw new ServiceError('invalid_contract', 'The contract has errors.', { evidence: compiled });

    if (![...compiled.contract.roles.values()].some(({ grants }) => grants.has(publishGrant))) {
      const detail = `No role in this contract holds ${publishGrant}, so nobody could publish again. Give the grant to a role.`;
      throw new ServiceError('would_lock_out', detail);
    }

    const admit = (active: Contract | undefined): void => {
      if (active) assertGranted(active, identity, publishGrant);
      if (!active || (replaces !== undefined && replaces !== active.id)) {
        const detail = 'The active contract is not the one to be replaced. Look at the difference again.';
        throw new ServiceError('contract_changed', detail);
      }
    };
    const { contract } = compiled;
    const request = { how: 'publish', actor: identity.subject, admit, dryRun, restart } as const;
    try {
      const { outcome, previous, restarted, summary, behind } = await this.rollout.activate(
        contract,
        request,
      );
      const warnings = warningsOf(contract, (await this.mappings.current(contract)).problems);
      return {
        id: contract.id,
        previous,
        changed: outcome === 'activated',
        dry_run: dryRun,
        ...(restarted.length > 0 && { restarted }),
        ...(summary && Object.values(summary).flat().length > 0 && { migration: summary }),
        ...(warnings.length > 0 && { warnings }),
        ...(behind.length > 0 && { tenants_behind: behind }),
      };
    } catch (thrown) {
      const error = thrown instanceof RefusedByTenant ? thrown.refusal : thrown;
      const where = thrown instanceof RefusedByTenant && { tenant: thrown.tenant };
      if (error instanceof HistoryWouldRestart) {
        const detail =
          'What has been spent would be forgotten, unless each of these is named as one to restart.';
        throw new ServiceError('history_would_restart', detail, {
          evidence: { restarts: error.restarts, ...where },
        });
      }
      if (error instanceof WouldBeSuspended) {
        const evidence = { diagnostics: error.diagnostics };
        throw new ServiceError(
          'invalid_contract',
          "The contract is not safe under this service's settings.",
          { evidence },
        );
      }
      if (error instanceof TablesDoNotFit) {
        const evidence = { diagnostics: error.diagnostics };
        throw new ServiceError('invalid_contract', "The database's tables do not fit the contract.", {
          evidence,
        });
      }
      if (!(error instanceof RecordsDoNotFit)) throw error;
      const detail = 'Stored records would no longer fit. Change them first, or loosen the contract.';
      throw new ServiceError('records_do_not_fit', detail, {
        evidence: { examples: error.examples, ...where },
      });
    }
  }
}
