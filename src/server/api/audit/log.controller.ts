import { Readable } from 'node:stream';
import { Controller, Get, Param, Query, StreamableFile } from '@nestjs/common';
import { ApiOperation, ApiTags } from '@nestjs/swagger';
import { Granted } from '../../platform/http/access.js';
import { Keyring } from '../../../store/keys/keyring.js';
import type { LogSigner } from '../../../store/keys/log-signer.js';
import {
  LogEvidence,
  type ConsistencyProof,
  type DecisionReceipt,
  type InclusionProof,
} from './log-evidence.js';
import { readCounts, requireBetween } from './log-request.js';
import {
  ApiCount,
  ApiProof,
  ApiReceipt,
  ApiText,
  ApiVerifierKeys,
  defaultLeaves,
  maxLeaves,
} from './log.openapi.js';

const presentSize = "A number of entries. Default: the log's present size.";

@ApiTags('audit')
@Controller('v1')
export class LogController {
  constructor(
    private readonly evidence: LogEvidence,
    private readonly keyring: Keyring,
  ) {}

  @Get('audit/key')
  @Granted('audit.read')
  @ApiOperation({ operationId: 'getVerifierKey', summary: 'Get the key that verifies checkpoints' })
  @ApiText('A C2SP verifier key.')
  key(): StreamableFile {
    return plainText(this.keyring.signer.verifierKeys.slice(0, 1).map(({ key }) => key));
  }

  @Get('audit/keys')
  @Granted('audit.read')
  @ApiOperation({ operationId: 'listVerifierKeys', summary: 'List every version of that key' })
  @ApiVerifierKeys()
  keys(): { items: LogSigner['verifierKeys'] } {
    return { items: this.keyring.signer.verifierKeys };
  }

  @Get('audit/checkpoint')
  @Granted('audit.read')
  @ApiOperation({ operationId: 'getCheckpoint', summary: 'Get a signed checkpoint of the log' })
  @ApiCount('size', presentSize)
  @ApiText('A C2SP checkpoint, as a signed note.')
  async checkpoint(@Query() query: object): Promise<StreamableFile> {
    return plainText([await this.evidence.checkpoint(readCounts(query, 'size'))]);
  }

  @Get('audit/entries')
  @Granted('audit.read')
  @ApiOperation({ operationId: 'listLogEntries', summary: "Read the log's leaves" })
  @ApiCount('from', 'The index of the first. Default: 0.')
  @ApiCount('limit', `From 1 to ${maxLeaves}. Default: ${defaultLeaves}.`)
  @ApiText('The leaves exactly as they were hashed, each followed by a newline.')
  async entries(@Query() query: object): Promise<StreamableFile> {
    const { from = 0, limit = defaultLeaves } = readCounts(query, 'from', 'limit');
    const end = from + requireBetween('limit', limit, 1, maxLeaves);
    return plainText(await this.evidence.leaves({ start: from, end }));
  }

  @Get('audit/proofs/inclusion')
  @Granted('audit.read')
  @ApiOperation({ operationId: 'proveInclusion', summary: 'Prove that an entry is in the log' })
  @ApiCount('index', "The entry's index, from 0.", true)
  @ApiCount('size', presentSize)
  @ApiProof('index', 'size')
  inclusion(@Query() query: object): Promise<InclusionProof> {
    return this.evidence.inclusion(readCounts(query, 'index', 'size'));
  }

  @Get('audit/proofs/consistency')
  @Granted('audit.read')
  @ApiOperation({ operationId: 'proveConsistency', summary: 'Prove that the log has only grown' })
  @ApiCount('from', 'The earlier size, at least 1.', true)
  @ApiCount('to', presentSize)
  @ApiProof('from', 'to')
  consistency(@Query() query: object): Promise<ConsistencyProof> {
    return this.evidence.consistency(readCounts(query, 'from', 'to'));
  }

  /** Not for the proposer: a leaf has hashes and masks of values that the proposer may not read. */
  @Get('proposals/:id/receipt')
  @Granted('audit.read')
  @ApiOperation({ operationId: 'getReceipt', summary: 'Get proof that a decision is in the log' })
  @ApiReceipt()
  receipt(@Param('id') id: string): Promise<DecisionReceipt> {
    return this.evidence.receipt(id);
  }
}

function plainText(parts: Iterable<string> | AsyncIterable<string>): StreamableFile {
  return new StreamableFile(Readable.from(parts, { objectMode: false }), {
    type: 'text/plain; charset=utf-8',
  });
}
