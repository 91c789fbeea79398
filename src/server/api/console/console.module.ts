import { Module } from '@nestjs/common';
import { StoreModule } from '../../platform/store.module.js';
import { provider } from '../../platform/provider.js';
import { Configuration } from '../../platform/configuration.js';
import { ContractStore } from '../../../store/contracts/contract-store.js';
import { ConsoleController } from './console.controller.js';
import { MeController } from './me.controller.js';
import { SignInController } from './sign-in.controller.js';
import { SignIn } from './sign-in.js';

@Module({
  imports: [StoreModule],
  controllers: [ConsoleController, SignInController, MeController],
  providers: [
    provider(
      SignIn,
      [Configuration, ContractStore],
      ({ settings, dataDir, logger }, contracts) => new SignIn(settings, dataDir, contracts, logger),
    ),
  ],
})
export class ConsoleModule {}
