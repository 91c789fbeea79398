import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { describe, expect, it, onTestFinished } from 'vitest';
import { Secrets } from '../../../../src/server/outbound/connectors/secrets.js';
import { JsonNumber } from '../../../../src/core/values/json.js';
import { readSettings } from '../../../../src/server/platform/settings/settings.js';

const origin = 'https://api.example.com';
const tied = { COUNTERSIGN_SECRET_KEY_ORIGIN: `${origin}/` };
const secretsOf = (env: Record<string, string>) => new Secrets(readSettings(env).secrets);
const holding = (value: string) => secretsOf({ ...tied, COUNTERSIGN_SECRET_KEY: value });

describe('outbound settings', () => {
  it('take origins, addresses and ranges as people write them', () => {
    const COUNTERSIGN_EGRESS = 'HTTPS://Api.Example.com:443/, http://[::1]:8790\n10.0.0.0/8 127.0.0.1,';
    expect(readSettings({ COUNTERSIGN_EGRESS }).egress).toEqual({
      origins: [origin, 'http://[::1]:8790'],
      ranges: ['::1/128', '10.0.0.0/8', '127.0.0.1/32'],
    });
  });

  it.each([
    ...[
      'a.example',
      '*',
      'https://*.example',
      `${origin}/v1`,
      'https://a:hunter2@b',
      '10.1',
      '10.0.0.0/33',
    ].map(
      (entry) => [{ COUNTERSIGN_EGRESS: `${origin},${entry}` }, 'Entry 2 of COUNTERSIGN_EGRESS'] as const,
    ),
    [{ COUNTERSIGN_SECRET_KEY: 'hunter2' }, 'COUNTERSIGN_SECRET_KEY_ORIGIN must name'],
    [{ COUNTERSIGN_SECRET_key: 'hunter2' }, 'in capitals'],
    [{ ...tied, COUNTERSIGN_SECRET_KEY: 'hunter2', COUNTERSIGN_SECRET_KEY_FILE: 'x' }, 'not both'],
    [{ ...tied, COUNTERSIGN_SECRET_KEY: 'hunter2\r\nX-Other: 1' }, 'one line'],
    [{ ...tied, COUNTERSIGN_SECRET_KEY_FILE: 'hunter2' }, 'cannot be read (ENOENT)'],
  ])('refuse %o without quoting it', (env, cause) => {
    expect(() => secretsOf(env)).toThrow(cause);
    expect(() => secretsOf(env)).not.toThrow('hunter2');
  });
});

describe('a secret', () => {
  it('is given only for its origin, and is not printed', () => {
    const secrets = holding('hunter2');
    expect(secrets.valueFor('key', origin)).toBe('hunter2');
    for (const other of ['http://api.example.com', `${origin}:8443`, `${origin}.example.net`])
      expect(secrets.valueFor('key', other)).toBeUndefined();
    expect(secrets.valueFor('key_origin', origin)).toBeUndefined();
    expect(inspect(secrets, { showHidden: true, depth: null })).not.toContain('hunter2');
  });

  it('is read from a file as an editor saves it', () => {
    const folder = mkdtempSync(join(tmpdir(), 'countersign-secret-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const file = join(folder, 'key');
    writeFileSync(file, '\uFEFFhunter2\r\n');
    expect(secretsOf({ ...tied, COUNTERSIGN_SECRET_KEY_FILE: file }).valueFor('key', origin)).toBe('hunter2');
  });

  const secret = 'k9/"a+b\\c&d=~>?z';
  const escaped = (text: string) => JSON.stringify(text).slice(1, -1);
  it.each([
    secret,
    escaped(secret),
    escaped(escaped(secret).replace('/', '\\/')),
    escaped(secret).replace('&', '\\u0026').replace('>', '\\u003E'),
    encodeURIComponent(secret),
    encodeURIComponent(secret).toLowerCase(),
    encodeURIComponent(encodeURIComponent(secret)),
    encodeURI(secret),
    btoa(secret),
    btoa(`${secret}:`),
    encodeURIComponent(btoa(`${secret}:`)),
  ])('is scrubbed when echoed as %s', (echo) => {
    expect(holding(secret).scrub({ [echo]: [`got ${echo}, twice: ${echo}`] }, origin)).toEqual({
      '[secret]': [expect.stringMatching(/^(got \[secret\], twice: )?\[secret\]$/)],
    });
  });

  it.each(['Bearer ', 'Bearer  ', 'Bearer   '])(
    'is scrubbed from the base64 of "%s" and itself',
    (prefix) => {
      for (const alphabet of ['base64', 'base64url'] as const) {
        const echo = Buffer.from(`${prefix}${secret}!`).toString(alphabet);
        expect(holding(secret).scrub(echo, origin)).toMatch(/^.{10,12}\[secret\].{1,5}$/);
      }
    },
  );

  it('is scrubbed however long it is', () => {
    const token = 'a1/B2+c3'.repeat(2000);
    expect(holding(token).scrub([`got ${token}`, token.replaceAll('/', '\\/'), 'a1/B2'], origin)).toEqual([
      'got [secret]',
      '[secret]',
      'a1/B2',
    ]);
  });

  it('is scrubbed as a number, and as the key in a pair', () => {
    const other = new JsonNumber('5');
    expect(holding('12345678').scrub([new JsonNumber('12345678'), other], origin)).toEqual([
      '[secret]',
      other,
    ]);
    expect(holding('account_1:password_1').scrub('account_1 password_1', origin)).toBe('account_1 [secret]');
    expect(holding('long_api_key:X').scrub('X long_api_key', origin)).toBe('X [secret]');
  });
});
