import { Module, type DynamicModule, type ValueProvider } from '@nestjs/common';
import { APP_GUARD } from '@nestjs/core';
import { ApprovalsModule } from './server/api/approvals/approvals.module.js';
import { AuditModule } from './server/api/audit/audit.module.js';
import { CallsModule } from './server/api/calls/calls.module.js';
import { ConsoleModule } from './server/api/console/console.module.js';
import { ConversationsModule } from './server/api/conversations/conversations.module.js';
import { FreezesModule } from './server/api/freezes/freezes.module.js';
import { HealthModule } from './server/platform/health/health.module.js';
import { OpenApiController } from './server/platform/http/openapi.controller.js';
import { AccessGuard } from './server/platform/http/access.js';
import { ImportsModule } from './server/api/imports/imports.module.js';
import { McpModule } from './server/api/mcp/mcp.module.js';
import { ProposalsModule } from './server/api/proposals/proposals.module.js';
import { PublishingModule } from './server/api/contracts/publishing.module.js';
import { RecordsModule } from './server/api/records/records.module.js';
import { ChatModule } from './screening/chat/chat.module.js';
import { ScreeningModule } from './screening/screening.module.js';

@Module({
  imports: [
    ProposalsModule,
    ApprovalsModule,
    CallsModule,
    ConversationsModule,
    ScreeningModule,
    ChatModule,
    FreezesModule,
    RecordsModule,
    ImportsModule,
    AuditModule,
    PublishingModule,
    McpModule,
    ConsoleModule,
    HealthModule,
  ],
  controllers: [OpenApiController],
  providers: [{ provide: APP_GUARD, useClass: AccessGuard }],
})
export class AppModule {
  /** Offers `parts` to every module. Whoever started them closes them. */
  static sharing(parts: ValueProvider[]): DynamicModule {
    return { module: AppModule, global: true, providers: parts, exports: parts };
  }
}
