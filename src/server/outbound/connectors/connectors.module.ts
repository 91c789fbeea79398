import { Module } from '@nestjs/common';
import { ConnectorClient } from './connector-client.js';
import { FactFetcher } from './fact-fetcher.js';

@Module({ providers: [ConnectorClient, FactFetcher], exports: [ConnectorClient, FactFetcher] })
export class ConnectorsModule {}
