import type { IncomingHttpHeaders } from 'node:http';
import { Injectable } from '@nestjs/common';
import type { Contract } from '../../../core/contract/contract.js';
import type { Identity } from '../../../core/decision/actor.js';
import type { CallState, Decision, Unchanged } from '../../../core/decision/decision.js';
import type { Request } from '../../../core/decision/request.js';
import { isUndone } from '../../../core/decision/undo/history.js';
import { undoGrant } from '../../../core/decision/undo/undo.js';
import { CountersignError } from '../../../core/error.js';
import { charactersOf } from '../../../core/values/value.js';
import { ActivityStore, originalOf } from '../../../store/activity/activity-store.js';
import { nameToday, type Entry } from '../../../store/activity/past-writes.js';
import { CallStore } from '../../../store/calls/call-store.js';
import { ContractStore } from '../../../store/contracts/contract-store.js';
import { WorkClock } from '../../../store/work-clock.js';
import { isUuid } from '../../../store/writer/new-id.js';
import { ServiceError } from '../../platform/errors/service-error.js';
import { assertGranted } from '../../platform/identity/grants.js';
import { Cursors, invalidCursor } from '../../platform/page.js';
import { CallsService } from '../calls/calls.service.js';
import { Rehearsals } from '../imports/rehearsals.js';
import { Submitter, type Arrival } from '../proposals/submitter.js';
import { positionIn, type UndoAnswer, type UndoBody } from './activity.schemas.js';
import { UndoPreview } from './undo-preview.js';
import { UndoReport, type Undoing, type UndoneRecords } from './undo-report.js';

const maxNamedAgents = 100;
/** Half a batch, so that proposals are still decided while an undo runs. */
const pageEntries = 128;

type UndoRequest = Extract<Request, { kind: 'undo' }>;

/** What one request to undo works with. */
interface Run {
  readonly identity: Identity;
  readonly arrival: Arrival;
  readonly report: UndoReport;
  /** Present in a dry run. */
  readonly preview: UndoPreview | undefined;
}

/** Undoes a span a page at a time, newest first. It keeps no state of its own, so it can stop anywhere and run again. */
@Injectable()
export class UndoService {
  constructor(
    private readonly store: ActivityStore,
    private readonly contracts: ContractStore,
    private readonly callStore: CallStore,
    private readonly calls: CallsService,
    private readonly submitter: Submitter,
    private readonly rehearsals: Rehearsals,
    private readonly cursors: Cursors,
    private readonly clock: WorkClock,
  ) {}

  async undo(
    identity: Identity,
    body: UndoBody,
    headers: IncomingHttpHeaders,
    isGone: () => boolean,
  ): Promise<UndoAnswer> {
    const { decision, actor, agent, dry_run: isDryRun = false } = body;
    const place = this.cursors.read(body.cursor);
    const [next, spanEnd, rehearsal, wroteRows] = place ?? [];
    if (place && !(isDryRun ? isUuid(rehearsal ?? '') : rehearsal === undefined)) throw invalidCursor();
    const resumed = place && { next: positionIn(next), spanEnd: positionIn(spanEnd) };
    const single = decision === undefined ? undefined : await this.#entryOf(decision);
    const agents = single
      ? [
          {
            ...single.leaf,
            user: (await this.store.namesOf([single.leaf.actor])).get(single.leaf.actor) ?? null,
          },
        ]
      : await this.store.callers({ actor, agent, kind: 'agent' }, maxNamedAgents);

    const scratch = isDryRun ? await this.rehearsals.open(identity.subject, rehearsal) : undefined;
    const preview = scratch && new UndoPreview(scratch, wroteRows === 'true');
    // Conflicts are logged as denials. Charging them to a quota would lock the operator out in the middle of an incident.
    const admitted = { spend: () => undefined, charge: () => undefined, time: this.clock.payer };
    const run = { identity, arrival: { headers, admitted }, report: new UndoReport(), preview };
    let cursor: number[] | undefined;
    if (single) await this.#undoAll(run, [single]);
    else cursor = await this.#undoSpan(run, body, resumed, isGone);
    if (!cursor) await scratch?.end();
    const parts =
      cursor && [...cursor, ...(scratch ? [scratch.id, preview?.hasWrittenRows] : [])].map(String);
    return {
      dry_run: isDryRun,
      agents: agents.map((each) => ({ actor: each.actor, user: each.user, agent: each.agent })),
      ...run.report.answer,
      next_cursor: parts ? this.cursors.write(parts) : null,
    };
  }

