import { z } from 'zod';
import { Controller, Get } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { actorOf, type Identity } from '../../../core/decision/actor.js';
import { Authenticated, Caller } from '../../platform/http/access.js';
import { commandSubject } from '../../platform/identity/loopback.js';
import { ContractStore } from '../../../store/contracts/contract-store.js';
import { Route } from '../../platform/http/route.js';
import { flag, list, object, text, texts } from '../../platform/schema.js';
import { CurrentTenant } from '../../platform/current-tenant.js';

const meSchema = object({
  id: text,
  user_name: text,
  kind: z.enum(['agent', 'human', 'service']),
  roles: texts.describe('Those that count: the roles of its own kind.'),
  grants: texts.describe('By name. A grant may have a condition.'),
  may_approve: flag.describe('It has an inbox at /v1/approvals.'),
  tenant: object({ name: text, is_home: flag }).optional().describe('Absent if the service has no tenants.'),
  local_roles: list(object({ name: text, kind: z.enum(['human', 'service']), grants: texts }))
    .optional()
    .describe(
      'Only for a token that a command has signed with the local key: the roles that it could give itself.',
    ),
});
export type Me = z.output<typeof meSchema>;

@ApiTags('identity')
@Controller('v1/me')
@Authenticated()
export class MeController {
  constructor(
    private readonly contracts: ContractStore,
    private readonly tenant: CurrentTenant,
  ) {}

  @Get()
  @Route({
    id: 'readMe',
    summary: 'This token, as the active contract sees it',
    answer: ['Who it is, and what it holds.', meSchema],
  })
  async read(@Caller() identity: Identity): Promise<Me> {
    const contract = await this.contracts.active();
    const { id, kind, roles } = actorOf(contract, identity);
    const isCommand = identity.local && id === commandSubject && kind !== 'agent';
    const declared = [...(isCommand ? contract.roles.values() : [])].flatMap((role) =>
      role.kind === 'agent' ? [] : { name: role.name, kind: role.kind, grants: [...role.grants.keys()] },
    );
    return {
      id,
      user_name: identity.userName,
      kind,
      roles: roles.map(({ name }) => name),
      grants: [...new Set(roles.flatMap(({ grants }) => [...grants.keys()]))].sort(),
      may_approve: kind === 'human',
      ...(this.tenant.name !== undefined && {
        tenant: { name: this.tenant.name, is_home: !this.tenant.guest },
      }),
      ...(isCommand && { local_roles: declared }),
    };
  }
}
