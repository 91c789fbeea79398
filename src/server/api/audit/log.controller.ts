import { Readable } from 'node:stream';
import { Controller, Get, Param, StreamableFile } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { Granted } from '../../platform/http/access.js';
import { Route, ValidQuery } from '../../platform/http/route.js';
import { pageQuery, pageSchema, type Page, type PageRequest } from '../../platform/page.js';
import type { Span } from '../../../core/log/proofs.js';
import { Keyring } from '../../../store/keys/keyring.js';
import { History, type DecisionHistory } from './history.js';
import { LogEvidence } from './log-evidence.js';
import {
  checkpointQuery,
  type CheckpointQuery,
  entriesQuery,
  inclusionQuery,
  type InclusionQuery,
  consistencyQuery,
  type ConsistencyQuery,
  verifierKeysSchema,
  type VerifierKeys,
  inclusionProofSchema,
  type InclusionProof,
  consistencyProofSchema,
  type ConsistencyProof,
  receiptSchema,
  type DecisionReceipt,
  recordEventSchema,
  type RecordEvent,
  decisionHistorySchema,
  unindexedSchema,
  type Unindexed,
  pruningSchema,
  type ProvenPruning,
} from './log.schemas.js';

const plain = ['text/plain'];

/** Receipts too are for auditors only: a leaf has hashes and masks of values that the proposer may not read. */
@ApiTags('audit')
@Controller('v1')
@Granted('audit.read')
export class LogController {
  constructor(
    private readonly evidence: LogEvidence,
    private readonly history: History,
    private readonly keyring: Keyring,
  ) {}

  @Get('audit/key')
  @Route({
    id: 'getVerifierKey',
    summary: 'Get the key that verifies checkpoints',
    answer: ['A C2SP verifier key.', plain],
  })
  key(): StreamableFile {
    return plainText(this.keyring.signer.verifierKeys.slice(0, 1).map(({ key }) => key));
  }

  @Get('audit/keys')
  @Route({
    id: 'listVerifierKeys',
    summary: 'List every version of that key',
    answer: ['Verifier keys, newest first.', verifierKeysSchema],
  })
  keys(): VerifierKeys {
    return { items: this.keyring.signer.verifierKeys };
  }

  @Get('audit/checkpoint')
  @Route({
    id: 'getCheckpoint',
    summary: 'Get a signed checkpoint of the log',
    answer: ['A C2SP checkpoint, as a signed note.', plain],
  })
  async checkpoint(@ValidQuery(checkpointQuery) query: CheckpointQuery): Promise<StreamableFile> {
    return plainText([await this.evidence.checkpoint(query)]);
  }

  @Get('audit/entries')
  @Route({
    id: 'listLogEntries',
    summary: "Read the log's leaves",
    answer: [
      'The leaves exactly as they were hashed, each followed by a newline. A pruned one is `{"pruned":"<its hash>"}`.',
      plain,
    ],
  })
  async entries(@ValidQuery(entriesQuery) span: Span): Promise<StreamableFile> {
    return plainText(await this.evidence.leaves(span));
  }

  @Get('audit/unindexed')
  @Route({
    id: 'listUnindexedEntries',
    summary: 'Check the index of refused values against the log',
    answer: [
      'The indexes of the entries with a value that a search would miss. Empty unless rows were damaged.',
      unindexedSchema,
    ],
  })
  async unindexed(@ValidQuery(entriesQuery) span: Span): Promise<Unindexed> {
    return { entries: await this.evidence.unindexed(span) };
  }

  @Get('audit/pruning')
  @Route({
    id: 'getPruning',
    summary: 'Get proof of what retention has pruned',
    answer: ['As of that size of the log.', pruningSchema],
  })
  pruning(@ValidQuery(checkpointQuery) query: CheckpointQuery): Promise<ProvenPruning> {
    return this.evidence.pruning(query);
  }

  @Get('audit/proofs/inclusion')
  @Route({
    id: 'proveInclusion',
    summary: 'Prove that an entry is in the log',
    answer: ['The proof.', inclusionProofSchema],
  })
  inclusion(@ValidQuery(inclusionQuery) query: InclusionQuery): Promise<InclusionProof> {
    return this.evidence.inclusion(query);
  }

  @Get('audit/proofs/consistency')
  @Route({
    id: 'proveConsistency',
    summary: 'Prove that the log has only grown',
    answer: ['The proof.', consistencyProofSchema],
  })
  consistency(@ValidQuery(consistencyQuery) query: ConsistencyQuery): Promise<ConsistencyProof> {
    return this.evidence.consistency(query);
  }

  @Get('proposals/:id/receipt')
  @Route({
    id: 'getReceipt',
    summary: 'Get proof that a decision is in the log',
    answer: [
      "The decision's entries, oldest first, each with its proof against the checkpoint.",
      receiptSchema,
    ],
    others: { 404: '`not_found`: there is no such decision.' },
  })
  receipt(@Param('id') id: string): Promise<DecisionReceipt> {
    return this.evidence.receipt(id);
  }

  @Get('audit/records/:entity/:id')
  @Route({
    id: 'listRecordDecisions',
    summary: 'List the decisions that wrote a record',
    answer: ['Newest first. Empty if no such record was ever written.', pageSchema(recordEventSchema)],
  })
  record(
    @Param('entity') entity: string,
    @Param('id') id: string,
    @ValidQuery(pageQuery) page: PageRequest,
  ): Promise<Page<RecordEvent>> {
    return this.history.ofRecord(entity, id, page);
  }

  @Get('audit/decisions/:id')
  @Route({
    id: 'readDecisionEntries',
    summary: "Read all of a decision's log entries",
    answer: ['Oldest first. Each entry is a leaf of the log, with its index.', decisionHistorySchema],
    others: { 404: '`not_found`: the log has no such decision.' },
  })
  decision(@Param('id') id: string): Promise<DecisionHistory> {
    return this.history.ofDecision(id);
  }
}

function plainText(parts: Iterable<string> | AsyncIterable<string>): StreamableFile {
  return new StreamableFile(Readable.from(parts, { objectMode: false }), {
    type: 'text/plain; charset=utf-8',
  });
}
