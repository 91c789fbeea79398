import assert from 'node:assert';
import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { sensitiveArguments } from '../../core/analysis/checks/check-sensitive.js';
import { givesWholeResult } from '../../core/contract/connector.js';
import type { Contract } from '../../core/contract/contract.js';
import {
  advance,
  fateOfDraws,
  isOpen,
  mayHaveActed,
  newCallLife,
  type AttemptEnded,
  type CallLife,
  type Intervention,
} from '../../core/decision/calls/call-life.js';
import type { Decision } from '../../core/decision/decision.js';
import type { CallsUnderWay, Gathered } from '../../core/decision/missing.js';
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
  type CallRow,
  type CallStatus,
} from './call-rows.js';
import type { CallResponse } from './call-results.js';
import { loadSubjects, lockCalls, type ClaimedCall, type OpenDraws } from './call-store.js';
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
  readonly gathered?: Gathered;
  /** What the gathered facts are about. The log had `since` entries before the first was fetched. */
  readonly facts?: { readonly since: number; readonly readings: readonly FactSubjects[] };
  /** It has waited for room in its connectors' backlogs, and does not wait again. */
  readonly hasRoom?: boolean;
}

/** The calls that a decision makes to one connector, and how many of them are reads. */
export interface Demand {
  readonly connector: string;
  readonly calls: number;
  readonly reads: number;
}

/** These connectors are behind. Wait for room, and gather afresh. */
export interface MissingRoom {
  readonly kind: 'room';
  readonly demands: readonly Demand[];
}

export interface CallAnswer {
  readonly kind: 'changed' | 'unchanged';
  /** As it now stands, if there is such a call. */
  readonly call: CallStatus | undefined;
}

/** A sender's promise to take a call as soon as it is committed. */
export interface Reservation {
  readonly leaseMs: number;
  /** To be called once: with nothing, if the commit failed. */
  readonly hand: (claim?: ClaimedCall) => void;
}

/** Tells this replica's dispatcher of a commit that queued a connector's call, or lifted a freeze. */
export class DueCalls extends EventEmitter<{ queued: [connector: string, calls: number]; released: [] }> {
  /** The dispatcher sets this. It gives nothing if no sender is free. */
  reserve: (connector: string, isRead: boolean) => Reservation | undefined = () => undefined;
  /** The dispatcher sets this too. False if the connector is so far behind that the proposal must wait. */
  admits: (demand: Demand) => boolean = () => true;
}

/** The whole results of one decision share this, so that its answer is bounded however many calls it makes. */
export const maxWholeResultCharacters = 4 * 1024 * 1024;

interface NewCall {
  readonly row: CallRow;
  readonly isRead: boolean;
  /** Its decision has just found its proposer not frozen. An approval does not. */
  readonly mayStart: boolean;
  readonly fresh: ClaimedCall['fresh'];
}

/** What a decision's leaf says of its calls. */
export function loggedCalls(
  { calls = [] }: Decision,
  { contract, keyring }: { contract: Contract; keyring: Keyring },
): LoggedCall[] {
  return calls.map(({ id, operation, args }) => {
    const sensitive = sensitiveArguments(contract).get(operation);
    const ordinary = Object.fromEntries(Object.entries(args).filter(([name]) => !sensitive?.has(name)));
    return { id, operation, hash: keyring.hash('call', canonicalJson(ordinary)) };
  });
}

/** Without what a decision fixed, which need not travel again. */
function changeable(row: CallRow): CallLife & Pick<CallRow, 'id' | 'args' | 'response'> {
  return {
    id: row.id,
    state: row.state,
    cause: row.cause,
    attempts: row.attempts,
    attempts_left: row.attempts_left,
    due_at: row.due_at,
    lease: row.lease,
    lease_until: row.lease_until,
    doubted_at: row.doubted_at,
    args: row.args,
    response: row.response,
  };
}

function demandsOf({ operations }: Contract, decision: Decision): Demand[] {
  const demands = new Map<string, Demand>();
  for (const { operation } of decision.calls ?? []) {
    const connector = connectorOf(operation);
    const { calls = 0, reads = 0 } = demands.get(connector) ?? {};
    const isRead = operations.get(operation)?.readOnly === true;
    demands.set(connector, { connector, calls: calls + 1, reads: reads + Number(isRead) });
  }
  return [...demands.values()];
}

/** All that one batch does about calls. It is asked in the order of the log. */
export class CallChanges {
  readonly #rows = new Map<string, CallRow>();
  readonly #changed = new Set<string>();
  /** By decision. */
  readonly #draws = new Map<string, OpenDraws>();
  /** By hashed subject, as `loadSubjects` gives it. */
  #subjectsEnded = new Map<string, number>();
  /** By connector: how many calls it leaves for a sender to claim. */
  readonly #queued = new Map<string, number>();
  readonly #newCalls: NewCall[] = [];
  readonly #reserved: { readonly reservation: Reservation; readonly claim: ClaimedCall }[] = [];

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

  /** What an allowed decision must wait for, with no lock held, before it is made again. */
  awaited(
    contract: Contract,
    submission: Submitted,
    decision: Decision,
    due: DueCalls | undefined,
  ): CallsUnderWay | MissingRoom | undefined {
    const subjects = this.#outdatedSubjects(submission, decision);
    if (subjects.length > 0) return { kind: 'calls', subjects };
    // People approve too few proposals to outrun a connector.
    const mayWait = submission.request.kind === 'propose' && !submission.hasRoom;
    if (!due || !mayWait || decision.dryRun || !decision.calls?.length) return undefined;
    const demands = demandsOf(contract, decision).filter((demand) => !due.admits(demand));
    return demands.length > 0 ? { kind: 'room', demands } : undefined;
  }

