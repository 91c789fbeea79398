import type { IncomingHttpHeaders } from 'node:http';
import { Injectable } from '@nestjs/common';
import type { Action, Contract } from '../../../core/contract/contract.js';
import { toolTargets } from '../../../core/contract/tools.js';
import { actorOf, holds, type Actor, type Identity } from '../../../core/decision/actor.js';
import type { Proposal } from '../../../core/decision/decision.js';
import { readProposal } from '../../../core/decision/read-proposal.js';
import { fenceRecord } from '../../../core/fence/fence.js';
import type { JsonObject } from '../../../core/values/json.js';
import type { Ticket } from '../../platform/quotas/ticket.js';
import { readIdempotencyKey } from '../idempotency-key.js';
import { ProposalsService, type Patience } from '../proposals/proposals.service.js';
import { readableEntity } from '../records/readable-entity.js';
import { RecordReader } from '../records/record-reader.js';
import { ContractStore } from '../../../store/contracts/contract-store.js';
import { type PresentedDecision, waitQuery } from '../proposals/proposals.schemas.js';
import { parseQuery } from '../../platform/schema.js';
import { decisionAnswer, type ToolAnswer } from './decision-answer.js';
import { PublicAddress } from './public-address.js';
import { defaultListItems, invalidArguments, proposalBody, queryOf } from './tool-arguments.js';

export const idempotencyKeyMeta = 'countersign/idempotency-key';

/** The OpenAI Agents SDK gives up on a tool after 5 s by default. A call that takes longer is followed by its id. */
export const oneTurnMs = 4000;

/** One HTTP request to /mcp. */
export interface Exchange {
  readonly identity: Identity;
  readonly headers: IncomingHttpHeaders;
  readonly sizeBytes: number;
  readonly ticket: Ticket;
  /** Aborted when the client stops listening, or a batch has waited as long as one message may. */
  readonly gone: Patience['gone'];
}

export interface ToolCall {
  readonly name: string;
  readonly args: JsonObject;
  readonly meta: Readonly<Record<string, unknown>> | undefined;
}

@Injectable()
export class ToolRunner {
  constructor(
    private readonly contracts: ContractStore,
    private readonly proposals: ProposalsService,
    private readonly records: RecordReader,
    private readonly address: PublicAddress,
  ) {}

  /** Whatever is not a read that this token may make is a proposal, so that trying it is logged. */
  async run({ name, args, meta }: ToolCall, exchange: Exchange): Promise<ToolAnswer> {
    const { identity, headers, sizeBytes, gone } = exchange;
    const patience = { untilMs: performance.now() + oneTurnMs, gone };
    const contract = this.#knownToPropose(name) ?? (await this.contracts.active());
    const actor = actorOf(contract, identity);
    const target = toolTargets(contract).get(name);
    if (target?.kind === 'status') return this.#status(args, exchange);
    if (target?.kind === 'query' && holds(actor, target.query.name)) {
      await exchange.ticket.takeTurn();
      const answer = await this.records.query(identity, target.query.name, args);
      return {
        value: { ...answer, items: answer.items.map((record) => fenceRecord(record)) },
        isError: false,
        isRead: true,
      };
    }
    if (
      (target?.kind === 'get' || target?.kind === 'list') &&
      readableEntity(contract, actor, target.entity.name)
    ) {
      await exchange.ticket.takeTurn();
      const read = target.kind === 'get' ? this.#get : this.#list;
      return { value: await read(identity, target.entity.name, args), isError: false, isRead: true };
    }
    const action = target?.kind === 'action' ? target.action : contract.actions.get(name);
    const proposal = proposalOf(contract, actor, action, name, args);
    const idempotencyKey = idempotencyKeyOf(meta?.[idempotencyKeyMeta] ?? headers['idempotency-key']);
    return this.#answer(
      await this.proposals.propose(identity, proposal, { headers, idempotencyKey, sizeBytes, patience }),
    );
  }

  /** A named action's arguments are passed on as they are, and the writer decides by the active contract, so no query is needed. */
  #knownToPropose(name: string): Contract | undefined {
    const { latest } = this.contracts;
    const target = latest && toolTargets(latest).get(name);
    const action = target?.kind === 'action' ? target.action : undefined;
    return action?.kind === 'named' && action.name === name ? latest : undefined;
  }

  readonly #get = async (identity: Identity, entity: string, args: JsonObject): Promise<object> => {
    const { id, ...others } = queryOf(args);
    if (id === undefined || Object.keys(others).length > 0) throw invalidArguments('Give id, and no more.');
    return fenceRecord(await this.records.get(identity, entity, id));
  };

  readonly #list = async (identity: Identity, entity: string, args: JsonObject): Promise<object> => {
    const page = await this.records.list(identity, entity, {
      limit: String(defaultListItems),
      ...queryOf(args),
    });
    return { ...page, items: page.items.map((record) => fenceRecord(record)) };
  };

  async #status(args: JsonObject, { identity, gone }: Exchange): Promise<ToolAnswer> {
    const { id, ...query } = queryOf(args);
    if (id === undefined) throw invalidArguments('Give the id of a decision.');
    const waitMs = parseQuery(waitQuery, query).wait * 1000;
    return { ...this.#answer(await this.proposals.read(identity, id, waitMs, gone.signal)), isRead: true };
  }

  #answer(decision: PresentedDecision): ToolAnswer {
    const { id, outcome } = decision;
    return decisionAnswer(decision, outcome === 'pending' ? this.address.approvalUrl(id) : undefined);
  }
}

function proposalOf(
  contract: Contract,
  actor: Actor,
  action: Action | undefined,
  name: string,
  args: JsonObject,
): Proposal {
  if (action && holds(actor, action.name)) {
    const proposal = readProposal(proposalBody(contract, action, args));
    if ('refusal' in proposal) throw invalidArguments(proposal.refusal);
    return proposal;
  }
  // It will be denied for want of a grant, whatever the form of its arguments.
  return { action: action?.name ?? name, input: args, unset: [], dryRun: false };
}

function idempotencyKeyOf(given: unknown): string | undefined {
  if (given === undefined || typeof given === 'string') return readIdempotencyKey(given);
  throw invalidArguments(`${idempotencyKeyMeta} must be a string.`);
}
