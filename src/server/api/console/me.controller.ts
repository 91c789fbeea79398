import { Controller, Get } from '@nestjs/common';
import { ApiOkResponse, ApiOperation, ApiTags } from '@nestjs/swagger';
import type { TokenKind } from '../../../core/contract/contract.js';
import { actorOf, type Identity } from '../../../core/decision/actor.js';
import { Authenticated, Caller } from '../../platform/http/access.js';
import { ContractStore } from '../../../store/contracts/contract-store.js';

interface Me {
  readonly id: string;
  readonly user_name: string;
  readonly kind: TokenKind;
  readonly roles: readonly string[];
  readonly grants: readonly string[];
  readonly may_approve: boolean;
}

const text = { type: 'string' };
const properties = {
  id: text,
  user_name: text,
  kind: { ...text, enum: ['agent', 'human', 'service'] },
  roles: { type: 'array', items: text, description: 'Those that count: the roles of its own kind.' },
  grants: { type: 'array', items: text, description: 'By name. A grant may have a condition.' },
  may_approve: { type: 'boolean', description: 'It has an inbox at /v1/approvals.' },
};

@ApiTags('identity')
@Controller('v1/me')
@Authenticated()
export class MeController {
  constructor(private readonly contracts: ContractStore) {}

  @Get()
  @ApiOperation({ operationId: 'readMe', summary: 'This token, as the active contract sees it' })
  @ApiOkResponse({
    description: 'Who it is, and what it holds.',
    schema: { type: 'object', required: Object.keys(properties), properties },
  })
  async read(@Caller() identity: Identity): Promise<Me> {
    const { id, kind, roles } = actorOf(await this.contracts.active(), identity);
    return {
      id,
      user_name: identity.userName,
      kind,
      roles: roles.map(({ name }) => name),
      grants: [...new Set(roles.flatMap(({ grants }) => [...grants.keys()]))].sort(),
      may_approve: kind === 'human',
    };
  }
}
