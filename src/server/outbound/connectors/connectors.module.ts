import { Module } from '@nestjs/common';
import { Configuration } from '../../platform/configuration.js';
import { Lifecycle, closing } from '../../platform/lifecycle.js';
import { provider } from '../../platform/provider.js';
import { loggerToken } from '../../platform/telemetry/logger.js';
import { Addresses } from './addresses.js';
import { ConnectorClient } from './connector-client.js';
import { Credentials } from './credentials.js';
import { McpServers } from './mcp/mcp-servers.js';
import { Secrets } from './secrets.js';
import { Egress } from './egress.js';
import { ConnectorWarnings } from './connector-warnings.js';
import { CurrentTenant, sharedProvider } from '../../platform/current-tenant.js';

const providers = [
  ConnectorClient,
  provider(Secrets, [Configuration], ({ settings }) => new Secrets(settings.secrets, settings.connectors)),
  sharedProvider(Egress, [Configuration, Lifecycle], ({ settings }, lifecycle) =>
    lifecycle.open(() => new Egress(settings.egress), closing),
  ),
  provider(
    Addresses,
    [Configuration, Egress],
    ({ settings }, egress) => new Addresses(settings.connectors, egress),
  ),
  provider(Credentials, [Addresses, Secrets], (...parts) => new Credentials(...parts)),
  provider(
    ConnectorWarnings,
    [loggerToken, Addresses, Secrets],
    (...parts) => new ConnectorWarnings(...parts),
  ),
  provider(
    McpServers,
    [Configuration, Lifecycle, ConnectorWarnings, CurrentTenant],
    ({ settings }, lifecycle, warnings, { guest }) =>
      lifecycle.open(
        () =>
          new McpServers(settings.connectors, (name) => warnings.processEnded.bind(warnings, name), !guest),
        closing,
      ),
  ),
];

@Module({ providers, exports: providers })
export class ConnectorsModule {}
