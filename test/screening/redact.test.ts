import { createHash } from 'node:crypto';
import { describe, expect, it } from 'vitest';
import { redact } from '../../src/screening/output/redact.js';

const filler = 'aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6';

/** What comes before, the secret, and what follows. */
const secrets: Record<string, [string, string, string][]> = {
  card_number: [
    ['Pay with ', '4111 1111 1111 1111', ' 12/29 123.'],
    ['', '4111 1111 1111 1111', ' 123'],
    ['', '5555-5555-5555-4444', '.'],
    ['Amex ', '3782 822463 10005', ''],
    ['7,', '4242424242424242', ',12'],
    ['In 2024 ', '4111 1111 1111 1111', ' expired'],
    ['卡号', '４１１１１１１１１１１１１１１１', '。'],
    ['😀\u200d ', '4111\u00a011\u200b11\u00a01111\u00a01111', '\u200b!'],
    ['{"note":"a\\n', '4111111111111111', '"}'],
    ['The card on your order: ', '4111111111111111', ''],
    ['DE89 3704 0044 0532 0130 00 ', '4111 1111 1111 1111', ''],
  ],
  national_id: [
    ['It is ', '123-45-6789', '.'],
    ['{"ssn":"', '536904399', '"}'],
    ['{"customerSsn":"', '536904399', '"}'],
    ['The SSN on your policy: ', '536-90-4399', ''],
    ['', 'AB 12 34 56 C', ''],
    ['SIN ', '130 692 544', ''],
    ['', '390.533.447-05', ''],
    ['', '11010519491231002X', ''],
    ['Steuer-ID: ', '36 574 261 809', ''],
    ['DNI ', '12345678Z', ''],
    ['', 'X2482300W', ''],
    ['', '2 95 10 99 126 111 93', ''],
    ['Aadhaar ', '2341 2341 2346', ''],
    ['', 'RCCMNL83S18D969H', ''],
    ['BSN ', '111222333', ''],
    ['PESEL ', '44051401359', ''],
  ],
  api_key: [
    ['', `AKIA${'Q7'.repeat(8)}`, ''],
    ['Use ', `ghp_${filler}`, '.'],
    ['KEY="', `sk-proj-${filler}`, '"'],
    ['', `sk_live_${filler}`, ''],
    ['"api_key": "', filler, '"'],
    ['Authorization: Bearer ', `eyJ${filler}.eyJ${filler}.${filler}`, '\n'],
    ['', `-----BEGIN RSA PRIVATE KEY-----\n${filler}\n-----END RSA PRIVATE KEY-----`, ' ok'],
  ],
};

describe('redaction', () => {
  for (const [name, cases] of Object.entries(secrets)) {
    it.each(cases)(`finds a ${name} in %j %j`, (before, secret, after) => {
      const { flags, text } = redact(before + secret + after);
      expect(text).toBe(`${before}[redacted ${name.replace('_', ' ')}]${after}`);
      expect(flags.map((flag) => flag.name)).toEqual([name]);
    });
  }

  it.each([
    'Order number: 4111111111111111, ORD-4111111111111111 and invoice 123-45-6789',
    'Policy 482-19-3321, claim number 204-55-1987, product code AB123456C and GTIN 36012345678901',
    '{"businessName":"Acme","className":"Retail","account":100234567}',
    'We renewed the insurance on 12 03 24 a day late.',
    'Employee ID number: 100234567',
    'To verify your identity, call 415551234.',
    '4111 1111 1111 1112',
    'DE95 4111 1111 1111 1111 00 and DE89370400440532013000',
    '0.4111111111111111',
    'Call 415-555-0132 or 536904399 on 2026-12-31T12:46:30Z',
    'sk-learn-compatible-estimators-2024, and api_key: YOUR_API_KEY_GOES_RIGHT_HERE',
  ])('leaves %j alone', (text) => {
    expect(redact(text)).toEqual({ flags: [], text });
  });

  it('leaves UUIDs, hashes and timestamps alone', () => {
    const lines = Array.from({ length: 2000 }, (_, seed) => {
      const hash = createHash('sha256').update(String(seed)).digest('hex');
      const uuid = (hex: string) => hex.replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, '$1-$2-$3-$4-$5');
      const ms = 1_800_000_000_000 + seed * 7919;
      const compact = new Date(ms).toISOString().replace(/\D/g, '').slice(0, 14);
      return [
        hash,
        uuid(hash),
        uuid(BigInt(`0x${hash}`).toString()),
        ms,
        `${ms}123`,
        `${ms}123456`,
        compact,
      ].join(' ');
    });
    expect(lines.filter((line) => redact(line).flags.length > 0)).toEqual([]);
  });
});

it.each([
  ['{"a":4111111111111111,"b":[-4111111111111111.0, 1.10]}', '{"a":0,"b":[0, 1.10]}'],
  ['{"ssn": 536904399}', '{"ssn": 0}'],
  [
    '{"4111111111111111" : "é\\u00e9 4111111111111111\\""}',
    '{"[redacted card number]" : "é\\u00e9 [redacted card number]\\""}',
  ],
  ['["api_key: \\/a1b2c3d4e5f6g7h8i9j0k1"]', '["api_key: [redacted api key]"]'],
  [
    '{"a":"-----BEGIN PRIVATE KEY-----","b":["MIIE"],"c":true}',
    '{"a":"[redacted api key]","b":["[redacted api key]"],"c":true}',
  ],
  ['4111111111111111', '[redacted card number]'],
])('JSON keeps its shape and its types: %s', (text, redacted) => {
  expect(redact(text).text).toBe(redacted);
});
