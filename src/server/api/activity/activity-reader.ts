import { Injectable } from '@nestjs/common';
import type { Contract } from '../../../core/contract/contract.js';
import { actorOf, type Actor, type Identity } from '../../../core/decision/actor.js';
import { holdsMoney, type CallAmounts } from '../../../core/decision/calls/call-amounts.js';
import { presentFields, presentFinding, presentRecord } from '../../../core/decision/present.js';
import { inScope, scopeOf } from '../../../core/decision/state/scope.js';
import { recordKey } from '../../../core/decision/state/state.js';
import { isUndone } from '../../../core/decision/undo/history.js';
import { instantAt } from '../../../core/values/instant.js';
import type { Values } from '../../../core/values/value.js';
import { ActivityStore, originalOf } from '../../../store/activity/activity-store.js';
import { nameToday, type Entry, type EntryWrite } from '../../../store/activity/past-writes.js';
import { CallStore } from '../../../store/calls/call-store.js';
import { ContractStore } from '../../../store/contracts/contract-store.js';
import { RequestStore } from '../../../store/requests/request-store.js';
import { Cursors, maxPageItems, type Page } from '../../platform/page.js';
import { RecordReader } from '../records/record-reader.js';
import {
  positionIn,
  type ActivityItem,
  type ActivityQuery,
  type ActivityTotals,
  type AgentsQuery,
  type SeenAgent,
  type TotalsQuery,
} from './activity.schemas.js';
import { callAmountsOf } from './call-money.js';
import { MoneyMoved } from './money.js';
import { shownInput, type ShownInput } from './shown-input.js';

/** An entry with what one viewer may see of it. */
interface Seen extends Entry {
  readonly writes: readonly (EntryWrite & { readonly isReadable: boolean })[];
  readonly input: ShownInput | undefined;
  readonly calls: ActivityItem['calls'];
  /** Whatever the viewer may read. */
  readonly amounts: CallAmounts | undefined;
}

/** Reading the log is no right to what is kept out of it: data is shown by the viewer's own read grants. */
@Injectable()
export class ActivityReader {
  constructor(
    private readonly store: ActivityStore,
    private readonly requests: RequestStore,
    private readonly calls: CallStore,
    private readonly contracts: ContractStore,
    private readonly records: RecordReader,
    private readonly cursors: Cursors,
  ) {}

  async agents({ user, agent, limit, cursor }: AgentsQuery): Promise<Page<SeenAgent>> {
    const place = this.cursors.read(cursor);
    const before = place && String(positionIn(place[0]));
    const rows = await this.store.callers({ actor: user, agent, kind: 'agent' }, limit + 1, before);
    return this.cursors.pageOf(
      rows,
      limit,
      (row) => [row.last_position],
      (row) => ({ actor: row.actor, user: row.user, agent: row.agent, kind: row.kind, last_at: row.last_at }),
    );
  }

