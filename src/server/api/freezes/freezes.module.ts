import { Module } from '@nestjs/common';
import { ProposalsModule } from '../proposals/proposals.module.js';
import { StoreModule } from '../../platform/store.module.js';
import { FreezesController } from './freezes.controller.js';
import { FreezesService } from './freezes.service.js';
import { EverybodyFreeze } from './everybody-freeze.js';
import { TenantsModule } from '../../platform/tenants/tenants.module.js';

@Module({
  imports: [StoreModule, ProposalsModule, TenantsModule],
  controllers: [FreezesController],
  providers: [FreezesService, EverybodyFreeze],
})
export class FreezesModule {}
