import type { Settings } from '../../platform/settings/settings.js';
import type { Logger } from '../../platform/telemetry/logger.js';

/** What the MCP module takes from whoever starts the service. */
export class McpOptions {
  constructor(
    readonly settings: Settings,
    readonly logger: Logger,
  ) {}
}
