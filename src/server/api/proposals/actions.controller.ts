import { Controller, Get, Query } from '@nestjs/common';
import { ApiOkResponse, ApiOperation, ApiTags } from '@nestjs/swagger';
import { actorOf, type Identity } from '../../../core/decision/actor.js';
import { maxPageItems, pageOf, readPage, type Page } from '../../platform/page.js';
import { Authenticated, Caller } from '../../platform/http/access.js';
import { ContractStore } from '../../../store/contracts/contract-store.js';
import { offeredActions, type OfferedAction } from './offered-actions.js';
import { offeredActionSchema, pageSchema } from './proposals.openapi.js';

@ApiTags('proposals')
@Controller('v1/actions')
export class ActionsController {
  constructor(private readonly contracts: ContractStore) {}

  @Get()
  @Authenticated()
  @ApiOperation({ operationId: 'listActions', summary: 'What this token may propose' })
  @ApiOkResponse({
    description: 'By name. Bound fields are left out of the schemas.',
    schema: pageSchema(offeredActionSchema),
  })
  async list(@Caller() identity: Identity, @Query() query: object): Promise<Page<OfferedAction>> {
    const { limit, cursor } = readPage({ limit: String(maxPageItems), ...query }, []);
    const contract = await this.contracts.active();
    const offered = offeredActions(contract, actorOf(contract, identity));
    const rest = offered.filter(({ action }) => action > (cursor?.[0] ?? ''));
    return pageOf(
      rest,
      limit,
      ({ action }) => [action],
      (action) => action,
    );
  }
}
