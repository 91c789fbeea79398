import { z } from 'zod';
import { flag, integer, list, object, only, storableText, text, texts, time } from '../../platform/schema.js';
import { maxContractBytes, maxContractFiles } from '../../../core/contract/bounds.js';

export const maxPathBytes = 1024;
const maxEscapedBytesPerByte = 6;
/** The largest contract fits however its JSON is escaped. The second `maxPathBytes` is for each file's keys and layout. */
export const maxPublishBodyBytes =
  maxEscapedBytesPerByte * (maxContractBytes + maxContractFiles * maxPathBytes) +
  maxContractFiles * maxPathBytes;

const fileSchema = only({
  path: text.refine(
    isContractPath,
    `must be a relative path of at most ${maxPathBytes} bytes that ends in .yaml or .yml, with forward slashes, no colon after a drive letter, no control characters and no part that starts with a dot`,
  ),
  text: storableText,
});

export const filesSchema = list(fileSchema).refine(
  (files) => new Set(files.map(({ path }) => path)).size === files.length,
  'has two files with the same path',
);

export const publishBody = only({
  files: filesSchema,
  replaces: text.optional().describe('The id of the contract that must be active.'),
  dry_run: flag.default(false),
  restart: texts.default([]).describe('What may start afresh, such as `monthly` or `order.total`.'),
});
export type PublishRequest = z.output<typeof publishBody>;

export const diagnosticMembers = {
  code: text,
  message: text,
  hint: text,
  file: text,
  line: integer,
  column: integer,
};

export const publicationSchema = object({
  id: text,
  previous: text.nullable(),
  changed: flag,
  dry_run: flag,
  restarted: list(object({ name: text, reason: text }))
    .optional()
    .describe('Absent if all history is carried over.'),
  migration: object({
    renamed: list(object({ from: text, to: text })),
    removed: list(object({ field: text, records: integer })).describe(
      'The fields whose stored values are dropped.',
    ),
    changed: list(object({ entity: text, records: integer })).describe('How many records get a new version.'),
  })
    .optional()
    .describe('Absent if nothing is renamed and no stored record changes.'),
  warnings: list(object(diagnosticMembers))
    .optional()
    .describe("What an application's tables lack and no rule rests on, such as an index."),
  tenants_behind: texts
    .optional()
    .describe('Tenants that it has not reached, which decide by their earlier contract until it has.'),
});
export type Publication = z.output<typeof publicationSchema>;

export const historyItemSchema = object({
  id: text,
  previous: text.nullable(),
  at: time,
  actor: text.nullable(),
  how: z.enum(['start', 'watch', 'force', 'publish']),
  position: integer,
  restarted: texts,
});
export type HistoryItem = z.output<typeof historyItemSchema>;

export const contractVersionSchema = object({
  id: text,
  active: flag,
  altered: flag
    .optional()
    .describe('The stored files no longer have this id, so they are not what was activated.'),
  files: list(object({ path: text, text })),
  suspensions: list(object({ ...diagnosticMembers, actions: texts, agents_only: flag })).describe(
    'Errors in the active version, and what each denies.',
  ),
});
export type ContractVersion = z.output<typeof contractVersionSchema>;

/** Whoever fetches a version may write its files into a folder, so no path may lead out of it. */
function isContractPath(path: string): boolean {
  return (
    Buffer.byteLength(path) <= maxPathBytes &&
    /\.ya?ml$/i.test(path) &&
    !/^[a-z]:|[\\\p{Cc}\p{Cs}]/iu.test(path) &&
    path.split('/').every((part) => part !== '' && !part.startsWith('.'))
  );
}
