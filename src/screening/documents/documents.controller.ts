import { Controller, Get, Param, Post } from '@nestjs/common';
import { RouteConfig } from '@nestjs/platform-fastify';
import { ApiTags } from '@nestjs/swagger';
import { openGrant } from '../../store/conversations/conversation.js';
import type { Identity } from '../../core/decision/actor.js';
import { type Page, pageSchema } from '../../server/platform/page.js';
import { Caller, Granted } from '../../server/platform/http/access.js';
import { Screener } from '../screener.js';
import { unavailable } from '../../server/platform/errors/service-error.js';
import type { Chunk } from '../../store/documents/document-store.js';
import { Route, ValidBody, ValidQuery } from '../../server/platform/http/route.js';
import {
  tooLarge,
  signingBody,
  type SigningBody,
  chunksQuery,
  type ChunksQuery,
  chunkSchema,
  signedSchema,
  type SignedChunk,
} from '../screening.schemas.js';
import { Chunks } from './chunks.js';

const reviewGrant = 'documents.review';
const unknownChunk = { 404: '`not_found`: no such chunk was signed.' };

@ApiTags('screening')
@Controller('v1/documents')
export class DocumentsController {
  constructor(
    private readonly screener: Screener,
    private readonly chunks: Chunks,
  ) {}

  @Post()
  @Granted(openGrant)
  @Route({
    id: 'signDocument',
    summary: 'Score and sign a retrieval chunk',
    status: 201,
    answer: ['Keep the signature beside the chunk.', signedSchema],
    others: { ...tooLarge, 503: '`screening_failed`: nothing was signed.' },
  })
  async sign(@ValidBody(signingBody) { text, reference = null }: SigningBody): Promise<SignedChunk> {
    const { flags } = await this.screener.screen({ source: 'document', text });
    if (flags.some(({ name }) => name === 'screening_failed')) {
      throw unavailable('screening_failed', 'The chunk could not be scored, so it was not signed.');
    }
    const cause = flags.find(({ name }) => name === 'injection' || name === 'document_quarantined');
    return this.chunks.sign(text, reference, cause);
  }

  @Get()
  @Granted(reviewGrant, 'audit.read')
  @Route({
    id: 'listDocuments',
    summary: 'List the chunks in one state',
    answer: ['In order of id.', pageSchema(chunkSchema)],
  })
  list(@ValidQuery(chunksQuery) query: ChunksQuery): Promise<Page<Chunk>> {
    return this.chunks.list(query);
  }

  @Post(':id/quarantine')
  @Granted(reviewGrant)
  @RouteConfig({ optionalBody: true })
  @Route({
    id: 'quarantineDocument',
    summary: 'Quarantine a chunk',
    answer: ['It is flagged from now on.', chunkSchema],
    others: unknownChunk,
  })
  quarantine(@Caller() { subject }: Identity, @Param('id') id: string): Promise<Chunk> {
    return this.chunks.set(id, 'quarantined', subject);
  }

  @Post(':id/release')
  @Granted(reviewGrant)
  @RouteConfig({ optionalBody: true })
  @Route({
    id: 'releaseDocument',
    summary: 'Release a chunk from quarantine',
    answer: ['Flags that were already raised stay.', chunkSchema],
    others: unknownChunk,
  })
  release(@Caller() { subject }: Identity, @Param('id') id: string): Promise<Chunk> {
    return this.chunks.set(id, 'released', subject);
  }
}
