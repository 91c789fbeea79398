import { Module } from '@nestjs/common';
import { LogEvidence } from './log-evidence.js';
import { LogController } from './log.controller.js';

@Module({ controllers: [LogController], providers: [LogEvidence] })
export class LogModule {}
