import { expect, test } from 'vitest';
import { keyOf, unrecorded } from '../../src/screening/chat/unrecorded.js';

/** Capitals are the model's, `$` the system prompt, and the rest the user's. */
const messagesOf = (words: string) =>
  (words.match(/\S+/g) ?? []).map((text) => ({
    source: text.startsWith('$')
      ? ('system' as const)
      : /^[A-Z]/.test(text)
        ? ('model' as const)
        : ('user' as const),
    text,
  }));

test.each([
  ['a first request', '', '$ hi', '$ hi'],
  ['a next turn', '$ hi A', '$ hi A pay', 'pay'],
  ['a retry after a failure', '$ hi A pay', '$ hi A pay', ''],
  ['a retry after a lost reply', '$ hi A pay B', '$ hi A pay', ''],
  ['a retry of the first request', '$ hi A', '$ hi', ''],
  ['a retry where both sides repeat themselves', 'yes OK yes OK', 'yes OK yes', ''],
  ['the same words again', 'yes OK', 'yes OK yes', 'yes'],
  ['the same words again after a failure', 'hi A yes', 'hi A yes yes', 'yes'],
  ['the same words again, trimmed', 'yes A', 'A yes', 'yes'],
  ['the same words and reply again, trimmed', 'yes OK yes OK', 'OK yes', 'yes'],
  ['earlier words again, trimmed', '$ yes A no B', '$ no B yes', 'yes'],
  ['earlier words again, with no history', '$ yes A no B', '$ yes', 'yes'],
  ['a trimmed retry after a failure', 'hi A yes B yes', 'B yes', ''],
  ['a trimmed retry after a lost reply', 'hi A yes B yes C', 'B yes', ''],
  ['an edited last message', 'hi A pay B', 'hi A stop', 'stop'],
  ['an edited earlier message', 'hi A pay B', 'ho A pay B go', 'ho go'],
  ['a summary in place of the history', 'yes A', 'Summary yes', 'Summary yes'],
  ['a changed system prompt', '$ hi A', '$2 hi A go', '$2 go'],
  ['one of several choices', 'hi A B', 'hi A go', 'go'],
  ['a history without the replies', 'hi A', 'hi go', 'go'],
])('%s', (_, record, sent, added) => {
  const history = messagesOf(sent);
  const isNew = unrecorded(
    history,
    messagesOf(record).map((message) => ({ source: message.source, keys: [keyOf(message)] })),
  );
  expect(history.filter((_message, at) => isNew[at])).toEqual(messagesOf(added));
});
