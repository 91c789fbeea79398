import { EventEmitter } from 'node:events';
import { sensitiveArguments } from '../../core/analysis/checks/check-sensitive.js';
import type { Contract } from '../../core/contract/contract.js';
import {
  advance,
  fateOfDraws,
  isOpen,
  newCallLife,
  type AttemptEnded,
  type Intervention,
} from '../../core/decision/calls/call-life.js';
import type { Decision } from '../../core/decision/decision.js';
import type { Request } from '../../core/decision/request.js';
import { Tables, type State } from '../../core/decision/state/state.js';
import { subjectsOfCall, subjectsRead, type FactSubjects } from '../../core/decision/calls/subjects.js';
import { subtractNumbers } from '../../core/values/decimal.js';
import { canonicalJson } from '../../core/values/canonical.js';
import { leafFormat, type CallLeaf, type LoggedCall } from '../../core/log/leaf.js';
import {
  connectorOf,
  hashSubject,
  sealArguments,
  sealResponse,
  statusOfCall,
  withheldText,
  type CallResponse,
  type CallRow,
  type CallStatus,
} from './call-rows.js';
import { loadSubjects, lockCalls, type OpenDraws } from './call-store.js';
import type { Keyring } from '../keys/keyring.js';
import type { LogTransaction } from '../transaction/log-transaction.js';
import { digestValue } from '../keys/value-digest.js';

/** A request to the writer: an attempt has ended a call, or a person does something about one. */
export interface CallChange {
  /** A lower-case UUID. */
  readonly call: string;
  readonly event: AttemptEnded | Intervention | { readonly type: 'give_back' };
  readonly by?: string;
  readonly status?: number;
  readonly answer?: CallResponse;
  readonly sizeBytes: number;
}

/** The part of a submission to the writer that concerns calls. */
export interface Submitted {
  readonly request: Request;
  /** What the gathered facts are about. The log had `since` entries before the first was fetched. */
  readonly facts?: { readonly since: number; readonly readings: readonly FactSubjects[] };
}

export interface CallAnswer {
  readonly kind: 'changed' | 'unchanged';
  /** As it now stands, if there is such a call. */
  readonly call: CallStatus | undefined;
}

/** Tells this replica's dispatcher of a commit that queued a connector's call, or lifted a freeze. */
export class DueCalls extends EventEmitter<{ queued: [connector: string]; released: [] }> {}

/** Adds a row for each call, and returns what the decision's leaf says of them. */
export function queueCalls(
  { rows, nowMs, dueMs }: LogTransaction,
  { id: decision, proposer, calls = [] }: Decision,
  { contract, keyring }: { contract: Contract; keyring: Keyring },
): LoggedCall[] {
  return calls.map(({ id, operation, args, untrusted }) => {
    rows.add('newCalls', {
      ...newCallLife(new Date(dueMs)),
      id,
      decision,
      contract: contract.id,
      connector: connectorOf(operation),
      operation,
      actor: proposer.id,
      agent: proposer.kind === 'agent' ? (proposer.agent ?? '') : null,
      at: new Date(nowMs),
      args: sealArguments(keyring, id, { args, untrusted }),
      response: null,
    } satisfies CallRow);
    const sensitive = sensitiveArguments(contract).get(operation);
    const ordinary = Object.fromEntries(Object.entries(args).filter(([name]) => !sensitive?.has(name)));
    return { id, operation, hash: keyring.hash('call', canonicalJson(ordinary)) };
  });
}

/** All that one batch does about calls. It is asked in the order of the log. */
export class CallChanges {
  readonly #rows = new Map<string, CallRow>();
  readonly #changed = new Set<string>();
  /** By decision. */
  readonly #draws = new Map<string, OpenDraws>();
  /** By hashed subject, as `loadSubjects` gives it. */
  #subjectsEnded = new Map<string, number>();
  readonly #dueConnectors = new Set<string>();

  constructor(
    private readonly state: State,
    private readonly keyring: Keyring,
  ) {}

