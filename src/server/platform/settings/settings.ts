import { readEgressSettings, type EgressSettings } from './outbound-settings.js';
import { readConsoleClient, type ConsoleClient } from './console-settings.js';
import { CountersignError } from '../../../core/error.js';
import { readMcpOAuth, readMcpOrigins, readPublicUrl, type McpOAuthSettings } from './mcp-settings.js';
import { readQuotaSettings, type QuotaSettings } from './quota-settings.js';
import { readRetentionSettings, type RetentionSettings } from './retention-settings.js';
import {
  readOutboundSettings,
  readTenantOutbound,
  type OutboundSettings,
  type TenantOutbound,
} from './tenant-outbound.js';
import { readTenantSettings, type TenantSettings } from './tenant-settings.js';

const masterKeyBytes = 32;
const logLevels = ['debug', 'info', 'warn', 'error', 'silent'] as const;
export type LogLevel = (typeof logLevels)[number];

export interface IdentitySettings {
  /** Absent: only tokens from `countersign token` are accepted. */
  readonly provider?: { readonly issuer: string; readonly audience: string; readonly jwksUrl?: string };
  readonly rolesClaim: string;
  readonly userClaim: string;
  readonly humanClients: string[];
  readonly tenants?: TenantSettings;
}

/** As written. The screening module checks them when the service starts. */
export interface ScreeningSettings {
  readonly detectors?: string;
  readonly model?: string;
  readonly classifier?: string;
  readonly classifierLabel?: string;
  readonly classifierThreshold?: string;
  readonly topicsFile?: string;
  readonly refusal?: string;
  readonly chatConnector?: string;
}

export interface Settings extends OutboundSettings {
  /** Absent: a private cluster in the data folder. */
  readonly databaseUrl?: string;
  readonly migrationUrl?: string;
  readonly schema?: string;
  /** Always present beside `databaseUrl`. Absent: a key kept in the data folder. */
  readonly masterKey?: Buffer;
  readonly identity: IdentitySettings;
  readonly consoleClient?: ConsoleClient;
  readonly tenantOutbound?: TenantOutbound;
  readonly egress: EgressSettings;
  /** An origin. Absent: the address that the service listens on. */
  readonly publicUrl?: string;
  readonly mcpOrigins?: readonly string[];
  readonly mcpOAuth?: McpOAuthSettings;
  readonly quotas: QuotaSettings;
  readonly retention: RetentionSettings;
  readonly screening: ScreeningSettings;
  readonly logLevel: LogLevel;
}

type Environment = Readonly<Record<string, string | undefined>>;

/** An empty variable counts as unset. Errors never quote a value, since many are secrets. */
export function readSettings(env: Environment): Settings {
  const identity = readIdentitySettings(env);
  return {
    ...readStorageSettings(env),
    identity,
    consoleClient: readConsoleClient((name) => read(env, name), identity),
    ...readOutboundSettings(env),
    tenantOutbound: readTenantOutbound(env, identity.tenants?.home),
    egress: readEgressSettings(env),
    publicUrl: readPublicUrl(read(env, 'COUNTERSIGN_PUBLIC_URL')),
    mcpOrigins: readMcpOrigins(read(env, 'COUNTERSIGN_MCP_ORIGINS')),
    mcpOAuth: readMcpOAuth((name) => read(env, name), identity.provider !== undefined),
    quotas: readQuotaSettings((name) => read(env, name)),

    screening: {
      detectors: read(env, 'COUNTERSIGN_SCREEN'),
      model: read(env, 'COUNTERSIGN_SCREEN_MODEL'),
      classifier: read(env, 'COUNTERSIGN_SCREEN_CLASSIFIER'),
      classifierLabel: read(env, 'COUNTERSIGN_SCREEN_CLASSIFIER_LABEL'),
      classifierThreshold: read(env, 'COUNTERSIGN_SCREEN_CLASSIFIER_THRESHOLD'),
      topicsFile: read(env, 'COUNTERSIGN_SCREEN_TOPICS'),
      refusal: read(env, 'COUNTERSIGN_SCREEN_REFUSAL'),
      chatConnector: read(env, 'COUNTERSIGN_CHAT_CONNECTOR'),
    },
    logLevel: readLogLevel(env),
  };
}

/** As they are for any tenant but the home tenant. */
export function settingsOfTenant(settings: Settings, name: string): Settings {
  const { named, others } = settings.tenantOutbound ?? {};
  return { ...settings, ...(named?.get(name) ?? others) };
}

