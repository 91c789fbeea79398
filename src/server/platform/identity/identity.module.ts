import { Module } from '@nestjs/common';
import { Configuration } from '../configuration.js';
import { provider } from '../provider.js';
import { StoreModule } from '../store.module.js';
import { Handles } from './handles.js';
import { TokenVerifier, createTokenVerifier } from './token-verifier.js';

@Module({
  imports: [StoreModule],
  providers: [
    Handles,
    provider(TokenVerifier, [Configuration], ({ settings, dataDir, logger }) =>
      createTokenVerifier(settings.identity, dataDir, logger),
    ),
  ],
  exports: [Handles, TokenVerifier],
})
export class IdentityModule {}
