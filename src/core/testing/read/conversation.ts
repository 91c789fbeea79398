import {
  readChoice,
  readEntries,
  readItems,
  readKeys,
  readOneOrMore,
  reportMissing,
} from '../../contract/yaml/read.js';
import type { Tree } from '../../contract/yaml/tree.js';
import { flagNames } from '../../provenance/flags.js';
import { sources } from '../../provenance/transcript.js';
import type { Reading } from './reader.js';
import type { Conversation, Message } from '../test-case.js';

/** A test's messages follow the file's, and its pins replace the file's for the same entity. */
export function readConversation(
  keys: { readonly messages?: Tree; readonly pins?: Tree },
  inherited: Conversation | undefined,
  reading: Reading,
): Conversation | undefined {
  if (!keys.messages && !keys.pins) return inherited;
  return {
    messages: [...(inherited?.messages ?? []), ...readMessages(keys.messages, reading)],
    pins: { ...inherited?.pins, ...readPins(keys.pins, reading) },
  };
}

export function readMessages(tree: Tree | undefined, reading: Reading): Message[] {
  const { report } = reading;
  return (tree ? readItems(tree, 'message', report) : []).flatMap((item) => {
    const keys = readKeys(item, [...sources, 'flags'], 'a message', report) ?? {};
    const flags = (readOneOrMore(keys.flags, report) ?? []).flatMap(
      (name) => readChoice(name, flagNames, 'a flag', report) ?? [],
    );
    if (keys.flags && !sources.some((source) => keys[source]))
      reportMissing(item.at, 'A message with flags', 'user', 'Hello.', report);
    return sources.flatMap((source) => {
      const text = reading.scalar(keys[source], 'the text of a message')?.text;
      return text === undefined ? [] : { source, text, flags };
    });
  });
}

function readPins(tree: Tree | undefined, reading: Reading): Conversation['pins'] {
  return Object.fromEntries(
    (readEntries(tree, reading.report) ?? []).map(({ key, value }) => {
      reading.find(key, reading.contract.entities, 'an entity of the contract');
      const ids = value.kind === 'sequence' ? value.items : [value];
      return [key.text, ids.flatMap((id) => reading.scalar(id, 'an id')?.text ?? [])];
    }),
  );
}
