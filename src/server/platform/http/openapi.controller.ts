import { Controller, Get, Header, type INestApplication } from '@nestjs/common';
import { ApiOkResponse, ApiOperation, ApiTags } from '@nestjs/swagger';
import { Public } from './access.js';
import { createOpenApi } from './openapi.js';

@ApiTags('Operating')
@Controller()
export class OpenApiController {
  /** Bytes, so that every answer shares one copy. */
  #document = Buffer.alloc(0);

  /** The document lists this controller too, so it can only be made once the application stands. */
  describe(app: INestApplication): void {
    this.#document = Buffer.from(JSON.stringify(createOpenApi(app)));
  }

  @Get('openapi.json')
  @Public()
  @Header('content-type', 'application/json; charset=utf-8')
  @ApiOperation({ summary: 'This document' })
  @ApiOkResponse({ description: 'An OpenAPI 3 document.', schema: { type: 'object' } })
  read(): Buffer {
    return this.#document;
  }
}
