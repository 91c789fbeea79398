import { Module } from '@nestjs/common';
import { ProposalsModule } from '../proposals/proposals.module.js';
import { StoreModule } from '../../platform/store.module.js';
import { FreezesController } from './freezes.controller.js';
import { FreezesService } from './freezes.service.js';

@Module({
  imports: [StoreModule, ProposalsModule],
  controllers: [FreezesController],
  providers: [FreezesService],
})
export class FreezesModule {}
