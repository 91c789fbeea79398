import { Controller, Get, HttpCode, Param, Post, Query, Req } from '@nestjs/common';
import { RouteConfig } from '@nestjs/platform-fastify';
import {
  ApiBody,
  ApiCreatedResponse,
  ApiOkResponse,
  ApiOperation,
  ApiQuery,
  ApiResponse,
  ApiTags,
} from '@nestjs/swagger';
import type { FastifyRequest } from 'fastify';
import { openGrant } from '../../store/conversations/conversation.js';
import { readMessage } from '../../server/api/conversations/read-messages.js';
import type { Identity } from '../../core/decision/actor.js';
import { readPage, type Page } from '../../server/platform/page.js';
import { Caller, Granted } from '../../server/platform/http/access.js';
import { isJsonObject, type Json } from '../../core/values/json.js';
import { hasHiddenCharacters } from '../../core/provenance/words.js';
import { Screener } from '../screener.js';
import {
  chunkPageSchema,
  chunkSchema,
  maxReferenceCharacters,
  signedSchema,
  signingSchema,
  tooLarge,
} from '../screening.openapi.js';
import { ServiceError, unavailable } from '../../server/platform/errors/service-error.js';
import { chunkStates, type Chunk } from '../../store/documents/document-store.js';
import { Chunks } from './chunks.js';

const reviewGrant = 'documents.review';
const unknownChunk = { status: 404, description: '`not_found`: no such chunk was signed.' };

@ApiTags('screening')
@Controller('v1/documents')
export class DocumentsController {
  constructor(
    private readonly screener: Screener,
    private readonly chunks: Chunks,
  ) {}

  @Post()
  @Granted(openGrant)
  @ApiOperation({ operationId: 'signDocument', summary: 'Score and sign a retrieval chunk' })
  @ApiBody({ schema: signingSchema })
  @ApiCreatedResponse({ description: 'Keep the signature beside the chunk.', schema: signedSchema })
  @ApiResponse(tooLarge)
  @ApiResponse({ status: 503, description: '`screening_failed`: nothing was signed.' })
  async sign(@Req() { body }: FastifyRequest<{ Body: Json | undefined }>): Promise<Chunk> {
    const { text, reference } = readChunk(body);
    const { flags } = await this.screener.screen({ source: 'document', text });
    if (flags.some(({ name }) => name === 'screening_failed')) {
      throw unavailable('screening_failed', 'The chunk could not be scored, so it was not signed.');
    }
    const cause = flags.find(({ name }) => name === 'injection' || name === 'document_quarantined');
    return this.chunks.sign(text, reference, cause);
  }

  @Get()
  @Granted(reviewGrant, 'audit.read')
  @ApiOperation({ operationId: 'listDocuments', summary: 'List the chunks in one state' })
  @ApiQuery({
    name: 'state',
    required: false,
    schema: { type: 'string', enum: [...chunkStates], default: 'quarantined' },
  })
  @ApiQuery({ name: 'limit', required: false, schema: { type: 'integer' } })
  @ApiQuery({ name: 'cursor', required: false, schema: { type: 'string' } })
  @ApiOkResponse({ description: 'In order of id.', schema: chunkPageSchema })
  list(@Query() query: object): Promise<Page<Chunk>> {
    return this.chunks.list(readPage(query, ['state']));
  }

  @Post(':id/quarantine')
  @HttpCode(200)
  @Granted(reviewGrant)
  @RouteConfig({ optionalBody: true })
  @ApiOperation({ operationId: 'quarantineDocument', summary: 'Quarantine a chunk' })
  @ApiOkResponse({ description: 'It is flagged from now on.', schema: chunkSchema })
  @ApiResponse(unknownChunk)
  quarantine(@Caller() { subject }: Identity, @Param('id') id: string): Promise<Chunk> {
    return this.chunks.set(id, 'quarantined', subject);
  }

  @Post(':id/release')
  @HttpCode(200)
  @Granted(reviewGrant)
  @RouteConfig({ optionalBody: true })
  @ApiOperation({ operationId: 'releaseDocument', summary: 'Release a chunk from quarantine' })
  @ApiOkResponse({ description: 'Flags that were already raised stay.', schema: chunkSchema })
  @ApiResponse(unknownChunk)
  release(@Caller() { subject }: Identity, @Param('id') id: string): Promise<Chunk> {
    return this.chunks.set(id, 'released', subject);
  }
}

function readChunk(body: Json | undefined): { text: string; reference: string | null } {
  const { text, reference = null, ...unknown } = isJsonObject(body) ? body : {};
  const isName =
    typeof reference === 'string' &&
    reference.length <= maxReferenceCharacters &&
    !hasHiddenCharacters(reference);
  if (typeof text === 'string' && (reference === null || isName) && Object.keys(unknown).length === 0)
    return { text: readMessage({ source: 'document', text }, 'The body').text, reference };
  const detail = `The body must have "text", a string, and may have "reference", up to ${maxReferenceCharacters} visible characters.`;
  throw new ServiceError('invalid_body', detail);
}