export function readStorageSettings(
  env: Environment,
): Pick<Settings, 'databaseUrl' | 'migrationUrl' | 'schema' | 'masterKey' | 'retention'> {
  const databaseUrl = readDatabaseUrl(env, 'DATABASE_URL');
  const migrationUrl = readDatabaseUrl(env, 'COUNTERSIGN_MIGRATION_URL');
  const masterKey = readMasterKey(env);
  if (databaseUrl !== undefined && masterKey === undefined) {
    throw invalid(
      'DATABASE_URL is set, so COUNTERSIGN_MASTER_KEY is required. Make one with `openssl rand -base64 32` and keep it, ' +
        'or unset DATABASE_URL to use a private database.',
    );
  }
  if (migrationUrl !== undefined && databaseUrl === undefined) {
    throw invalid('COUNTERSIGN_MIGRATION_URL needs DATABASE_URL.');
  }
  const schema = readSchema(env);
  if (schema !== undefined && databaseUrl === undefined)
    throw invalid('COUNTERSIGN_SCHEMA needs DATABASE_URL.');
  return {
    databaseUrl,
    migrationUrl,
    schema,
    masterKey,
    retention: readRetentionSettings((name) => read(env, name)),
  };
}

function readSchema(env: Environment): string | undefined {
  const name = read(env, 'COUNTERSIGN_SCHEMA');
  if (name === undefined || /^(?!public$|pg_)[a-z_][a-z\d_]{0,49}$/.test(name)) return name;
  throw invalid(
    'COUNTERSIGN_SCHEMA must be a name of up to 50 lower-case letters, digits and underscores. It cannot be public, or start with a digit or pg_.',
  );
}

export function readIdentitySettings(env: Environment): IdentitySettings {
  return {
    provider: readProvider(env),
    rolesClaim: read(env, 'COUNTERSIGN_ROLES_CLAIM') ?? 'roles',
    userClaim: read(env, 'COUNTERSIGN_USER_CLAIM') ?? 'sub',
    humanClients: read(env, 'COUNTERSIGN_HUMAN_CLIENTS')?.match(/[^\s,]+/g) ?? [],
    tenants: readTenantSettings((name) => read(env, name)),
  };
}

function readProvider(env: Environment): IdentitySettings['provider'] {
  const issuer = read(env, 'COUNTERSIGN_ISSUER');
  const audience = read(env, 'COUNTERSIGN_AUDIENCE');
  const jwksUrl = read(env, 'COUNTERSIGN_JWKS_URL');
  if (issuer === undefined) {
    if (audience !== undefined) throw invalid('COUNTERSIGN_AUDIENCE needs COUNTERSIGN_ISSUER.');
    if (jwksUrl !== undefined) throw invalid('COUNTERSIGN_JWKS_URL needs COUNTERSIGN_ISSUER.');
    return undefined;
  }
  if (audience === undefined) {
    throw invalid(
      'COUNTERSIGN_ISSUER needs COUNTERSIGN_AUDIENCE, or tokens meant for other services would pass.',
    );
  }
  return { issuer, audience, jwksUrl };
}

function readDatabaseUrl(env: Environment, name: string): string | undefined {
  const url = read(env, name);
  if (url === undefined || /^postgres(ql)?:\/\//.test(url)) return url;
  throw invalid(`${name} must look like postgresql://user:password@host:5432/database.`);
}

function readMasterKey(env: Environment): Buffer | undefined {
  const text = read(env, 'COUNTERSIGN_MASTER_KEY');
  return text === undefined ? undefined : parseMasterKey('COUNTERSIGN_MASTER_KEY', text);
}

export function parseMasterKey(source: string, text: string): Buffer {
  const key = Buffer.from(text, 'base64');
  if (key.length === masterKeyBytes && /^[\w+/-]+=?$/.test(text)) return key;
  throw invalid(`${source} must be 32 bytes in base64, as \`openssl rand -base64 32\` prints.`);
}

function readLogLevel(env: Environment): LogLevel {
  const text = read(env, 'COUNTERSIGN_LOG_LEVEL')?.toLowerCase() ?? 'info';
  const level = logLevels.find((known) => known === text);
  if (level === undefined) throw invalid(`COUNTERSIGN_LOG_LEVEL must be one of: ${logLevels.join(', ')}.`);
  return level;
}

function read(env: Environment, name: string): string | undefined {
  const text = env[name]?.trim();
  return text === '' ? undefined : text;
}

function invalid(message: string): CountersignError {
  return new CountersignError('invalid_setting', message);
}