  async #entryOf(decision: string): Promise<Entry> {
    const entry = (await this.store.entriesOf([decision], 'last')).get(decision.toLowerCase());
    if (!entry) throw new ServiceError('not_found', 'The log has no decision with this id.');
    return entry;
  }

  /** Returns where to go on and where the span ends, unless it is done. */
  async #undoSpan(
    run: Run,
    { actor, agent, from, to, limit = Infinity }: UndoBody,
    resumed: { next: number; spanEnd: number } | undefined,
    isGone: () => boolean,
  ): Promise<number[] | undefined> {
    const stretch = await this.store.stretchOf(from, to);
    const spanEnd = Math.min(resumed?.spanEnd ?? Infinity, stretch.end);
    let end: number | undefined = Math.min(resumed?.next ?? Infinity, spanEnd);
    for (let left = limit; end !== undefined && left > 0 && !isGone(); left -= pageEntries) {
      const who = { actor, agent, kind: 'agent' } as const;
      const page = await this.store.page(who, { ...stretch, end }, Math.min(left, pageEntries));
      await this.#undoAll(run, await this.#asTheyEnded(page.entries, spanEnd));
      end = page.next;
      await this.clock.yield(run.arrival.admitted?.time);
    }
    return end === undefined ? undefined : [end, spanEnd];
  }

  /** A proposal that was held within the span counts if it still waits, or was approved after the span. */
  async #asTheyEnded(entries: readonly Entry[], spanEnd: number): Promise<Entry[]> {
    const proposed = entries.filter(({ leaf }) => leaf.outcome === 'pending' && !leaf.review);
    const latest = await this.store.entriesOf(
      proposed.map(({ leaf }) => leaf.decision),
      'last',
    );
    return entries.flatMap((entry) => {
      if (!proposed.includes(entry)) return entry.leaf.outcome === 'allowed' ? entry : [];
      const last = latest.get(entry.leaf.decision);
      return last && (last.leaf.outcome === 'pending' || last.position >= spanEnd) ? last : [];
    });
  }

  async #undoAll(run: Run, found: readonly Entry[]): Promise<void> {
    const { identity, report, preview } = run;
    const contract = await this.contracts.active();
    assertGranted(contract, identity, undoGrant);
    const entries = found.filter(({ leaf }) => !leaf.dry_run && leaf.outcome !== 'denied');
    const acted = await this.#stopCalls(run, entries);
    const states = await this.store.undosOf(entries);
    const open: Entry[] = [];
    for (const entry of entries) {
      const { decision: id, outcome, records } = entry.leaf;
      const original = originalOf(entry.leaf);
      const stands = records.length > 0 && !isUndone(states.get(original) ?? null, { id, original });
      if (stands || outcome === 'pending') open.push(entry);
      else report.add(entry.leaf, { kind: 'unchanged' });
    }
    const writes = await this.store.writesOf(contract, open);
    const contracts = new Map<string, Contract>();
    for (const { leaf } of open) contracts.set(leaf.contract, await this.contracts.version(leaf.contract));
    const requests = open.map(({ position, leaf }): UndoRequest => {
      const past = {
        id: leaf.decision,
        original: originalOf(leaf),
        proposerKind: leaf.kind,
        action: nameToday(contract, 'actions', leaf.action ?? '', position) ?? null,
        contract: leaf.contract,
        readUnder: contract.id,
        newlyDrawing: newlyDrawing(contracts.get(leaf.contract) ?? contract, contract, position),
        isHeld: leaf.outcome === 'pending',
        hasActed: acted.has(leaf.decision),
        writes: writes.get(position) ?? [],
      };
      return { kind: 'undo', identity, past };
    });
    const results = preview
      ? (await preview.foresee(contract, requests)).map(foreseen)
      : await this.#submitAll(contract, requests, run.arrival);
    open.forEach(({ leaf }, place) => {
      report.add(leaf, results[place] ?? { kind: 'unchanged' });
    });
  }

  /** Cancels the calls that have not left, and lists all. Returns the decisions with a call that may have acted. */
  async #stopCalls({ identity, report, preview }: Run, entries: readonly Entry[]): Promise<Set<string>> {
    const acted = new Set<string>();
    const calls = entries.flatMap(({ leaf }) =>
      leaf.kind === 'agent' ? (leaf.calls ?? []).map((call) => ({ ...call, decision: leaf.decision })) : [],
    );
    if (calls.length === 0) return acted;
    const statuses = new Map(
      (await this.callStore.statuses(calls.map(({ id }) => id))).map((each) => [each.id, each]),
    );
    for (const { id, operation, decision } of calls) {
      const status = statuses.get(id);
      const found = status?.state ?? 'unknown';
      const stopped = found !== 'queued' ? undefined : preview ? 'failed' : await this.#cancel(identity, id);
      const state = stopped ?? found;
      if (state !== 'failed' || status?.error?.may_have_acted) acted.add(decision);
      report.addCall({ id, operation, decision, state, cancelled: stopped !== undefined });
    }
    return acted;
  }

  /** `undefined` if it is being sent, or has ended meanwhile. */
  async #cancel(identity: Identity, id: string): Promise<CallState | undefined> {
    try {
      return (await this.calls.change(identity, id, { type: 'cancel' })).state;
    } catch (error) {
      if (error instanceof CountersignError && error.code === 'call_not_waiting') return undefined;
      throw error;
    }
  }

  /** The writer sets aside a submission that meets an application's lock, so one that may is awaited before the next. */
  async #submitAll(
    { entities }: Contract,
    requests: readonly UndoRequest[],
    arrival: Arrival,
  ): Promise<Undoing[]> {
    const mayWait = [...entities.values()].some(({ table }) => table);
    if (!mayWait) return Promise.all(requests.map((request) => this.#submit(request, arrival)));
    const results: Undoing[] = [];
    for (const request of requests) results.push(await this.#submit(request, arrival));
    return results;
  }

  async #submit(request: UndoRequest, arrival: Arrival): Promise<Undoing> {
    const sizeBytes = charactersOf(
      request.past.writes.flatMap(({ before, after }) => [before ?? {}, after ?? {}]),
    );
    try {
      const answer = await this.submitter.submit(request, { ...arrival, sizeBytes });
      if (answer.kind !== 'decided') return { kind: 'unchanged' };
      const { leaf, unstored } = answer.receipt;
      return undoingOf(
        { review: leaf.review, findings: unstored?.findings ?? [] },
        leaf.records,
        leaf.decision,
      );
    } catch (error) {
      if (!(error instanceof CountersignError) || error.code !== 'record_locked') throw error;
      const message = 'The application has locked a row that this needs. Run the undo again.';
      return { kind: 'conflict', cause: { rule: 'locked', message } };
    }
  }
}

/** Under today's names. */
function newlyDrawing(then: Contract, today: Contract, position: number): string[] {
  if (then.id === today.id) return [];
  const nameOf = (entity: string): string => nameToday(today, 'entities', entity, position) ?? '';
  return [...then.entities.values()].flatMap(({ name, draws }) => {
    const anchors = draws.map(({ anchorEntity }) => nameOf(anchorEntity));
    const present = today.entities.get(nameOf(name))?.draws ?? [];
    const hasNew =
      present.length > draws.length || present.some(({ anchorEntity }) => !anchors.includes(anchorEntity));
    return hasNew ? nameOf(name) : [];
  });
}

function foreseen(result: Decision | Unchanged): Undoing {
  return result.kind === 'decided' ? undoingOf(result, result.writes) : { kind: 'unchanged' };
}

function undoingOf(
  { review, findings: [cause] }: Pick<Decision, 'findings' | 'review'>,
  records: UndoneRecords,
  undo?: string,
): Undoing {
  if (review) return { kind: 'withdrawn' };
  return cause ? { kind: 'conflict', cause } : { kind: 'undone', undo, records };
}
