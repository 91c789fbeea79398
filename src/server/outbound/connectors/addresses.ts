import type { Connector } from '../../../core/contract/connector.js';
import type { ConnectorSettings, Program } from '../../platform/settings/connector-settings.js';
import type { Egress } from './egress.js';

/** A URL, and the way out that may be used for it. */
export interface Route {
  readonly url: URL;
  readonly egress: Egress;
}

/** Where connectors are: where the operator says, or else where the contract does. */
export class Addresses {
  constructor(
    private readonly settings: ConnectorSettings,
    private readonly egress: Egress,
  ) {}

  programOf({ name }: Connector): Program | undefined {
    return this.settings.get(name)?.program;
  }

  routeOf(connector: Connector): Route | undefined {
    if (this.programOf(connector)) return undefined;
    return this.#route(this.settings.get(connector.name)?.url, connector.url);
  }

  tokenRouteOf({ name, auth }: Connector): Route | undefined {
    return this.#route(this.settings.get(name)?.tokenUrl, auth?.oauth?.tokenUrl);
  }

  /** The same for connectors that lead to one system. */
  locate(connector: Connector): string | undefined {
    const program = this.programOf(connector);
    return program ? JSON.stringify(program.command) : this.routeOf(connector)?.url.origin;
  }

  /** What the operator sets is open to that connector alone, so a contract gains no origin by it. */
  #route(set: string | undefined, declared: string | undefined): Route | undefined {
    if (set === undefined)
      return declared === undefined ? undefined : { url: new URL(declared), egress: this.egress };
    const url = new URL(set);
    return { url, egress: this.egress.toward(url.origin) };
  }
}
