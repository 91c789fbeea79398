import { Module } from '@nestjs/common';
import { Configuration } from '../configuration.js';
import { sharedProvider } from '../current-tenant.js';
import { TenantsModule } from '../tenants/tenants.module.js';
import { StoreModule } from '../store.module.js';
import { Lifecycle } from '../lifecycle.js';
import { keyRefreshMs } from './signing-keys.js';
import { Handles } from './handles.js';
import { TokenVerifier, createTokenVerifier } from './token-verifier.js';

@Module({
  imports: [StoreModule, TenantsModule],
  providers: [
    Handles,
    sharedProvider(
      TokenVerifier,
      [Configuration, Lifecycle],
      async ({ settings, dataDir, logger }, lifecycle) => {
        const verifier = await createTokenVerifier(settings.identity, dataDir, logger);
        await lifecycle.open(
          () => setInterval(verifier.refreshKeys.bind(verifier), keyRefreshMs).unref(),
          clearInterval,
        );
        return verifier;
      },
    ),
  ],
  exports: [Handles, TokenVerifier],
})
export class IdentityModule {}
