import assert from 'node:assert';
import type { IncomingHttpHeaders } from 'node:http';
import { Injectable } from '@nestjs/common';
import type { Entity } from '../../../core/contract/contract.js';
import { actorOf, type Identity } from '../../../core/decision/actor.js';
import type { RowNote } from '../../../core/decision/decision.js';
import { mayImport } from '../../../core/decision/imports/import-row.js';
import { explainMissingGrant } from '../../platform/identity/grants.js';
import { Quotas } from '../../platform/quotas/quotas.js';
import { presentDecision } from '../proposals/present-decision.js';
import { Submitter, type Arrival } from '../proposals/submitter.js';
import { ContractStore } from '../../../store/contracts/contract-store.js';
import { ServiceError, unavailable } from '../../platform/errors/service-error.js';
import { Rehearsals, type Forecast, type RowRequest } from './rehearsals.js';
import type { ImportBody, RowResult, ImportAnswer } from './imports.schemas.js';
import { WorkClock } from '../../../store/work-clock.js';

/** Half a batch, for all imports together: a proposal never queues behind more rows than this. */
export const maxQueuedRows = 128;
const maxWaitingRequests = 8;
/** What a request counts as in flight. By default, one caller can then take half of the waiting places. */
export const requestWeight = 256;

@Injectable()
export class ImportsService {
  #lastTurn: Promise<unknown> = Promise.resolve();
  #waitingRequests = 0;

  constructor(
    private readonly contracts: ContractStore,
    private readonly submitter: Submitter,
    private readonly quotas: Quotas,
    private readonly rehearsals: Rehearsals,
    private readonly clock: WorkClock,
  ) {}

  /** Refuses in the same words whether or not the entity exists. */
  async importable(identity: Identity, name: string): Promise<Entity> {
    const contract = await this.contracts.active();
    const actor = actorOf(contract, identity);
    const entity = contract.entities.get(name);
    if (entity && mayImport(actor, name)) return entity;
    if (actor.kind === 'agent') throw new ServiceError('forbidden', 'An agent token may never import.');
    const others = [...contract.entities.keys()].filter((other) => mayImport(actor, other));
    const reason = explainMissingGrant(contract, identity, `${name}.create`, `${name}.update`);
    throw new ServiceError('forbidden', `${reason} It may import: ${others.join(', ') || 'nothing'}.`);
  }

  /** Decides the rows in order, each by itself. Requests take turns. */
  async import(
    identity: Identity,
    entity: string,
    body: ImportBody,
    headers: IncomingHttpHeaders,
    bodyBytes: number,
  ): Promise<ImportAnswer> {
    const { overwrite } = body;
    const rows = body.rows.map((row): RowRequest => ({ kind: 'import', identity, entity, row, overwrite }));
    if (this.#waitingRequests >= maxWaitingRequests) {
      throw unavailable('overloaded', 'Too many imports are waiting. Nothing was decided.');
    }
    // As a whole, so that `over_quota` never follows rows that were written.
    const admitted = this.quotas.solventAccount(identity, performance.now());
    this.#waitingRequests += 1;
    const arrival = { headers, admitted, sizeBytes: Math.ceil(bodyBytes / rows.length) };
    const turn = this.clock
      .keep(this.#lastTurn)
      .then(() =>
        body.dry_run ? this.#rehearse(identity, body, rows, arrival) : this.#write(rows, arrival),
      );
    this.#lastTurn = turn.catch(() => undefined);
    try {
      return await turn;
    } finally {
      this.#waitingRequests -= 1;
    }
  }

  async #write(rows: readonly RowRequest[], arrival: Arrival): Promise<ImportAnswer> {
    const results: RowResult[] = [];
    for (let start = 0; start < rows.length; start += maxQueuedRows) {
      if (start > 0) await this.clock.yield(arrival.admitted?.time);
      const slice = rows.slice(start, start + maxQueuedRows);
      results.push(...(await Promise.all(slice.map((row) => this.#decide(row, arrival)))));
    }
    return { results };
  }

  async #rehearse(
    { subject }: Identity,
    { rehearsal, more }: ImportBody,
    rows: readonly RowRequest[],
    arrival: Arrival,
  ): Promise<ImportAnswer> {
    const store = await this.rehearsals.open(subject, rehearsal);
    const results: RowResult[] = [];
    while (results.length < rows.length) {
      if (results.length > 0) await this.clock.yield(arrival.admitted?.time);
      const slice = rows.slice(results.length, results.length + maxQueuedRows);
      const forecasts = await this.rehearsals.advance(store, slice);
      results.push(...(await Promise.all(forecasts.map((forecast) => this.#report(forecast, arrival)))));
    }
    if (more) return { results, rehearsal: store.id };
    await store.end();
    return { results };
  }

  async #report(forecast: Forecast, arrival: Arrival): Promise<RowResult> {
    if ('note' in forecast) return resultOf(forecast.note);
    const logged = forecast.dryRun && (await this.#decide(forecast.dryRun, arrival));
    // The contract or the time may have moved on meanwhile, but the later rows were judged without this one.
    return logged?.result === 'refused' ? logged : { result: 'refused', findings: forecast.findings };
  }

  async #decide(row: RowRequest, arrival: Arrival): Promise<RowResult> {
    const answer = await this.submitter.submit(row, arrival);
    assert(answer.kind !== 'key_reused', 'A row has no idempotency key.');
    if (answer.kind === 'repeated') return answer.row ? resultOf(answer.row) : { result: 'refused' };
    const { id, findings } = presentDecision({ ...answer.receipt, records: [] }, row.identity);
    return answer.row
      ? { ...resultOf(answer.row), decision: id }
      : { result: 'refused', decision: id, findings };
  }
}

function resultOf({ change, kept }: RowNote): RowResult {
  return { result: change, ...(kept.length > 0 && { kept }) };
}
