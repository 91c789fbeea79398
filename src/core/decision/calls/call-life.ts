import type { CallState } from '../proposal.js';

/*
 * A call's life, from the commit that queues it to its end. `advance` is the only way from one state to the next.
 *
 *   queued ── claim ──▶ queued, leased ── attempt ──▶ succeeded | failed | unknown | queued again
 *   queued ── cancel ─▶ failed, or unknown if an attempt may have happened
 *   unknown ─ settle ─▶ succeeded | failed
 *   unknown ─ resend ─▶ queued
 *
 * A lease is stored before anything is sent, so a call that still has one when it is claimed may have happened.
 * Money is given back only for a call that certainly did not happen: one that is `failed`, and was never in doubt.
 */

export const maxCallAttempts = 12;
/** Other systems forget idempotency keys, commonly after a day. */
const maxDoubtMs = 12 * 60 * 60 * 1000;

export interface CallLife {
  readonly state: CallState;
  /** How its last attempt ended, as a fixed code. */
  readonly cause: string | null;
  readonly attempts: number;
  readonly attempts_left: number;
  readonly due_at: Date;
  /** Names the attempt that is under way. */
  readonly lease: string | null;
  /** When that attempt's sender is taken for dead, unless it renews the lease. */
  readonly lease_until: Date | null;
  /** Since when it may have happened. */
  readonly doubted_at: Date | null;
}

/**
 * What is known of an attempt. `not_sent` did not happen and may be tried again; `refused` may not.
 * `declined` has ended in an error that leaves a person nothing to find out, although a part of it may have been done.
 */
export type AttemptOutcome = 'succeeded' | 'refused' | 'not_sent' | 'declined' | 'uncertain';

export interface AttemptEnded {
  readonly type: 'attempt';
  readonly lease: string;
  readonly outcome: AttemptOutcome;
  readonly cause: string | null;
  readonly idempotent: boolean;
  readonly retryDelayMs: number;
}

/** What a holder of `calls.settle` can do to a call. */
export type Intervention =
  | ({ readonly type: 'settle'; readonly state: 'succeeded' | 'failed' } & AsSeen)
  | ({ readonly type: 'resend' } & AsSeen)
  | { readonly type: 'cancel' };

interface AsSeen {
  /** How many attempts the person knew of. What they found out says nothing of a later one. */
  readonly attempts?: number;
}

export type CallEvent =
  { readonly type: 'claim'; readonly lease: string; readonly leaseMs: number } | AttemptEnded | Intervention;

const unleased = { lease: null, lease_until: null };

export function newCallLife(dueAt: Date): CallLife {
  return {
    state: 'queued',
    cause: null,
    attempts: 0,
    attempts_left: maxCallAttempts,
    due_at: dueAt,
    doubted_at: null,
    ...unleased,
  };
}

/** The call after the event, or `undefined` if the event does not apply to it. */
export function advance<Call extends CallLife>(call: Call, event: CallEvent, now: Date): Call | undefined {
  switch (event.type) {
    case 'claim': {
      if (call.state !== 'queued' || call.due_at > now || (call.lease_until ?? now) > now) return undefined;
      const leased = { ...call, lease: event.lease, lease_until: new Date(now.getTime() + event.leaseMs) };
      if (reasonNotToSend(call, now)) return leased;
      return { ...leased, cause: null, attempts: call.attempts + 1, attempts_left: call.attempts_left - 1 };
    }
    case 'attempt':
      return afterAttempt(call, event, now);
    case 'cancel':
      if (call.state !== 'queued' || call.lease !== null) return undefined;
      return { ...call, state: call.doubted_at ? 'unknown' : 'failed', cause: 'cancelled' };
    case 'settle':
      return isInDoubtAsSeen(call, event) ? { ...call, state: event.state, cause: null } : undefined;
    case 'resend':
      if (!isInDoubtAsSeen(call, event)) return undefined;
      // Sending it again does not undo the doubt: a refusal now says nothing of the earlier attempt.
      return { ...call, ...newCallLife(now), attempts: call.attempts, doubted_at: now };
  }
}

function isInDoubtAsSeen({ state, attempts }: CallLife, seen: AsSeen): boolean {
  return state === 'unknown' && (seen.attempts ?? attempts) === attempts;
}

/** Asked of a call as it stood before its claim. The answer stands in for an attempt. */
export function reasonNotToSend(
  { lease, cause, doubted_at }: CallLife,
  now: Date,
): { readonly kind: 'uncertain' | 'refused'; readonly cause: string } | undefined {
  if (lease !== null) return { kind: 'uncertain', cause: cause ?? 'interrupted' };
  if (doubted_at && now.getTime() - doubted_at.getTime() > maxDoubtMs)
    return { kind: 'refused', cause: 'too_late_to_repeat' };
  return undefined;
}

function afterAttempt<Call extends CallLife>(call: Call, attempt: AttemptEnded, now: Date): Call | undefined {
  const { outcome, cause, idempotent } = attempt;
  const ended = { ...call, ...unleased, cause };
  // A success is true however late it comes, as from a sender that was taken for dead.
  if (outcome === 'succeeded') return isOpen(call.state) ? { ...ended, state: 'succeeded' } : undefined;
  if (call.state !== 'queued' || call.lease !== attempt.lease) return undefined;

  // After an attempt that may have happened, an error may only mean that the work is done, or is under way.
  if (outcome === 'declined' && !call.doubted_at)
    return { ...ended, doubted_at: call.due_at, state: 'failed' };

  const doubted_at = call.doubted_at ?? (outcome === 'uncertain' ? call.due_at : null);
  const isRepeatable = outcome === 'not_sent' || (outcome !== 'refused' && idempotent);
  if (isRepeatable && call.attempts_left > 0)
    return { ...ended, doubted_at, due_at: new Date(now.getTime() + attempt.retryDelayMs) };
  return { ...ended, doubted_at, state: doubted_at ? 'unknown' : 'failed' };
}

/** It may yet change the other system, or may have done so unseen. */
export function isOpen(state: DrawingState): boolean {
  return state === 'queued' || state === 'unknown';
}

/** It was declined. A person who settles a call as failed ends the doubt, and leaves it no cause. */
export function mayHaveActed({ state, cause, doubted_at }: CallLife): boolean {
  return state === 'failed' && doubted_at !== null && cause !== null;
}

/** A call's state, where one that has failed but may have acted is `declined`. */
export type DrawingState = CallState | 'declined';

/** What becomes of a decision's draws, given the states of all its calls and whether it wrote nothing. */
export function fateOfDraws(
  states: readonly DrawingState[],
  onlyCalls: boolean,
): 'undecided' | 'spent' | 'given_back' | 'for_a_person' {
  if (states.some(isOpen)) return 'undecided';
  if (states.includes('declined')) return 'for_a_person';
  if (!states.includes('failed')) return 'spent';
  return onlyCalls && !states.includes('succeeded') ? 'given_back' : 'for_a_person';
}
