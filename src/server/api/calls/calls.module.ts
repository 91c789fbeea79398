import { Module } from '@nestjs/common';
import { ConnectorsModule } from '../../outbound/connectors/connectors.module.js';
import { CallsController } from './calls.controller.js';
import { CallsService } from './calls.service.js';
import { CallSender } from '../../outbound/calls/call-sender.js';
import { Dispatcher } from '../../outbound/calls/dispatcher.js';

@Module({
  imports: [ConnectorsModule],
  controllers: [CallsController],
  providers: [CallsService, CallSender, Dispatcher],
})
export class CallsModule {}
