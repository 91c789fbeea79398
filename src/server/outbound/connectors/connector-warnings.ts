import type { ConnectorOperation, Contract } from '../../../core/contract/contract.js';
import type { Logger } from '../../platform/telemetry/logger.js';
import type { Delivery } from './delivery.js';
import type { Egress } from './egress.js';
import { secretVariable } from '../../platform/settings/outbound-settings.js';
import type { Secrets } from './secrets.js';

/** Tells the operator what agents are not told. It writes names and codes, never a value. */
export class ConnectorWarnings {
  constructor(
    private readonly logger: Logger,
    private readonly egress: Egress,
    private readonly secrets: Secrets,
  ) {}

  /** Names what the contract needs and the operator has not given. */
  review({ operations }: Contract): void {
    for (const { name, url, auth } of new Set([...operations.values()].map(({ connector }) => connector)))
      this.#reviewConnector(name, url, auth?.secret);
  }

  fetchFailed({ name }: ConnectorOperation, delivery: Delivery): void {
    const status = 'status' in delivery ? delivery.status : undefined;
    const unfit = 'body' in delivery && delivery.body === undefined ? 'unreadable' : 'output_mismatch';
    const cause = delivery.kind === 'succeeded' ? unfit : delivery.cause;
    this.logger.warn({ operation: name, cause, status }, 'a fact could not be fetched');
  }

  crashed({ name }: ConnectorOperation, error: unknown): void {
    this.logger.error({ operation: name, err: error }, 'a connector failed unexpectedly');
  }

  #reviewConnector(connector: string, url: string, secret: string | undefined): void {
    const { origin } = new URL(url);
    if (!this.egress.allows(origin))
      this.logger.warn(
        { connector, origin },
        'the contract names an origin that is not in COUNTERSIGN_EGRESS',
      );
    if (secret !== undefined && this.secrets.valueFor(secret, origin) === undefined) {
      const variable = secretVariable(secret);
      this.logger.warn(
        { connector, origin },
        `the contract needs ${variable}, with this origin in ${variable}_ORIGIN`,
      );
    }
  }
}
