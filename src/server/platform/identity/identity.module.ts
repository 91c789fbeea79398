import { Module } from '@nestjs/common';
import { Configuration } from '../configuration.js';
import { sharedProvider } from '../current-tenant.js';
import { TenantsModule } from '../tenants/tenants.module.js';
import { StoreModule } from '../store.module.js';
import { Handles } from './handles.js';
import { TokenVerifier, createTokenVerifier } from './token-verifier.js';

@Module({
  imports: [StoreModule, TenantsModule],
  providers: [
    Handles,
    sharedProvider(TokenVerifier, [Configuration], ({ settings, dataDir, logger }) =>
      createTokenVerifier(settings.identity, dataDir, logger),
    ),
  ],
  exports: [Handles, TokenVerifier],
})
export class IdentityModule {}
