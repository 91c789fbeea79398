import { Controller, Delete, Get, Param, Post, StreamableFile } from '@nestjs/common';
import { RouteConfig } from '@nestjs/platform-fastify';
import { ApiTags } from '@nestjs/swagger';
import type { Identity } from '../../../core/decision/actor.js';
import { Caller, Granted } from '../../platform/http/access.js';
import { Route, ValidQuery } from '../../platform/http/route.js';
import { pageQuery, pageSchema, type Page, type PageRequest } from '../../platform/page.js';
import { publishGrant } from '../contracts/publisher.js';
import { tenantSchema, type PresentedTenant } from './tenants.schemas.js';
import { TenantsService } from './tenants.service.js';

const description = 'Only for tokens of the home tenant.';
const others = { 404: '`not_found`: there is no such tenant.' };
const jsonLines = 'application/jsonl';

/** Whoever may publish can give themselves any grant, so these need none of their own. */
@ApiTags('tenants')
@Controller('v1/tenants')
export class TenantsController {
  constructor(private readonly tenants: TenantsService) {}

  @Get()
  @Granted(publishGrant, 'audit.read')
  @Route({
    id: 'listTenants',
    summary: 'List the tenants',
    description,
    answer: ['By name, without the home tenant.', pageSchema(tenantSchema)],
  })
  list(@ValidQuery(pageQuery) page: PageRequest): Promise<Page<PresentedTenant>> {
    return this.tenants.page(page);
  }

  @Post(':name')
  @Granted(publishGrant)
  @RouteConfig({ optionalBody: true })
  @Route({
    id: 'addTenant',
    summary: 'Make a tenant ahead of its first use, or afresh after its removal',
    description,
    answer: ['It exists.', tenantSchema],
  })
  add(@Caller() identity: Identity, @Param('name') name: string): Promise<PresentedTenant> {
    return this.tenants.add(identity, name);
  }

  @Get(':name/export')
  @Granted(publishGrant)
  @Route({
    id: 'exportTenant',
    summary: "Export a tenant's log and records",
    description,
    answer: ['A heading, the entries, the records and an end line.', [jsonLines]],
    others,
  })
  async export(@Caller() identity: Identity, @Param('name') name: string): Promise<StreamableFile> {
    return new StreamableFile(await this.tenants.export(identity, name), {
      type: `${jsonLines}; charset=utf-8`,
    });
  }

  @Delete(':name')
  @Granted(publishGrant)
  @RouteConfig({ optionalBody: true })
  @Route({
    id: 'removeTenant',
    summary: 'Remove a tenant, with its log, records and keys',
    description,
    answer: ['It is gone, and its tokens are refused.', tenantSchema],
    others,
  })
  remove(@Caller() identity: Identity, @Param('name') name: string): Promise<PresentedTenant> {
    return this.tenants.remove(identity, name);
  }
}
