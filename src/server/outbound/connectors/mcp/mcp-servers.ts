import type { Connector } from '../../../../core/contract/connector.js';
import type { ConnectorSettings } from '../../../platform/settings/connector-settings.js';
import type { Target } from '../credentials.js';
import { McpServer, type EndListener } from './mcp-server.js';

/** The MCP servers that one tenant uses. Its programs are its own, and stop when it is closed. */
export class McpServers {
  readonly #programs = new Map<string, McpServer>();
  readonly #remote = new Map<string, McpServer>();

  constructor(
    settings: ConnectorSettings,
    listenerFor: (connector: string) => EndListener,
    startsAtOnce = true,
  ) {
    for (const [name, { program }] of settings) {
      if (!program) continue;
      const server = new McpServer(program, listenerFor(name));
      this.#programs.set(name, server);
      if (startsAtOnce) server.start();
    }
  }

  programOf({ name }: Connector): McpServer | undefined {
    return this.#programs.get(name);
  }

  /** A session is kept for as long as the contract says the same of where it leads, and as whom. */
  at({ name, auth, headers }: Connector, target: Target): McpServer {
    const key = JSON.stringify([name, target.url, auth, [...headers]]);
    const server = this.#remote.get(key) ?? new McpServer(target);
    this.#remote.set(key, server);
    server.place = target;
    return server;
  }

  async close(): Promise<void> {
    await Promise.all([...this.#programs.values(), ...this.#remote.values()].map((server) => server.close()));
  }
}
