/** A dry run of an undo: each decision is undone exactly as it would be for real, on what those before it would leave. */
import type { Contract } from '../../../core/contract/contract.js';
import { referencesIn } from '../../../core/contract/references.js';
import type { Decision, Obstacle, Unchanged, Write } from '../../../core/decision/decision.js';
import { keysMissing, StableIds } from '../../../core/decision/missing.js';
import { decideRequest, type Request } from '../../../core/decision/request.js';
import { referrerIdsKey } from '../../../core/decision/state/referrers.js';
import { State, Tables, type StateKey } from '../../../core/decision/state/state.js';
import { referenceTerm } from '../../../core/decision/state/term.js';
import { listsReadByUndo } from '../../../core/decision/undo/conflicts.js';
import { overrule } from '../../../core/decision/verdict.js';
import { instantAt } from '../../../core/values/instant.js';
import { own, type Values } from '../../../core/values/value.js';
import type { RehearsalStore } from '../../../store/rehearsals/rehearsal-store.js';
import { newId } from '../../../store/writer/new-id.js';

const maxLoadBytes = 4 * 1024 * 1024;

type Result = Decision | Unchanged;

export class UndoPreview {
  constructor(
    private readonly store: RehearsalStore,
    /** An earlier page would have written to an application's table, which the trial of a later one does not see. */
    public hasWrittenRows: boolean,
  ) {}

  /** For one page of decisions, newest first. */
  async foresee(contract: Contract, requests: readonly Request[]): Promise<Result[]> {
    const loaded = new State();
    const refused = new Map<number, Obstacle>();
    for (;;) {
      const state = new State(loaded);
      const results = await this.#decideAll(contract, requests, { loaded, state }, refused);
      const rows = results.map((result) =>
        result.kind === 'decided'
          ? result.writes.filter(({ entity }) => contract.entities.get(entity)?.table)
          : [],
      );
      const refusals = [...(await this.store.tryUndos(contract, rows))].filter(
        ([, { isCertain }]) => isCertain || !this.hasWrittenRows,
      );
      // The undos behind a refused one may have counted on it, so they are decided again.
      for (const [place, { finding }] of refusals) refused.set(place, finding);
      if (refusals.length > 0) continue;
      this.hasWrittenRows ||= rows.some((writes) => writes.length > 0);
      await this.#moveReferrers(contract, state);
      await this.store.keep(state);
      return results;
    }
  }

  async #decideAll(
    contract: Contract,
    requests: readonly Request[],
    { loaded, state }: { loaded: State; state: State },
    refused: ReadonlyMap<number, Obstacle>,
  ): Promise<Result[]> {
    const now = instantAt(this.store.nowMs);
    const waiting = requests.map((request) => ({ request, ids: new StableIds(newId) }));
    const results: Result[] = [];
    while (results.length < requests.length) {
      const needs: StateKey[] = [];
      for (const { request, ids } of waiting.slice(results.length)) {
        const result = decideRequest(contract, request, state, { now, newId: ids.rewound() });
        // Behind one that waits for a load, the others only say what they need.
        if (result.kind === 'undecided') needs.push(...keysMissing(result));
        else if (needs.length === 0) {
          const obstacle = refused.get(results.length);
          const isRefused = obstacle && result.kind === 'decided' && result.outcome === 'allowed';
          if (result.kind === 'decided' && !isRefused) state.apply(result);
          results.push(isRefused ? overrule(result, obstacle) : result);
        }
      }
      if (needs.length > 0) await this.store.load(contract, needs, loaded, maxLoadBytes);
    }
    return results;
  }

  /** A batch counts its own uncommitted references, and the next finds them in the index. A dry run has to carry them over. */
  async #moveReferrers(contract: Contract, state: State): Promise<void> {
    const lists = listsReadByUndo(contract);
    const moves = state.uncommitted.flatMap((write) => referencesMoved(contract, write));
    const listKeys = ({ entity, field, term }: Move): string[] =>
      lists
        .filter((list) => list.entity === entity && list.field === field)
        .map(({ maxLength }) => referrerIdsKey(term, maxLength + 1));
    const keys = moves.flatMap((move): StateKey[] => [
      { table: 'referrers', key: move.term },
      ...listKeys(move).map((key): StateKey => ({ table: 'referrerIds', key })),
    ]);
    const unloaded = (): StateKey[] => keys.filter(({ table, key }) => state.get(table, key) === undefined);
    while (unloaded().length > 0) await this.store.load(contract, unloaded(), state, maxLoadBytes);
    for (const move of moves) {
      const { term, id, isAdded } = move;
      const count = (state.get('referrers', term) ?? 0) + (isAdded ? 1 : -1);
      const updates = new Tables().set('referrers', term, Math.max(count, 0));
      for (const key of listKeys(move)) {
        const others = (state.get('referrerIds', key) ?? []).filter((each) => each !== id);
        updates.set('referrerIds', key, isAdded ? [...others, id] : others);
      }
      state.apply({ writes: [], updates, dryRun: false });
    }
  }
}

/** A record comes to hold a reference, or ceases to. */
interface Move {
  readonly entity: string;
  readonly field: string;
  readonly id: string;
  readonly term: string;
  readonly isAdded: boolean;
}

function referencesMoved({ entities }: Contract, { entity, id, operation, before, data }: Write): Move[] {
  return [...(entities.get(entity)?.fields.values() ?? [])].flatMap((field) => {
    const termsIn = (values: Values = {}): Set<string> =>
      new Set(
        referencesIn(field.shape, own(values, field.name)).map((target) =>
          referenceTerm(entity, field, target),
        ),
      );
    const [was, is] = [termsIn(before), termsIn(operation === 'delete' ? {} : data)];
    return [...was, ...is]
      .filter((term) => was.has(term) !== is.has(term))
      .map((term) => ({ entity, field: field.name, id, term, isAdded: is.has(term) }));
  });
}