  /** Queues a decision's calls, with what they are about and what it drew. The state must not show the decision yet. */
  track(transaction: LogTransaction, contract: Contract, submission: Submitted, decision: Decision): void {
    if (decision.dryRun || !decision.calls?.length) return;
    const [{ rows }, { facts }] = [transaction, submission];
    this.#queue(transaction, contract, submission, decision);
    for (const call of decision.calls) {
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

  apply(transaction: LogTransaction, contract: Contract, change: CallChange): CallAnswer {
    const { event, answer } = change;
    const before = this.#rows.get(change.call);
    if (!before) return { kind: 'unchanged', call: undefined };
    const unchanged = (): CallAnswer => ({ kind: 'unchanged', call: statusOfCall(this.keyring, before) });
    const log = (row: typeof before, given_back: true | undefined): number =>
      transaction.append(
        this.#leafOf(row, change, { at: transaction.at, contract: contract.id, given_back }),
        { contract },
      );

    if (event.type === 'give_back') {
      if (before.state !== 'failed' || !this.#settleDraws(transaction, before, true)) return unchanged();
      log(before, true);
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
    const ended = log(after, this.#settleDraws(transaction, after, false) || undefined);
    if (after.state === 'queued') this.#countQueued(after);
    if (after.state === 'succeeded' || mayHaveActed(after))
      transaction.rows.add('endedSubjects', { call: after.id, ended, ended_at: transaction.at });
    else if (after.state === 'failed') transaction.rows.add('goneSubjects', { call: after.id });
    return { kind: 'changed', call: statusOfCall(this.keyring, after) };
  }

  /**
   * Once, at the end, since a statement may touch a row only once. A new call for which a sender is free is stored
   * with its lease, which saves it a commit. `announce` or `abandon` must follow.
   */
  addRows({ rows, clockMs }: LogTransaction, due: DueCalls | undefined): void {
    const mayBeFrozen = this.#newCalls.length > 0 && [...this.state.updates.entries('freezes')].length > 0;
    for (const { row, isRead, mayStart, fresh } of this.#newCalls) {
      const reservation = mayStart && !mayBeFrozen ? due?.reserve(row.connector, isRead) : undefined;
      if (reservation) {
        const lease = randomUUID();
        const call = advance(row, { type: 'claim', lease, leaseMs: reservation.leaseMs }, new Date(clockMs));
        assert(call, 'A new call is due.');
        this.#reserved.push({ reservation, claim: { call, lease, notToSend: undefined, fresh } });
        rows.add('newCalls', call);
      } else {
        this.#countQueued(row);
        rows.add('newCalls', row);
      }
    }
    for (const row of this.#rows.values())
      if (this.#changed.has(row.id)) rows.add('changedCalls', changeable(row));
  }

  /** After the commit. */
  announce(due: DueCalls | undefined): void {
    for (const { reservation, claim } of this.#reserved) reservation.hand(claim);
    for (const [connector, calls] of this.#queued) due?.emit('queued', connector, calls);
    for (const [, freeze] of this.state.updates.entries('freezes')) if (!freeze) due?.emit('released');
  }

  /** If the commit was not confirmed. */
  abandon(): void {
    for (const { reservation } of this.#reserved) reservation.hand();
  }

  /**
   * The subjects of the submission's facts that a call may have changed since they were fetched. Only a decision
   * that would take effect cares: a held proposal fetches again when it is approved.
   */
  #outdatedSubjects(submission: Submitted, { outcome, writes, calls }: Decision): string[] {
    if (!submission.facts || outcome !== 'allowed' || (writes.length === 0 && !calls?.length)) return [];
    const { since } = submission.facts;
    return this.#subjectsRead(submission).filter(
      (subject) => (this.#subjectsEnded.get(subject) ?? -1) >= since,
    );
  }

  #countQueued({ connector }: CallRow): void {
    this.#queued.set(connector, (this.#queued.get(connector) ?? 0) + 1);
  }

  #queue(
    { nowMs, dueMs }: LogTransaction,
    contract: Contract,
    { request, gathered }: Submitted,
    { id: decision, proposer, action: name, calls = [] }: Decision,
  ): void {
    const action = contract.actions.get(name ?? '');
    const effects = action?.kind === 'named' ? action.calls : [];
    const whole = new Set(calls.filter(({ operation }) => givesWholeResult(effects, operation)));
    for (const call of calls) {
      const { id, operation, args, untrusted } = call;
      const wholeUpTo = whole.has(call) ? Math.floor(maxWholeResultCharacters / whole.size) : undefined;
      const sent = { args, untrusted, wholeUpTo };
      const row: CallRow = {
        id,
        decision,
        contract: contract.id,
        connector: connectorOf(operation),
        operation,
        actor: proposer.id,
        agent: proposer.kind === 'agent' ? (proposer.agent ?? '') : null,
        at: new Date(nowMs),
        args: sealArguments(this.keyring, id, sent),
        response: null,
        ...newCallLife(new Date(dueMs)),
      };
      const isRead = contract.operations.get(operation)?.readOnly === true;
      this.#newCalls.push({ row, isRead, mayStart: request.kind === 'propose', fresh: { sent, gathered } });
    }
  }

  /** True if the draws of the call's decision were given back. Their rows go with that, so it happens once. */
  #settleDraws({ rows }: LogTransaction, call: CallRow, byPerson: boolean): boolean {
    const { id, decision, state } = call;
    const open = this.#draws.get(decision);
    if (!open) return false;
    open.states[id] = mayHaveActed(call) ? 'declined' : state;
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
