import { Module } from '@nestjs/common';
import { ProposalsModule } from '../proposals/proposals.module.js';
import { RecordsModule } from '../records/records.module.js';
import { StoreModule } from '../../platform/store.module.js';
import { McpEndpoint } from './mcp-endpoint.js';
import { McpGate } from './mcp-gate.js';
import { McpController } from './mcp.controller.js';
import { PublicAddress } from './public-address.js';
import { ResourceMetadataController } from './resource-metadata.controller.js';
import { ToolRunner } from './tool-runner.js';

@Module({
  imports: [StoreModule, ProposalsModule, RecordsModule],
  controllers: [McpController, ResourceMetadataController],
  providers: [McpEndpoint, McpGate, PublicAddress, ToolRunner],
})
export class McpModule {}
