import { Module } from '@nestjs/common';
import { ConsoleController } from './console.controller.js';
import { MeController } from './me.controller.js';
import { SignInController } from './sign-in.controller.js';

@Module({ controllers: [ConsoleController, SignInController, MeController] })
export class ConsoleModule {}
