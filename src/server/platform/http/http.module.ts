import { Module } from '@nestjs/common';
import { APP_GUARD } from '@nestjs/core';
import { StoreModule } from '../store.module.js';
import { IdentityModule } from '../identity/identity.module.js';
import { QuotasModule } from '../quotas/quotas.module.js';
import { OpenApiController } from './openapi.controller.js';
import { AccessGuard } from './access.js';

/** What every route shares: the check of its token, the quotas and the OpenAPI document. */
@Module({
  imports: [StoreModule, IdentityModule, QuotasModule],
  controllers: [OpenApiController],
  providers: [{ provide: APP_GUARD, useClass: AccessGuard }],
})
export class HttpModule {}
