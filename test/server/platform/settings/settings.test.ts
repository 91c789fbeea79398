import { describe, expect, it } from 'vitest';
import { defaultQuotas } from '../../../../src/server/platform/settings/quota-settings.js';
import { readSettings } from '../../../../src/server/platform/settings/settings.js';

const key = Buffer.alloc(32, 251);
const masterKey = key.toString('base64');

describe('settings', () => {
  it('default to a private database and local tokens, and count an empty variable as unset', () => {
    const defaults = {
      identity: { rolesClaim: 'roles', userClaim: 'sub', humanClients: [] },
      connectors: new Map(),
      mcpOAuth: {},
      egress: { origins: [], ranges: [] },
      secrets: [],
      webhooks: [],
      screening: {},
      quotas: defaultQuotas,
      retention: { requestsMs: 30 * 86_400_000, history: {} },
      logLevel: 'info',
    };
    expect(readSettings({})).toEqual(defaults);
    expect(readSettings({ DATABASE_URL: '', COUNTERSIGN_ISSUER: ' ', COUNTERSIGN_LOG_LEVEL: '' })).toEqual(
      defaults,
    );
  });

  it('are read as people write them', () => {
    expect(
      readSettings({
        DATABASE_URL: 'postgres://service@db/countersign\r',
        COUNTERSIGN_MIGRATION_URL: 'postgresql://owner@db/countersign',
        COUNTERSIGN_MASTER_KEY: `${masterKey}\n`,
        COUNTERSIGN_ISSUER: 'https://id.example/',
        COUNTERSIGN_AUDIENCE: 'api',
        COUNTERSIGN_JWKS_URL: 'https://id.example/keys',
        COUNTERSIGN_ROLES_CLAIM: 'realm_access.roles',
        COUNTERSIGN_USER_CLAIM: 'email',
        COUNTERSIGN_HUMAN_CLIENTS: 'console, portal,',
        COUNTERSIGN_LOG_LEVEL: 'WARN',
      }),
    ).toEqual({
      databaseUrl: 'postgres://service@db/countersign',
      migrationUrl: 'postgresql://owner@db/countersign',
      masterKey: key,
      identity: {
        provider: { issuer: 'https://id.example/', audience: 'api', jwksUrl: 'https://id.example/keys' },
        rolesClaim: 'realm_access.roles',
        userClaim: 'email',
        humanClients: ['console', 'portal'],
      },
      connectors: new Map(),
      mcpOAuth: {},
      egress: { origins: [], ranges: [] },
      secrets: [],
      webhooks: [],
      screening: {},
      quotas: defaultQuotas,
      retention: { requestsMs: 30 * 86_400_000, history: {} },
      logLevel: 'warn',
    });
  });

  it.each([
    [{ DATABASE_URL: 'postgres://a:hunter2@db/x' }, 'COUNTERSIGN_MASTER_KEY is required'],
    [{ DATABASE_URL: 'mysql://a:hunter2@db/x' }, 'DATABASE_URL must look like'],
    [{ COUNTERSIGN_MIGRATION_URL: 'postgres://a:hunter2@db/x' }, 'needs DATABASE_URL'],
    [{ COUNTERSIGN_MASTER_KEY: 'hunter2' }, '32 bytes'],
    [{ COUNTERSIGN_MASTER_KEY: key.toString('hex') }, '32 bytes'],
    [{ COUNTERSIGN_MASTER_KEY: `!${masterKey}` }, '32 bytes'],
    [{ COUNTERSIGN_ISSUER: 'https://id.example' }, 'needs COUNTERSIGN_AUDIENCE'],
    [{ COUNTERSIGN_AUDIENCE: 'api' }, 'needs COUNTERSIGN_ISSUER'],
    [{ COUNTERSIGN_JWKS_URL: 'https://id.example/keys' }, 'needs COUNTERSIGN_ISSUER'],
    [{ COUNTERSIGN_RETAIN_REQUESTS: '30' }, 'such as 90d'],
    [{ COUNTERSIGN_LOG_LEVEL: 'loud' }, 'one of: debug'],
  ])('refuse %o without quoting it', (env, cause) => {
    expect(() => readSettings(env)).toThrow(cause);
    expect(() => readSettings(env)).not.toThrow(Object.values(env).join());
  });
});