  /** Before anything is decided. A batch without facts or changes of calls asks nothing. */
  async load(
    { connection }: LogTransaction,
    submissions: readonly (Submitted | CallChange)[],
  ): Promise<void> {
    const ids = submissions.filter((each) => 'call' in each).map(({ call }) => call);
    const subjects = submissions.flatMap((each) => ('call' in each ? [] : this.#subjectsRead(each)));
    const [locked, ended] = await Promise.all([
      ids.length > 0 ? lockCalls(connection, ids) : undefined,
      subjects.length > 0 ? loadSubjects(connection, subjects) : undefined,
    ]);
    this.#subjectsEnded = new Map(ended);
    for (const row of locked?.calls ?? []) this.#rows.set(row.id, row);
    for (const open of locked?.draws ?? []) {
      this.#draws.set(open.decision, open);
      for (const { total, drawn } of open.draws) this.state.set('totals', total, drawn);
    }
  }

  /**
   * The subjects of the submission's facts that a call may have changed since they were fetched. Only a decision
   * that would take effect cares: a held proposal fetches again when it is approved.
   */
  outdatedSubjects(submission: Submitted, { outcome, writes, calls }: Decision): string[] {
    if (!submission.facts || outcome !== 'allowed' || (writes.length === 0 && !calls?.length)) return [];
    const { since } = submission.facts;
    return this.#subjectsRead(submission).filter(
      (subject) => (this.#subjectsEnded.get(subject) ?? -1) >= since,
    );
  }

  /** Notes what a decision's calls are about, and what it drew. The state must not show the decision yet. */
  track({ rows }: LogTransaction, contract: Contract, { facts }: Submitted, decision: Decision): void {
    if (decision.dryRun || !decision.calls?.length) return;
    for (const call of decision.calls) {
      this.#dueConnectors.add(connectorOf(call.operation));
      for (const name of subjectsOfCall(contract, call, facts?.readings ?? [])) {
        const subject = hashSubject(this.keyring, name);
        rows.add('newSubjects', { call: call.id, subject });
        this.#subjectsEnded.set(subject, Infinity);
      }
    }
    for (const [total, after] of decision.updates.entries('totals')) {
      const amount = subtractNumbers(after, this.state.get('totals', total) ?? '0');
      rows.add('newDraws', {
        decision: decision.id,
        total,
        amount,
        only_calls: decision.writes.length === 0,
      });
    }
  }

  apply(transaction: LogTransaction, contract: string, change: CallChange): CallAnswer {
    const { event, answer } = change;
    const before = this.#rows.get(change.call);
    if (!before) return { kind: 'unchanged', call: undefined };
    const unchanged = (): CallAnswer => ({ kind: 'unchanged', call: statusOfCall(this.keyring, before) });

    if (event.type === 'give_back') {
      if (before.state !== 'failed' || !this.#settleDraws(transaction, before, true)) return unchanged();
      transaction.append(this.#leafOf(before, change, { at: transaction.at, contract, given_back: true }));
      return { kind: 'changed', call: statusOfCall(this.keyring, before) };
    }

    let after = advance(before, event, new Date(transaction.dueMs));
    if (!after) return unchanged();
    if (!isOpen(after.state))
      after = {
        ...after,
        args: null,
        response: answer ? sealResponse(this.keyring, after.id, answer) : null,
      };
    this.#rows.set(after.id, after);
    this.#changed.add(after.id);
    const given_back = this.#settleDraws(transaction, after, false) || undefined;
    const ended = transaction.append(
      this.#leafOf(after, change, { at: transaction.at, contract, given_back }),
    );
    if (after.state === 'queued') this.#dueConnectors.add(after.connector);
    if (after.state === 'failed') transaction.rows.add('goneSubjects', { call: after.id });
    if (after.state === 'succeeded')
      transaction.rows.add('endedSubjects', { call: after.id, ended, ended_at: transaction.at });
    return { kind: 'changed', call: statusOfCall(this.keyring, after) };
  }

  /** Once, at the end, since a statement may touch a row only once. */
  addRows({ rows }: LogTransaction): void {
    for (const row of this.#rows.values()) if (this.#changed.has(row.id)) rows.add('changedCalls', row);
  }

  /** After the commit. */
  announce(due: DueCalls | undefined): void {
    for (const connector of this.#dueConnectors) due?.emit('queued', connector);
    for (const [, freeze] of this.state.updates.entries('freezes')) if (!freeze) due?.emit('released');
  }

  /** True if the draws of the call's decision were given back. Their rows go with that, so it happens once. */
  #settleDraws({ rows }: LogTransaction, { id, decision, state }: CallRow, byPerson: boolean): boolean {
    const open = this.#draws.get(decision);
    if (!open) return false;
    open.states[id] = state;
    const fate = fateOfDraws(Object.values(open.states), open.only_calls);
    if (fate === 'undecided' || (fate === 'for_a_person' && !byPerson)) return false;
    this.#draws.delete(decision);
    rows.add('goneDraws', { decision });
    if (fate === 'spent') return false;

    const updates = new Tables();
    for (const { total, amount } of open.draws) {
      const left = subtractNumbers(this.state.get('totals', total) ?? '0', amount);
      updates.set('totals', total, left.startsWith('-') ? '0' : left);
    }
    this.state.apply({ writes: [], updates, dryRun: false });
    return true;
  }

  #subjectsRead({ facts }: Submitted): string[] {
    return facts ? subjectsRead(facts.readings).map((name) => hashSubject(this.keyring, name)) : [];
  }

  #leafOf(
    row: CallRow,
    { by, status, answer }: CallChange,
    { at, contract, given_back }: Pick<CallLeaf, 'at' | 'contract' | 'given_back'>,
  ): CallLeaf {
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
      by: by ?? null,
      response: Object.entries(answer?.response ?? {})
        .filter(([, value]) => value !== withheldText)
        .map(([field, value]) => ({ field, ...digestValue(this.keyring, value) })),
      given_back,
    };
  }
}
