/** The secrets, connectors and webhooks of single tenants, from the file in `COUNTERSIGN_TENANT_SETTINGS`. */
import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { z } from 'zod';
import { CountersignError } from '../../../core/error.js';
import { readConnectorSettings, type ConnectorSettings } from './connector-settings.js';
import { readSecretSettings, type SecretSetting } from './outbound-settings.js';
import { readWebhookSettings, type WebhookSetting } from './webhook-settings.js';

type Environment = Readonly<Record<string, string | undefined>>;

/** The settings that can differ by tenant. */
export interface OutboundSettings {
  readonly connectors: ConnectorSettings;
  readonly secrets: readonly SecretSetting[];
  readonly webhooks: readonly WebhookSetting[];
}

export interface TenantOutbound {
  readonly named: ReadonlyMap<string, OutboundSettings>;
  /** For every other tenant but the home tenant, whose settings are the environment's. */
  readonly others: OutboundSettings;
}

const variable = 'COUNTERSIGN_TENANT_SETTINGS';
const variables = z.map(z.string().regex(/^COUNTERSIGN_(?:SECRET|CONNECTOR|WEBHOOK)_\w+$/), z.string());
const fileSchema = z.strictObject({
  tenants: z.map(z.string(), variables).optional(),
  others: variables.optional(),
});

export function readOutboundSettings(env: Environment): OutboundSettings {
  return {
    connectors: readConnectorSettings(env),
    secrets: readSecretSettings(env),
    webhooks: readWebhookSettings(env),
  };
}

/** `undefined` if every tenant has the environment's. */
export function readTenantOutbound(env: Environment, home: string | undefined): TenantOutbound | undefined {
  const path = env[variable]?.trim();
  if (!path) return undefined;
  if (home === undefined) throw invalid('needs COUNTERSIGN_TENANT_CLAIM.');
  const { tenants = new Map<string, Map<string, string>>(), others = new Map<string, string>() } =
    readFile(path);
  if (tenants.has(home)) throw invalid('names the home tenant, whose settings are those of the environment.');

  // A tenant that was forgotten in the file must not act with the home tenant's account.
  const differing = new Set(
    [...tenants.values()].flatMap((own) => [...own.keys()].filter(isCredential).map(withoutFile)),
  );
  const inherited = Object.entries(env).filter(([name]) => !differing.has(withoutFile(name)));
  const homeSecrets = readSecretSettings(env);
  const read = (whose: string, ...layers: Map<string, string>[]): OutboundSettings => {
    const merged = layers.reduce((below, layer) => {
      const replaced = new Set([...layer.keys()].map(withoutFile));
      return [...below.filter(([name]) => !replaced.has(withoutFile(name))), ...layer];
    }, inherited);
    // A secret with no `_ORIGIN` goes where its connector is. The environment's must not follow it to a tenant's address.
    const given = new Set(layers.flatMap((layer) => [...layer.keys()].map(withoutFile)));
    const ties = homeSecrets
      .filter(({ variable }) => !given.has(variable) && !given.has(`${variable}_ORIGIN`))
      .map(({ variable, origins }) => [`${variable}_ORIGIN`, origins.join(',')] as const);
    return forTenant(whose, () => readOutboundSettings(Object.fromEntries([...merged, ...ties])));
  };
  return {
    others: read('others', others),
    named: new Map([...tenants].map(([name, own]) => [name, read(JSON.stringify(name), others, own)])),
  };
}

/** Says whose settings are at fault, if `check` refuses them. */
export function forTenant<T>(whose: string, check: () => T): T {
  try {
    return check();
  } catch (error) {
    throw error instanceof CountersignError ? invalid(`has a fault under ${whose}: ${error.message}`) : error;
  }
}

function isCredential(name: string): boolean {
  return name.startsWith('COUNTERSIGN_SECRET_')
    ? !name.endsWith('_ORIGIN')
    : /^COUNTERSIGN_CONNECTOR_.*_ENV$/.test(name);
}

function withoutFile(name: string): string {
  return name.startsWith('COUNTERSIGN_SECRET_') ? name.replace(/_FILE$/, '') : name;
}

/** The parser's own errors quote the file, which holds secrets. Every scalar is text, so a tenant `007` stays that. */
function readFile(path: string): z.output<typeof fileSchema> {
  let tree: unknown;
  try {
    tree = parse(readFileSync(path, 'utf8'), { schema: 'failsafe', mapAsMap: true, logLevel: 'error' });
  } catch (error) {
    const { code = 'unknown', linePos } = error as { code?: string; linePos?: [{ line: number }] };
    throw invalid(
      `names a file that cannot be read (${code}${linePos ? ` at line ${linePos[0].line}` : ''}).`,
    );
  }
  const { data, error } = fileSchema.safeParse(tree instanceof Map ? Object.fromEntries(tree) : (tree ?? {}));
  if (data) return data;
  const place = error.issues[0]?.path.slice(0, 2).join(' › ') ?? '';
  throw invalid(
    `names a file that is not as it should be${place && ` under ${place}`}. It has \`tenants\`, by name, and \`others\`, each with texts for COUNTERSIGN_SECRET_…, COUNTERSIGN_CONNECTOR_… and COUNTERSIGN_WEBHOOK_… variables.`,
  );
}

function invalid(problem: string): CountersignError {
  return new CountersignError('invalid_setting', `${variable} ${problem}`);
}
