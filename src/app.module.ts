import { Module, type DynamicModule, type ValueProvider } from '@nestjs/common';
import { APP_GUARD } from '@nestjs/core';
import { ApprovalsModule } from './approvals/approvals.module.js';
import { AuditModule } from './audit/audit.module.js';
import { LogModule } from './audit/log.module.js';
import { CallsModule } from './calls/calls.module.js';
import { ConsoleModule } from './console-host/console.module.js';
import { ConversationsModule } from './conversations/conversations.module.js';
import { FreezesModule } from './freezes/freezes.module.js';
import { HealthModule } from './health/health.module.js';
import { OpenApiController } from './http/openapi.controller.js';
import { AccessGuard } from './identity/access.js';
import { ImportsModule } from './importing/imports.module.js';
import { McpModule } from './mcp/mcp.module.js';
import { ProposalsModule } from './proposals/proposals.module.js';
import { PublishingModule } from './publishing/publishing.module.js';
import { RecordsModule } from './records/records.module.js';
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
    LogModule,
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
