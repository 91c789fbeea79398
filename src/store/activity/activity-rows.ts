import { hash } from 'node:crypto';
import type { Decision } from '../../core/decision/decision.js';
import type { Request } from '../../core/decision/request.js';
import type { Commit } from '../transaction/commit.js';

type Proposer = Decision['proposer'];

interface Run {
  readonly proposer: Proposer;
  readonly userName: string | undefined;
  readonly position: number;
  readonly later: number[];
}

const ids = new WeakMap<Proposer, string>();

/** 64 bits of a hash of the leaf's own words, so that the migration could work it out for the entries before it. */
function callerId(proposer: Proposer): string {
  let id = ids.get(proposer);
  if (id === undefined) {
    const text = JSON.stringify({ actor: proposer.id, agent: proposer.agent, kind: proposer.kind });
    ids.set(
      proposer,
      (id = Buffer.from(hash('sha256', text.slice(1, -1)), 'hex')
        .readBigInt64BE()
        .toString()),
    );
  }
  return id;
}

/** Where each caller's decisions are in one batch. */
export class ActivityRows {
  readonly #runs = new Map<string, Run>();

  note({ proposer, review, held }: Decision, request: Request, position: number): void {
    const caller = callerId(proposer);
    const run = this.#runs.get(caller);
    if (run) run.later.push(position - run.position);
    else {
      const userName = (review ? held?.identity : request.identity)?.userName;
      this.#runs.set(caller, { proposer, userName, position, later: [] });
    }
  }

  addTo(rows: Commit): void {
    for (const [caller, { proposer, userName, position, later }] of this.#runs) {
      rows.add('activity', { caller, position, later: later.length > 0 ? later : null });
      const { id: actor, agent, kind } = proposer;
      rows.add('callers', { id: caller, actor, agent, kind, user_name: userName });
    }
  }
}
