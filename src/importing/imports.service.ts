import assert from 'node:assert';
import type { IncomingHttpHeaders } from 'node:http';
import { Injectable } from '@nestjs/common';
import type { Entity } from '../contract/contract.js';
import { actorOf, type Identity } from '../decision/actor.js';
import type { Finding, RowNote } from '../decision/decision.js';
import { mayImport, type RowImport } from '../decision/import-row.js';
import { unavailable } from '../http/problem-of.js';
import { Problem } from '../http/problem.js';
import { explainMissingGrant } from '../identity/missing-grant.js';
import { Quotas } from '../overload/quotas.js';
import { presentDecision } from '../proposals/present-decision.js';
import { Submitter, type Arrival } from '../proposals/submitter.js';
import { ContractStore } from '../store/contract-store.js';

/** Half a batch, for all imports together: a proposal never queues behind more rows than this. */
export const maxQueuedRows = 128;
const maxWaitingRequests = 8;
/** What a request counts as in flight. By default, one caller can then take half of the waiting places. */
export const requestWeight = 256;

export interface RowResult {
  readonly result: RowNote['change'] | 'refused';
  readonly decision?: string;
  readonly findings?: readonly Finding[];
  readonly consulted?: readonly string[];
}

@Injectable()
export class ImportsService {
  #lastTurn: Promise<unknown> = Promise.resolve();
  #waitingRequests = 0;

  constructor(
    private readonly contracts: ContractStore,
    private readonly submitter: Submitter,
    private readonly quotas: Quotas,
  ) {}

  /** Refuses in the same words whether or not the entity exists. */
  async importable(identity: Identity, name: string): Promise<Entity> {
    const contract = await this.contracts.active();
    const actor = actorOf(contract, identity);
    const entity = contract.entities.get(name);
    if (entity && mayImport(actor, name)) return entity;
    if (actor.kind === 'agent') throw new Problem(403, 'forbidden', 'An agent token may never import.');
    const others = [...contract.entities.keys()].filter((other) => mayImport(actor, other));
    const reason = explainMissingGrant(contract, identity, `${name}.create`, `${name}.update`);
    throw new Problem(403, 'forbidden', `${reason} It may import: ${others.join(', ') || 'nothing'}.`);
  }

  /** Decides the rows in order, each by itself. Requests take turns. */
  async import(
    identity: Identity,
    rows: readonly RowImport[],
    headers: IncomingHttpHeaders,
    bodyBytes: number,
  ): Promise<RowResult[]> {
    if (this.#waitingRequests >= maxWaitingRequests) {
      throw unavailable('overloaded', 'Too many imports are waiting. Nothing was decided.');
    }
    // As a whole, so that a 429 never follows rows that were written.
    const admitted = this.quotas.solventAccount(identity, performance.now());
    this.#waitingRequests += 1;
    const arrival = { headers, admitted, sizeBytes: Math.ceil(bodyBytes / rows.length) };
    const turn = this.#lastTurn.then(() => this.#decideAll(identity, rows, arrival));
    this.#lastTurn = turn.catch(() => undefined);
    try {
      return await turn;
    } finally {
      this.#waitingRequests -= 1;
    }
  }

  async #decideAll(identity: Identity, rows: readonly RowImport[], arrival: Arrival): Promise<RowResult[]> {
    const results: RowResult[] = [];
    for (let start = 0; start < rows.length; start += maxQueuedRows) {
      const slice = rows.slice(start, start + maxQueuedRows);
      results.push(...(await Promise.all(slice.map((row) => this.#decide(identity, row, arrival)))));
    }
    return results;
  }

  async #decide(identity: Identity, row: RowImport, arrival: Arrival): Promise<RowResult> {
    const answer = await this.submitter.submit({ kind: 'import', identity, ...row }, arrival);
    assert(answer.kind !== 'key_reused', 'A row has no idempotency key.');
    const consulted = answer.row?.consulted.length ? answer.row.consulted : undefined;
    if (answer.kind === 'repeated') return { result: answer.row?.change ?? 'refused', consulted };
    const { id, outcome, findings } = presentDecision({ ...answer.receipt, records: [] }, identity);
    return outcome === 'allowed' && answer.row
      ? { result: answer.row.change, decision: id }
      : { result: 'refused', decision: id, findings, consulted };
  }
}
