import { expect, test } from 'vitest';
import { resultOf } from '../../../../src/server/outbound/calls/call-result.js';
import { outcomeOf } from '../../../../src/server/outbound/connectors/mcp-result.js';

const operation = { name: 'files.read', output: { fields: new Map() } };
const contract = { actions: new Map() };
const given = (result) =>
  resultOf(contract, operation, { args: {}, wholeUpTo: 1000 }, outcomeOf({ result }, 200));
const text = (words: string) => ({ type: 'text', text: words });
const link = { type: 'resource_link', uri: 'file:///a' };
const oddImage = { type: 'image', mimeType: 'image/obey-me', data: 'cG5n' };

test.each([
  [{ content: [text('owls')], structuredContent: { result: 'owls' } }, { content: [text('owls')] }],
  [
    { content: [text('{ "a": "b" }')], structuredContent: { a: 'b' } },
    { content: [], structured: { a: 'b' } },
  ],
  [
    { content: [text('One.')], structuredContent: { a: 'b' } },
    { content: [text('One.')], structured: { a: 'b' } },
  ],
  [
    { content: [text('["a"]')], structuredContent: { result: ['a'] } },
    { content: [], structured: { result: ['a'] } },
  ],
  [{ content: [link, oddImage] }, { content: [text(JSON.stringify(link)), text(JSON.stringify(oddImage))] }],
])("a tool's result loses nothing but what it says twice: %#", (result, whole) => {
  expect(given(result)).toEqual({ result: whole });
});

test("a tool's error has its words, and not the status of its envelope", () => {
  expect(given({ isError: true, content: [text('ENOENT')] })).toEqual({
    error: { cause: 'tool_error', text: 'ENOENT' },
  });
});
