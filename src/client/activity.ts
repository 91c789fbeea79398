import type { Origins } from '../core/fence/fence.js';
import type { Call, Fields, Finding } from './answers.js';

/** What is left out matches any. Both ends are included, and each is a time or a day in UTC. */
export interface ActivitySpan {
  /** A token's subject, or the user's name that it goes by. */
  readonly actor?: string;
  readonly agent?: string;
  readonly from?: string;
  readonly to?: string;
}

export interface Proposer {
  readonly actor: string;
  readonly user: string | null;
  readonly agent: string | null;
}

interface Written {
  readonly operation: 'create' | 'update' | 'delete';
  readonly entity: string;
  readonly id: string;
}

interface Version {
  readonly data: Fields;
  readonly untrusted?: Origins;
}

interface PastDecision {
  readonly decision: string;
  readonly action: string | null;
  readonly at: string;
}

type ListedCall = Pick<Call, 'id' | 'operation' | 'state'>;

export interface Activity extends PastDecision, Proposer {
  readonly index: number;
  readonly kind: 'agent' | 'human' | 'service';
  readonly outcome: 'allowed' | 'pending' | 'denied';
  readonly dry_run?: boolean;
  readonly findings: readonly Finding[];
  readonly review?: { readonly verdict: 'approve' | 'reject' | 'expire'; readonly by: string | null };
  readonly conversation?: string;
  /** While it is kept, if this token may read all that it wrote. */
  readonly input?: Fields;
  readonly untrusted?: Origins;
  readonly unset?: readonly string[];
  readonly withheld?: readonly string[];
  readonly records: readonly (Written & {
    readonly version: number;
    readonly before?: Version;
    readonly after?: Version;
    readonly missing?: 'not_readable' | 'not_kept';
  })[];
  readonly calls: readonly ListedCall[];
  readonly undoes?: string;
  readonly undone_by?: string;
}

export interface ActivityTotals extends Readonly<
  Record<'allowed' | 'held' | 'denied' | 'created' | 'updated' | 'deleted' | 'calls', number>
> {
  /** One payment can show under several sources, so they are not added up. */
  readonly money: readonly {
    readonly currency: string | null;
    readonly source: string;
    readonly added: string;
    readonly removed: string;
  }[];
  /** Allowed decisions that `money` may lack. */
  readonly uncounted: number;
}

/** A span needs an `actor`, an `agent` or both. */
export type UndoTarget = ActivitySpan | { readonly decision: string };

/** Each list holds its first 1,000 items, and `counts` counts them all. */
export interface UndoResult {
  readonly dry_run: boolean;
  /** Empty if the names match nobody. */
  readonly agents: readonly Proposer[];
  readonly counts: Readonly<
    Record<'undone' | 'already_undone' | 'withdrawn' | 'conflicts' | 'calls', number>
  >;
  readonly undone: readonly (PastDecision & {
    readonly undo?: string;
    readonly records: readonly Written[];
  })[];
  readonly withdrawn: readonly PastDecision[];
  readonly conflicts: readonly (PastDecision & {
    readonly rule: string;
    readonly message: string;
    readonly entity?: string;
    readonly id?: string;
  })[];
  readonly calls: readonly (ListedCall & { readonly decision: string; readonly cancelled: boolean })[];
}

export interface UndoPart extends UndoResult {
  readonly next_cursor: string | null;
}

/** Few enough for one request to end well within a client's time-out. */
const entriesPerRequest = 256;
const maxListed = 1000;

/** Undoes a span of any length by a series of requests, and puts their answers together. */
export async function undoInParts(
  send: (body: object) => Promise<UndoPart>,
  request: UndoTarget & { readonly dry_run?: boolean },
): Promise<UndoResult> {
  let { next_cursor: cursor, ...whole } = await send({ ...request, limit: entriesPerRequest });
  while (cursor !== null) {
    const part = await send({ ...request, limit: entriesPerRequest, cursor });
    const sum = (name: keyof UndoResult['counts']): number => whole.counts[name] + part.counts[name];
    whole = {
      ...whole,
      counts: {
        undone: sum('undone'),
        already_undone: sum('already_undone'),
        withdrawn: sum('withdrawn'),
        conflicts: sum('conflicts'),
        calls: sum('calls'),
      },
      undone: [...whole.undone, ...part.undone].slice(0, maxListed),
      withdrawn: [...whole.withdrawn, ...part.withdrawn].slice(0, maxListed),
      conflicts: [...whole.conflicts, ...part.conflicts].slice(0, maxListed),
      calls: [...whole.calls, ...part.calls].slice(0, maxListed),
    };
    cursor = part.next_cursor;
  }
  return whole;
}

/** Whether the undo changes anything, or would. */
export function hasEffect({ counts, calls }: UndoResult): boolean {
  return (
    counts.undone + counts.withdrawn > 0 ||
    calls.some(({ cancelled }) => cancelled) ||
    counts.calls > calls.length
  );
}
