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
import type { TestReader } from './reader.js';
import type { Conversation, Message } from '../test-case.js';

/** A test's messages follow the file's, and its pins replace the file's for the same entity. */
export function readConversation(
  keys: { readonly messages?: Tree; readonly pins?: Tree },
  inherited: Conversation | undefined,
  reader: TestReader,
): Conversation | undefined {
  if (!keys.messages && !keys.pins) return inherited;
  return {
    messages: [...(inherited?.messages ?? []), ...readMessages(keys.messages, reader)],
    pins: { ...inherited?.pins, ...readPins(keys.pins, reader) },
  };
}

export function readMessages(tree: Tree | undefined, reader: TestReader): Message[] {
  const { report } = reader;
  return (tree ? readItems(tree, 'message', report) : []).flatMap((item) => {
    const keys = readKeys(item, [...sources, 'flags'], 'a message', report) ?? {};
    const flags = (readOneOrMore(keys.flags, report) ?? []).flatMap(
      (name) => readChoice(name, flagNames, 'a flag', report) ?? [],
    );
    if (keys.flags && !sources.some((source) => keys[source]))
      reportMissing(item.at, 'A message with flags', 'user', 'Hello.', report);
    return sources.flatMap((source) => {
      const text = reader.scalar(keys[source], 'the text of a message')?.text;
      return text === undefined ? [] : { source, text, flags };
    });
  });
}

function readPins(tree: Tree | undefined, reader: TestReader): Conversation['pins'] {
  return Object.fromEntries(
    (readEntries(tree, reader.report) ?? []).map(({ key, value }) => {
      reader.find(key, reader.contract.entities, 'an entity of the contract');
      const ids = value.kind === 'sequence' ? value.items : [value];
      return [key.text, ids.flatMap((id) => reader.scalar(id, 'an id')?.text ?? [])];
    }),
  );
}
