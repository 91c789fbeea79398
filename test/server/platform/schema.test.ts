import { expect, test } from 'vitest';
import { sources } from '../../../src/core/provenance/transcript.js';
import { parseJson } from '../../../src/core/values/parse.js';
import { stringifyJson } from '../../../src/core/values/stringify.js';
import { rejectionBody } from '../../../src/server/api/approvals/approvals.schemas.js';
import { messagesBody, openingBody } from '../../../src/server/api/conversations/conversations.schemas.js';
import { freezeBody } from '../../../src/server/api/freezes/freezes.schemas.js';
import { importBody } from '../../../src/server/api/imports/imports.schemas.js';
import { readPage } from '../../../src/server/platform/page.js';
import { parseBody } from '../../../src/server/platform/schema.js';

const long = JSON.stringify({ source: 'user', text: 'x'.repeat(100_001) });

test.each([
  ['5', rejectionBody, 'The body must be an object.'],
  ['{"__proto__":"canary"}', rejectionBody, 'The body takes only: reason.'],
  ['{"canary":"bot"}', freezeBody, 'The body takes only: actor, agent, all.'],
  ['{}', freezeBody, 'The body must have "actor", "agent" or both, or else be { "all": true }.'],
  ['{"rows":[{"id":"a"},{}]}', importBody, '"rows[1].id" is required.'],
  ['{"rows":[],"dry_run":"canary"}', importBody, '"dry_run" must be true or false.'],
  ['{"token":"t","expires_in":1.5}', openingBody, '"expires_in" must be a whole number from 1 to 86400.'],
  [
    '{"token":"t","pins":{"canary":true}}',
    openingBody,
    `"pins" must map each entity to a record's id, or to a list of them.`,
  ],
  ['{"source":"canary","text":""}', messagesBody, `"source" must be one of: ${sources.join(', ')}.`],
  ['{"messages":[{"source":"user"}]}', messagesBody, '"messages[0]" must have "text" or "image".'],
  [
    '{"messages":[{"text":"a"}]}',
    messagesBody,
    '"messages[0].source" must be one of: system, user, tool, document, model.',
  ],
])('%s is refused in words that quote none of it', (body, schema, message) => {
  expect(() => parseBody(schema, parseJson(body))).toThrow(
    expect.objectContaining({ code: 'invalid_body', message }),
  );
});

test('a refinement keeps its own code, in either form of a union', () => {
  for (const body of [long, `{"messages":[${long}]}`])
    expect(() => parseBody(messagesBody, parseJson(body))).toThrow(
      expect.objectContaining({ code: 'message_too_large' }),
    );
});

test('an open object keeps its exact numbers and every key', () => {
  const input = '{"amount":9007199254740993.10,"__proto__":1}';
  const { rows } = parseBody(importBody, parseJson(`{"rows":[{"id":"a","input":${input}}]}`));
  expect(stringifyJson(rows[0]?.input)).toBe(input);
});

test('a filter that is named like an inherited member is absent unless it is given', () => {
  expect(readPage({}, ['constructor']).filters).toEqual(new Map());
});
