/** No Docker is needed: the file's settings are worked out as Compose does, and given to the service's own reader. */
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { readSettings } from '../../src/server/platform/settings/settings.js';
import { testMasterKey } from '../support/service.js';

const read = (path: string) => readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8');
const text = read('docker-compose.yml');
const { services } = parse(text);
const documented = [
  ...read('docs/reference/settings.md').matchAll(/^\| `((?:COUNTERSIGN|DATABASE)_[^`…]+)`/gm),
].map(([, name]) => name.replace('<NAME>', 'PSP'));
const secrets = {
  POSTGRES_PASSWORD: 'of-owner',
  SERVICE_PASSWORD: 'of-service',
  COUNTERSIGN_MASTER_KEY: testMasterKey,
};

/** `environment` outranks `env_file`, and a name with no value takes that of `.env`. */
function environmentOf(service: string, dotEnv: Record<string, string>) {
  const { env_file: files = [], environment } = services[service];
  const own = Object.entries<string | null>(environment).map(([name, value]) => [
    name,
    value?.replace(/\$\{(\w+):\?[^}]*\}/g, (_, needed) => dotEnv[needed]) ?? dotEnv[name],
  ]);
  return { ...(files.some(({ path }) => path === '.env') && dotEnv), ...Object.fromEntries(own) };
}

test('it names only settings of the reference, and secrets that its first lines make', () => {
  const named = ['migrate', 'countersign'].flatMap((service) => Object.keys(services[service].environment));
  const unknown = named.filter((name) => !documented.includes(name) && !name.startsWith('OTEL_'));
  expect(unknown).toEqual(['POSTGRES_PASSWORD']);
  const namesIn = (pattern: RegExp) => new Set([...text.matchAll(pattern)].map(([, name]) => name));
  expect(namesIn(/\$\{(\w+)/g)).toEqual(namesIn(/^# +(\w+)=/gm));
});

test("with those secrets alone the settings are accepted, and only `migrate` has the owner's password", () => {
  const [migrate, serve] = ['migrate', 'countersign'].map((service) => environmentOf(service, secrets));
  expect(readSettings(migrate).migrationUrl).toContain('of-owner');
  expect(readSettings(serve)).toMatchObject({ databaseUrl: migrate.DATABASE_URL, migrationUrl: undefined });
  expect(JSON.stringify(serve)).not.toContain('of-owner');
});

test('every setting of the reference reaches the service from .env, but for its database', () => {
  expect(documented).toEqual(
    expect.arrayContaining(['COUNTERSIGN_PUBLIC_URL', 'COUNTERSIGN_CONNECTOR_PSP_URL']),
  );
  const given = Object.fromEntries(documented.map((name) => [name, 'given']));
  const environment = environmentOf('countersign', { ...secrets, ...given });
  expect(documented.filter((name) => environment[name] !== 'given')).toEqual(['DATABASE_URL']);
});
