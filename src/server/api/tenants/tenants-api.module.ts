import { Module } from '@nestjs/common';
import { StoreModule } from '../../platform/store.module.js';
import { TenantsModule } from '../../platform/tenants/tenants.module.js';
import { TenantsController } from './tenants.controller.js';
import { TenantsService } from './tenants.service.js';

@Module({
  imports: [StoreModule, TenantsModule],
  controllers: [TenantsController],
  providers: [TenantsService],
})
export class TenantsApiModule {}
