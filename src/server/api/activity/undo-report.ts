import type { FindingWithValue } from '../../../core/decision/decision.js';
import type { DecisionLeaf, LoggedWrite } from '../../../core/log/leaf.js';
import { maxListed, type UndoAnswer } from './activity.schemas.js';

export type UndoneRecords = readonly Omit<LoggedWrite, 'hash'>[];

/** What came of undoing one decision. */
export type Undoing =
  | { readonly kind: 'undone'; readonly undo?: string; readonly records: UndoneRecords }
  | { readonly kind: 'withdrawn' | 'unchanged' }
  | {
      readonly kind: 'conflict';
      readonly cause: Pick<FindingWithValue, 'rule' | 'message' | 'owner' | 'value'>;
    };

type Lists = { [Name in 'undone' | 'withdrawn' | 'conflicts' | 'calls']: UndoAnswer[Name][number][] };

/** Counts all that an undo does, and lists the first of each kind. */
export class UndoReport {
  readonly #counts = { undone: 0, already_undone: 0, withdrawn: 0, conflicts: 0, calls: 0 };
  readonly #lists: Lists = { undone: [], withdrawn: [], conflicts: [], calls: [] };

  get answer(): Pick<UndoAnswer, 'counts' | keyof Lists> {
    return { counts: this.#counts, ...this.#lists };
  }

  add({ decision, action, at, records: written }: DecisionLeaf, undoing: Undoing): void {
    const past = { decision, action, at };
    if (undoing.kind === 'undone') {
      const records = undoing.records.map(({ operation, entity, id }) => ({ operation, entity, id }));
      this.#list('undone', { ...past, undo: undoing.undo, records });
    } else if (undoing.kind === 'conflict') {
      const { rule, message, owner: entity, value } = undoing.cause;
      this.#list('conflicts', {
        ...past,
        rule,
        message,
        entity,
        id: typeof value === 'string' ? value : undefined,
      });
    } else if (undoing.kind === 'withdrawn') this.#list('withdrawn', past);
    else if (written.length > 0) this.#counts.already_undone += 1;
  }

  addCall(call: Lists['calls'][number]): void {
    this.#list('calls', call);
  }

  #list<Name extends keyof Lists>(name: Name, item: Lists[Name][number]): void {
    const items: Lists[Name][number][] = this.#lists[name];
    if (this.#counts[name]++ < maxListed) items.push(item);
  }
}
