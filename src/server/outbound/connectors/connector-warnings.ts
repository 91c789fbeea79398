import type { Connector, ConnectorOperation, Contract } from '../../../core/contract/contract.js';
import type { Logger } from '../../platform/telemetry/logger.js';
import type { Delivery } from './delivery.js';
import type { Addresses, Route } from './addresses.js';
import { connectorVariable } from '../../platform/settings/connector-settings.js';
import { secretVariable } from '../../platform/settings/outbound-settings.js';
import { programOrigin, type Secrets } from './secrets.js';

/** Tells the operator what agents are not told. It writes names and codes, never a value. */
export class ConnectorWarnings {
  constructor(
    private readonly logger: Logger,
    private readonly addresses: Addresses,
    private readonly secrets: Secrets,
  ) {}

  /** Names what the contract needs and the operator has not given. */
  review({ operations }: Contract): void {
    const types = new Map(
      [...operations.values()].map(({ connector, endpoint }) => [connector, endpoint.type]),
    );
    for (const [connector, type] of types) {
      if (type === 'mcp' && this.addresses.programOf(connector)) continue;
      const { name, auth } = connector;
      const settings =
        connectorVariable(name, 'URL') + (type === 'mcp' ? ` or ${connectorVariable(name, 'COMMAND')}` : '');
      this.#reviewRoute(connector, this.addresses.routeOf(connector), settings);
      if (auth?.oauth)
        this.#reviewRoute(
          connector,
          this.addresses.tokenRouteOf(connector),
          connectorVariable(name, 'TOKEN_ENDPOINT'),
        );
    }
  }

  /** `output` is from before any call was sent to it. */
  processEnded(connector: string, ending: string, output?: string): void {
    const stderr = output && this.secrets.scrub(output, programOrigin(connector));
    this.logger.warn(
      { connector, ending, stderr },
      "a connector's process ended, and is started again when needed",
    );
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

  #reviewRoute({ name: connector, auth }: Connector, route: Route | undefined, settings: string): void {
    if (!route) {
      this.logger.warn({ connector }, `the contract needs ${settings}`);
      return;
    }
    const [{ origin }, secret] = [route.url, auth?.secret];
    if (!route.egress.allows(origin))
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
