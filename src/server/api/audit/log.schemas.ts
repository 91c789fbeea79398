import { z } from 'zod';
import { digits, integer, list, object, only, text, time, uuid } from '../../platform/schema.js';
import { operationSchema } from '../common.schemas.js';

const defaultLeaves = 1000;
const maxLeaves = 10_000;

const count = digits(0, Number.MAX_SAFE_INTEGER);
const size = count.optional().describe("A number of entries. Default: the log's present size.");

export const checkpointQuery = only({ size });
export type CheckpointQuery = z.output<typeof checkpointQuery>;

export const entriesQuery = only({
  from: count.default(0).describe('The index of the first.'),
  limit: digits(1, maxLeaves).default(defaultLeaves),
}).transform(({ from, limit }) => ({ start: from, end: from + limit }));

export const inclusionQuery = only({ index: count.describe("The entry's index, from 0."), size });
export type InclusionQuery = z.output<typeof inclusionQuery>;

export const consistencyQuery = only({ from: count.describe('The earlier size, at least 1.'), to: size });
export type ConsistencyQuery = z.output<typeof consistencyQuery>;

const natural = integer.min(0);
const proof = list(text.meta({ format: 'byte' })).describe('RFC 6962 hashes, from the leaf up.');

export const verifierKeysSchema = object({ items: list(object({ version: natural, key: text })) });
export type VerifierKeys = z.output<typeof verifierKeysSchema>;

export const unindexedSchema = object({ entries: list(natural) });
export type Unindexed = z.output<typeof unindexedSchema>;

export const inclusionProofSchema = object({ index: natural, size: natural, proof });
export type InclusionProof = z.output<typeof inclusionProofSchema>;

export const consistencyProofSchema = object({ from: natural, to: natural, proof });
export type ConsistencyProof = z.output<typeof consistencyProofSchema>;

export const pruningSchema = object({
  pruning: object({ index: natural, leaf: text, proof })
    .nullable()
    .describe('The last pruning entry, with its proof of inclusion. Null if nothing has been pruned.'),
});
export type ProvenPruning = z.output<typeof pruningSchema>;

export const receiptSchema = object({
  checkpoint: text,
  entries: list(object({ index: natural, leaf: text, proof })),
});
export type DecisionReceipt = z.output<typeof receiptSchema>;

const index = integer.describe('Of the entry in the log.');
const contract = text.describe('The contract that was in force: see `/v1/contracts/{id}`.');

/** A decision that wrote a record. It holds none of the record's data, which `audit.read` does not open. */
export const recordEventSchema = object({
  decision: uuid,
  index,
  at: time,
  operation: operationSchema,
  version: integer,
  actor: text,
  agent: text.nullable(),
  action: text.nullable(),
  approved_by: text.nullable().describe('Who gave the approval that it waited for last.'),
  contract,
  trace_id: text.nullable(),
});
export type RecordEvent = z.output<typeof recordEventSchema>;

const entry = object({ index, type: z.enum(['decision', 'call']), at: time, contract });

export const decisionHistorySchema = object({
  id: uuid,
  entries: list(entry.meta({ additionalProperties: true })),
});
