import { Controller, Get } from '@nestjs/common';
import { ApiOkResponse, ApiOperation, ApiTags } from '@nestjs/swagger';
import { Public } from '../../platform/http/access.js';
import { Configuration } from '../../platform/configuration.js';
import { mcpPath, metadataPath, PublicAddress } from './public-address.js';

interface ResourceMetadata {
  readonly resource: string;
  readonly resource_name: string;
  /** Absent where only local tokens are accepted. */
  readonly authorization_servers?: readonly string[];
  readonly scopes_supported?: readonly string[];
  readonly bearer_methods_supported: readonly string[];
}

const answer = { description: 'RFC 9728 metadata.', schema: { type: 'object', additionalProperties: true } };

/** RFC 9728 has each document name the resource from which its own URL was derived. */
@ApiTags('mcp')
@Public()
@Controller(metadataPath)
export class ResourceMetadataController {
  constructor(
    private readonly configuration: Configuration,
    private readonly address: PublicAddress,
  ) {}

  @Get()
  @ApiOperation({ operationId: 'describeResource', summary: 'Where to get a token for this service' })
  @ApiOkResponse(answer)
  ofService(): ResourceMetadata {
    return this.#metadata(this.address.origin);
  }

  @Get(mcpPath)
  @ApiOperation({ operationId: 'describeMcpResource', summary: 'Where to get a token for /mcp' })
  @ApiOkResponse(answer)
  ofMcp(): ResourceMetadata {
    return this.#metadata(this.address.origin + mcpPath);
  }

  #metadata(resource: string): ResourceMetadata {
    const { identity, mcpOAuth } = this.configuration.settings;
    return {
      resource,
      resource_name: 'Countersign',
      authorization_servers: identity.provider && [mcpOAuth?.authorizationServer ?? identity.provider.issuer],
      scopes_supported: mcpOAuth?.scopes,
      bearer_methods_supported: ['header'],
    };
  }
}
