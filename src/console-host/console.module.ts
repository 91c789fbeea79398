import { Module } from '@nestjs/common';
import { ConsoleController } from './console.controller.js';
import { MeController } from './me.controller.js';

@Module({ controllers: [ConsoleController, MeController] })
export class ConsoleModule {}