  async list(
    identity: Identity,
    { from, to, limit, cursor, ...who }: ActivityQuery,
  ): Promise<Page<ActivityItem>> {
    const contract = await this.contracts.active();
    const viewer = actorOf(contract, identity);
    const { start, end } = await this.store.stretchOf(from, to);
    const place = this.cursors.read(cursor);
    const before = place ? Math.min(positionIn(place[0]), end) : end;
    const { entries, next } = await this.store.page(who, { start, end: before }, limit);
    const names = await this.store.namesOf(entries.map(({ leaf }) => leaf.actor));
    const undos = await this.store.undosOf(entries);
    const items = (await this.#see(contract, viewer, entries)).map((seen): ActivityItem => {
      const { leaf } = seen;
      const original = originalOf(leaf);
      const state = leaf.records.length > 0 ? undos.get(original) : undefined;
      const isTakenBack = state && isUndone(state, { id: leaf.decision, original });
      return {
        ...present(contract, viewer, seen),
        user: names.get(leaf.actor) ?? null,
        undone_by: isTakenBack ? state.last : undefined,
      };
    });
    return { items, next_cursor: next === undefined ? null : this.cursors.write([String(next)]) };
  }

  /** Reads the whole span, a page at a time, unless the caller goes away. */
  async totals(
    identity: Identity,
    { from, to, ...who }: TotalsQuery,
    isGone: () => boolean,
  ): Promise<ActivityTotals> {
    const contract = await this.contracts.active();
    const viewer = actorOf(contract, identity);
    const counts = {
      allowed: 0,
      held: 0,
      denied: 0,
      created: 0,
      updated: 0,
      deleted: 0,
      calls: 0,
      uncounted: 0,
    };
    const money = new MoneyMoved();
    const stretch = await this.store.stretchOf(from, to);
    for (let end: number | undefined = stretch.end; end !== undefined && !isGone();) {
      const page = await this.store.page(who, { ...stretch, end }, maxPageItems);
      const entries = page.entries.filter(
        ({ leaf }) => !leaf.dry_run && !(leaf.outcome === 'pending' && leaf.review),
      );
      for (const { leaf } of entries) counts[leaf.outcome === 'pending' ? 'held' : leaf.outcome] += 1;
      const allowed = entries.filter(({ leaf }) => leaf.outcome === 'allowed');
      for (const seen of await this.#see(contract, viewer, allowed)) {
        for (const { operation } of seen.writes) counts[`${operation}d`] += 1;
        counts.calls += seen.calls.length;
        const isWhole = addMoney(money, contract, seen);
        const areCallsWhole = await this.#addCallMoney(money, contract, viewer, seen);
        if (!isWhole || !areCallsWhole) counts.uncounted += 1;
      }
      end = page.next;
    }
    return { ...counts, money: money.totals };
  }

  /** The amounts that its calls took from records and facts. False if the viewer may not read one, or it is not kept. */
  async #addCallMoney(money: MoneyMoved, today: Contract, viewer: Actor, seen: Seen): Promise<boolean> {
    const { position, leaf, input, amounts } = seen;
    const calls = seen.calls.filter(({ state }) => state !== 'failed');
    if (calls.length === 0) return true;
    const then = await this.contracts.version(leaf.contract);
    const action = then.actions.get(leaf.action ?? '');
    if (action?.kind !== 'named') return false;
    const now = instantAt(Date.now());
    const mayRead = (entity: string): boolean =>
      scopeOf(viewer, nameToday(today, 'entities', entity, position) ?? '', now) === true;
    let isWhole = true;
    for (const { id, operation } of calls) {
      for (const { part, entities, inputs } of callAmountsOf(then, action, operation)) {
        const args = amounts?.[id];
        const isShown =
          input && entities.every(mayRead) && !inputs.some((name) => input.withheld.includes(name));
        if (isShown && args && Object.hasOwn(args, part.name)) money.add(operation, [part], null, args);
        else isWhole = false;
      }
    }
    return isWhole;
  }

  async #see(contract: Contract, viewer: Actor, entries: readonly Entry[]): Promise<Seen[]> {
    const now = instantAt(Date.now());
    const writes = await this.store.writesOf(contract, entries);
    const isReadable = await this.#readability(contract, viewer, now, [...writes.values()].flat());
    // An approval's entry has no proposal of its own.
    const reviewed = entries.flatMap(({ leaf }) => (leaf.review ? leaf.decision : []));
    const proposed = await this.store.entriesOf(reviewed, 'first');
    const askedAt = (entry: Entry): Entry =>
      (entry.leaf.review && proposed.get(entry.leaf.decision)) ?? entry;
    const requests = await this.requests.at([
      ...new Set(entries.flatMap((entry) => [askedAt(entry).position, entry.position])),
    ]);
    const callIds = entries.flatMap(({ leaf }) => leaf.calls?.map(({ id }) => id) ?? []);
    const states = new Map(
      (callIds.length > 0 ? await this.calls.statuses(callIds) : []).map(({ id, state }) => [id, state]),
    );

    const seen: Seen[] = [];
    for (const entry of entries) {
      const own = (writes.get(entry.position) ?? []).map((write) => ({
        ...write,
        isReadable: isReadable(write),
      }));
      const asked = askedAt(entry);
      const proposal = requests.get(asked.position)?.proposal;
      const readsWrites = own.length > 0 ? own.every((write) => write.isReadable) : undefined;
      const sight = { viewer, now, today: contract, readsWrites };
      seen.push({
        ...entry,
        writes: own,
        amounts: requests.get(entry.position)?.amounts,
        input:
          proposal && shownInput(await this.contracts.version(asked.leaf.contract), asked, proposal, sight),
        calls: (entry.leaf.calls ?? []).map(({ id, operation }) => ({
          id,
          operation,
          state: states.get(id) ?? 'unknown',
        })),
      });
    }
    return seen;
  }

  /** The viewer must be able to read the record before the write, after it, and as it stands now. */
  async #readability(
    contract: Contract,
    viewer: Actor,
    now: string,
    writes: readonly EntryWrite[],
  ): Promise<(write: EntryWrite) => boolean> {
    const scopes = new Map(writes.map(({ entity }) => [entity, scopeOf(viewer, entity, now)]));
    const hidden = new Set<string>();
    for (const [name, scope] of scopes) {
      const entity = contract.entities.get(name);
      if (!entity || typeof scope === 'boolean') continue;
      const ids = [...new Set(writes.filter((write) => write.entity === name).map(({ id }) => id))];
      for (const id of await this.records.outOfScope(contract, entity, scope, ids))
        hidden.add(recordKey(name, id));
    }
    return ({ entity, id, before, after }) => {
      const scope = scopes.get(entity) ?? false;
      if (typeof scope === 'boolean') return scope;
      const versions = [before, after].filter((data) => data !== null);
      return (
        versions.length > 0 &&
        !hidden.has(recordKey(entity, id)) &&
        versions.every((data) => inScope(scope, { id, data }))
      );
    };
  }
}

