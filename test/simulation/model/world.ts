import type { Limit, Plan, Rule } from '../plan.js';

export interface Caller {
  kind: 'agent' | 'human' | 'service';
  name: string;
  roles: string[];
}

/** The fields of a budget, a spend or an action's input. Money is in cents. */
export interface Data {
  owner?: string;
  cap?: bigint;
  fee?: bigint;
  open?: boolean;
  budget?: string;
  amount?: bigint;
  payee?: string;
  status?: string;
  amounts?: bigint[];
  tip?: bigint;
  target?: string;
  extra?: bigint;
}

export interface Proposal {
  kind: 'propose';
  by: Caller;
  action: string;
  id?: string;
  input: Data;
  dryRun?: boolean;
  key?: string;
}

export type Request =
  | Proposal
  | { kind: 'review'; by: Caller; id: string; verdict: 'approve' | 'reject' }
  | { kind: 'expire'; id: string }
  /** A `user` of null means everybody's agents. */
  | { kind: 'freeze'; by: Caller; user: string | null; lift: boolean };

export interface Row {
  entity: string;
  id: string;
  version: number;
  data: Data;
}

export interface Hold {
  key: string;
  rule: Rule;
  /** In what capacity someone approved it. */
  approvedAs?: string;
}

export interface Held {
  proposal: Proposal;
  expiresMs: number;
  holds: Hold[];
  /** What must come out the same when it is decided again. */
  shown: unknown[];
}

/** An amount that one limit, known by its place in the plan, counted under one key. */
export interface Use {
  limit: number;
  key: string;
  atMs: number;
  amount: bigint;
}

/** Everything that the log's entries so far have left. Nothing is indexed or cached. */
export class World {
  /** By `<entity>/<id>`. */
  rows = new Map<string, Row>();
  /** By budget id. */
  drawn = new Map<string, bigint>();
  uses: Use[] = [];
  frozen = new Set<string | null>();
  held = new Map<string, Held>();
  rejected: Held[] = [];
  answered = new Map<string, { proposal: Proposal; decision: string }>();

  constructor(public plan: Plan) {}
}

/** A use that is exactly one window old has left it. */
export function usedOf(uses: Use[], { windowSeconds }: Limit, limit: number, key: string, nowMs: number) {
  return uses
    .filter((use) => use.limit === limit && use.key === key && nowMs - use.atMs < windowSeconds * 1000)
    .reduce((sum, use) => sum + use.amount, 0n);
}
