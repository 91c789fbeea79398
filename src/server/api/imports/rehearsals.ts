import { Injectable } from '@nestjs/common';
import type { Contract } from '../../../core/contract/contract.js';
import type { Decision, Finding, RowNote, Write } from '../../../core/decision/decision.js';
import { keysMissing } from '../../../core/decision/missing.js';
import { decideRequest, undecidable, type Request } from '../../../core/decision/request.js';
import { State, Tables, type Loaded, type StateKey, type Table } from '../../../core/decision/state/state.js';
import { instantAt } from '../../../core/values/instant.js';
import { PeriodicTasks } from '../../platform/periodic-tasks.js';
import { ContractStore } from '../../../store/contracts/contract-store.js';
import { Database } from '../../../store/postgres/database.js';
import { Keyring } from '../../../store/keys/keyring.js';
import { newId } from '../../../store/writer/new-id.js';
import { RecordStore } from '../../../store/records/record-store.js';
import { RehearsalStore, sweepRehearsals } from '../../../store/rehearsals/rehearsal-store.js';
import { ServiceError } from '../../platform/errors/service-error.js';
import { presentFinding } from '../../../core/decision/present.js';

// These only share out memory and time. None of them sways a verdict.
const maxLoadBytes = 4 * 1024 * 1024;
const maxBusyMs = 5;

export type RowRequest = Extract<Request, { kind: 'import' }>;

/** How a row would fare. A refusal by the rules comes as a dry run with all that it rests on, for the writer to decide again and log. */
export type Forecast =
  { readonly note: RowNote } | { readonly findings: readonly Finding[]; readonly dryRun?: RowRequest };

/** Dry runs of whole files. Each row is decided exactly as it would be for real, on what those before it would leave. */
@Injectable()
export class Rehearsals {
  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
    private readonly contracts: ContractStore,
    private readonly records: RecordStore,
    tasks: PeriodicTasks,
  ) {
    tasks.start({
      name: 'rehearsals',
      intervalMs: 60_000,
      run: (stopping) => sweepRehearsals(database, stopping),
    });
  }

  async open(subject: string, id?: string): Promise<RehearsalStore> {
    const { database, keyring, records } = this;
    // A rehearsal reads without the lock, so it cannot settle records as it goes.
    await records.staged.settle(await this.contracts.active(), 'all');
    const store = await RehearsalStore.open({ database, keyring, records }, subject, id);
    if (store) return store;
    throw new ServiceError(
      'rehearsal_ended',
      'This dry run has ended or was lost. Start it again from the first row.',
    );
  }

  /** Forecasts for the first few of the rows, and at least one. */
  async advance(store: RehearsalStore, rows: readonly RowRequest[]): Promise<Forecast[]> {
    const contract = await this.contracts.active();
    const state = new State();
    const forecasts: Forecast[] = [];
    const places = new Map<Write, number>();
    let end = rows.length;
    let bytes = 0;
    while (forecasts.length < end) {
      const needs: StateKey[] = [];
      let pauseMs = performance.now() + maxBusyMs;
      for (const row of rows.slice(forecasts.length, end)) {
        // Behind a row that waits for a load, the others only say what they need.
        const attempt = attemptRow(contract, row, state, store.nowMs);
        if ('needs' in attempt) needs.push(...attempt.needs);
        else if (needs.length === 0) {
          if (attempt.allowed) state.apply(attempt.allowed);
          for (const write of attempt.allowed?.writes ?? []) places.set(write, forecasts.length);
          forecasts.push(attempt.forecast);
        }
        if (performance.now() < pauseMs) continue;
        await this.database.clock.yield();
        pauseMs = performance.now() + maxBusyMs;
      }
      if (bytes >= maxLoadBytes && end > 1) end = Math.max(forecasts.length, 1);
      else if (needs.length > 0) bytes += await store.load(contract, needs, state, maxLoadBytes);
    }
    await store.keep(state);
    const refusals = await store.refusalsOf(contract, [...places.keys()]);
    for (const [write, place] of places) {
      const refusal = refusals.get(write);
      if (refusal) forecasts[place] = { findings: [{ ...refusal, field: null, effect: 'deny' }] };
    }
    return forecasts;
  }
}

function attemptRow(
  contract: Contract,
  request: RowRequest,
  state: State,
  nowMs: number,
): { readonly needs: readonly StateKey[] } | { readonly forecast: Forecast; readonly allowed?: Decision } {
  const read = new Tables();
  const watched = new State({
    get<T extends Table>(table: T, key: string): Loaded[T] | undefined {
      const value = state.get(table, key);
      if (value !== undefined) read.set(table, key, value);
      return value;
    },
  });
  const context = { now: instantAt(nowMs), newId };
  let decision: ReturnType<typeof decideRequest>;
  try {
    decision = decideRequest(contract, request, watched, context);
  } catch {
    // The writer meets the same fault when it logs the refusal, and reports it.
    decision = undecidable(contract, request, watched, context);
  }
  if (decision.kind === 'undecided') return { needs: keysMissing(decision) };
  if (decision.kind === 'unchanged')
    return { forecast: { note: decision.row ?? { change: 'unchanged', kept: [] } } };
  if (decision.outcome === 'allowed' && decision.row)
    return { forecast: { note: decision.row }, allowed: decision };
  const findings = decision.findings.map(presentFinding);
  return { forecast: { findings, dryRun: { ...request, rehearsed: read } } };
}