function present(
  contract: Contract,
  viewer: Actor,
  { position, leaf, writes, input, calls }: Seen,
): Omit<ActivityItem, 'user'> {
  const { decision, at, actor, agent, kind, action, outcome, review, conversation, undoes } = leaf;
  const isInputShown = input && (input.withheld.length === 0 || Object.keys(input.values).length > 0);
  const untrusted = kind === 'agent' && input?.texts.length ? input.texts : undefined;
  return {
    decision,
    index: position,
    at,
    actor,
    agent,
    kind,
    action,
    outcome,
    dry_run: leaf.dry_run || undefined,
    findings: leaf.findings.map(presentFinding),
    review: review && { verdict: review.verdict, by: review.by },
    conversation,
    input: isInputShown ? presentFields(input.fields, input.values, viewer.kind) : undefined,
    untrusted: untrusted && Object.fromEntries(untrusted.map((name) => [name, 'agent'])),
    unset: input?.unset.length ? input.unset : undefined,
    withheld: input?.withheld.length ? input.withheld : undefined,
    records: writes.map((write) => presentWrite(contract, viewer, write)),
    calls,
    undoes,
  };
}

function presentWrite(
  contract: Contract,
  viewer: Actor,
  write: Seen['writes'][number],
): ActivityItem['records'][number] {
  const { operation, entity, id, version, before, after, lost, isReadable } = write;
  const shown = (values: Values | null): ActivityItem['records'][number]['after'] => {
    if (!values || !isReadable) return undefined;
    const { data, untrusted, plain, unfit } = presentRecord(
      contract,
      { entity, id, version, data: values },
      viewer.kind,
    );
    return { data, untrusted, plain, unfit };
  };
  const missing = lost && !before ? 'not_kept' : isReadable ? undefined : 'not_readable';
  return { operation, entity, id, version, before: shown(before), after: shown(after), missing };
}

/** False if some of its money may be left out. A call that failed moved none. */
function addMoney(money: MoneyMoved, { entities }: Contract, { leaf, writes, input, calls }: Seen): boolean {
  let isWhole = true;
  for (const { entity, before, after, lost, isReadable } of writes) {
    const fields = [...(entities.get(entity)?.fields.values() ?? [])];
    if (isReadable && !lost) money.add(entity, fields, before, after);
    else isWhole &&= entities.has(entity) && !fields.some(({ shape }) => holdsMoney(shape));
  }
  if (calls.every(({ state }) => state === 'failed')) return isWhole;
  if (!input) return false;
  const amounts = [...input.fields.values()].filter(({ shape }) => holdsMoney(shape));
  money.add(leaf.action ?? '', amounts, null, input.values);
  return isWhole && !amounts.some(({ name }) => input.withheld.includes(name));
}
