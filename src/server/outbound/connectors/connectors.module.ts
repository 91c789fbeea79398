import { Module } from '@nestjs/common';
import { Configuration } from '../../platform/configuration.js';
import { Lifecycle, closing } from '../../platform/lifecycle.js';
import { provider } from '../../platform/provider.js';
import { loggerToken } from '../../platform/telemetry/logger.js';
import { ConnectorClient } from './connector-client.js';
import { FactFetcher } from './fact-fetcher.js';
import { Secrets } from './secrets.js';
import { Egress } from './egress.js';
import { ConnectorWarnings } from './connector-warnings.js';

const providers = [
  ConnectorClient,
  FactFetcher,
  provider(Secrets, [Configuration], ({ settings }) => new Secrets(settings.secrets)),
  provider(Egress, [Configuration, Lifecycle], ({ settings }, lifecycle) =>
    lifecycle.open(() => new Egress(settings.egress), closing),
  ),
  provider(ConnectorWarnings, [loggerToken, Egress, Secrets], (...parts) => new ConnectorWarnings(...parts)),
];

@Module({ providers, exports: providers })
export class ConnectorsModule {}
