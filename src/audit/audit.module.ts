import { Module } from '@nestjs/common';
import { DenialLog } from './denial-log.js';
import { DenialsController } from './denials.controller.js';

@Module({ controllers: [DenialsController], providers: [DenialLog] })
export class AuditModule {}
