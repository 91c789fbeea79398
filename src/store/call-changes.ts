import { leafFormat, type CallLeaf, type CallState } from '../log/leaf.js';
import {
  maxCallAttempts,
  sealResponse,
  statusOfCall,
  withheldText,
  type CallResponse,
  type CallRow,
  type CallStatus,
} from './call-rows.js';
import type { Keyring } from './keyring.js';
import type { LogTransaction } from './log-transaction.js';
import { digestValue } from './value-digest.js';
import type { WriterConnection } from './writer-connection.js';

/** A request to the writer: an attempt has ended a call, or a person settles one. */
export interface CallChange {
  /** A lower-case UUID. */
  readonly call: string;
  readonly state: CallState;
  readonly source: { readonly attempt: number } | { readonly by: string };
  readonly cause?: string;
  readonly status?: number;
  readonly answer?: CallResponse;
  readonly sizeBytes: number;
}

export interface CallAnswer {
  readonly kind: 'changed' | 'unchanged';
  /** As it now stands, if there is such a call. */
  readonly call: CallStatus | undefined;
}

/** The changes to calls in one batch. */
export class CallChanges {
  readonly #rows = new Map<string, CallRow>();
  readonly #changed = new Set<string>();

  constructor(
    private readonly ids: readonly string[],
    private readonly keyring: Keyring,
  ) {}

  /** Workers count attempts without the log's lock, so the rows are locked too. */
  async load(connection: WriterConnection): Promise<void> {
    const text = 'SELECT * FROM calls WHERE id = ANY ($1::uuid[]) FOR UPDATE';
    const [result] = await connection.send({ name: 'calls', text, values: [this.ids] });
    for (const row of (result?.rows ?? []) as CallRow[]) this.#rows.set(row.id, row);
  }

  apply(transaction: LogTransaction, contract: string, change: CallChange): CallAnswer {
    const before = this.#rows.get(change.call);
    if (!before || !applies(change, before))
      return { kind: 'unchanged', call: before && statusOfCall(this.keyring, before) };
    const after = this.#after(before, change, new Date(transaction.dueMs));
    this.#rows.set(after.id, after);
    this.#changed.add(after.id);
    transaction.append(this.#leafOf(after, change, transaction.at, contract));
    return { kind: 'changed', call: statusOfCall(this.keyring, after) };
  }

  /** Once, at the end, since a statement may touch a row only once. */
  addRows({ rows }: LogTransaction): void {
    for (const row of this.#rows.values()) {
      if (!this.#changed.has(row.id)) continue;
      rows.add('changedCalls', row);
      if (row.state === 'queued') rows.add('jobs', { id: row.id, due_at: row.due_at });
    }
  }

  #after(row: CallRow, { state, cause, answer }: CallChange, now: Date): CallRow {
    const changed = { ...row, state, cause: cause ?? null, job: null };
    if (state === 'unknown') return changed;
    // Sending it again does not undo the doubt: a refusal now says nothing of the earlier attempt.
    if (state === 'queued')
      return { ...changed, attempts_left: maxCallAttempts, due_at: now, doubted_at: now };
    return { ...changed, args: null, response: answer ? sealResponse(this.keyring, row.id, answer) : null };
  }

  #leafOf(row: CallRow, { source, status, answer }: CallChange, at: string, contract: string): CallLeaf {
    return {
      format: leafFormat,
      type: 'call',
      at,
      contract,
      key: this.keyring.hashKeyVersion,
      decision: row.decision,
      call: row.id,
      operation: row.operation,
      state: row.state,
      attempts: row.attempts,
      cause: row.cause,
      status: status ?? null,
      by: 'by' in source ? source.by : null,
      response: Object.entries(answer?.response ?? {})
        .filter(([, value]) => value !== withheldText)
        .map(([field, value]) => ({
          field,
          ...digestValue(this.keyring, value),
        })),
    };
  }
}

function applies({ source, state }: CallChange, row: CallRow): boolean {
  if ('by' in source) return row.state === 'unknown';
  // A success is true however late it comes, as from a worker that was taken for dead.
  if (state === 'succeeded') return row.state === 'queued' || row.state === 'unknown';
  return row.state === 'queued' && row.attempts === source.attempt && row.job !== null;
}
