import { Module } from '@nestjs/common';
import { ContractHistory } from './contract-history.js';
import { ContractsController } from './contracts.controller.js';
import { Publisher } from './publisher.js';

@Module({ controllers: [ContractsController], providers: [ContractHistory, Publisher] })
export class PublishingModule {}
