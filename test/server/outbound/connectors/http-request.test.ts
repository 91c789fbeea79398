import { expect, test } from 'vitest';
import { httpRequest } from '../../../../src/server/outbound/connectors/http-request.js';
import { compile } from '../../../support/sandbox.js';

test.each(['method: GET', 'method: POST, body: form'])(
  'with %s, no key of an opaque input can name another input',
  (how) => {
    const schema = "{ properties: { filter: {}, 'filter[owner]': { type: string } } }";
    const operation = compile(
      `connectors: { s: { type: http, operations: { op: { ${how}, path: /a, input_schema: ${schema} } } } }`,
    ).operations.get('s.op');
    const target = { url: new URL('https://api.example.com'), headers: {}, deadlineMs: 0 };
    const requestWith = (filter) => httpRequest(target, operation, { 'filter[owner]': 'ann', filter });
    expect(requestWith({ state: 'open' })).toBeDefined();
    for (const filter of [{ owner: 'bob' }, { OWNER: ['bob'] }]) expect(requestWith(filter)).toBeUndefined();
  },
);
