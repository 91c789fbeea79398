import type { Rule } from '../plan.js';
import type { Data, Hold, Proposal, Row, Use, World } from './world.js';

const stages = ['authz', 'binding', 'shape', 'check', 'limit', 'approval'] as const;
type Stage = (typeof stages)[number];

export interface Write extends Row {
  operation: 'create' | 'update' | 'delete';
  before?: Data;
  /** The fields that the proposal or effect named. */
  given: string[];
  /** The effect added to the amount, whatever it was. */
  isRaise?: boolean;
}

/** One proposal, tried on copies of the world's records and totals. */
export class Trial {
  readonly rows: Map<string, Row>;
  readonly drawn: Map<string, bigint>;
  readonly writes: Write[] = [];
  readonly uses: Use[] = [];
  readonly holds: Hold[] = [];
  readonly findings: { stage: Stage; effect: string; rule: string }[] = [];
  /** An effect set a state to the value that it had. */
  repeatsMove = false;

  constructor(
    readonly world: World,
    readonly proposal: Proposal,
    readonly newId: (place: number) => string,
    readonly approved: Hold[] = [],
  ) {
    this.rows = new Map(world.rows);
    this.drawn = new Map(world.drawn);
  }

  get isAgent() {
    return this.proposal.by.kind === 'agent';
  }

  /** The record, if it exists and the proposer may read it. */
  visible(entity: string, id: string | undefined) {
    const row = this.rows.get(`${entity}/${id}`);
    const isOpen = !this.isAgent || (entity === 'budget' && this.world.plan.sharedBudgets);
    return isOpen || row?.data.owner === this.proposal.by.name ? row : undefined;
  }

  write(write: Write) {
    const { operation, entity, id, version, data } = write;
    this.writes.push(write);
    if (operation === 'delete') this.rows.delete(`${entity}/${id}`);
    else this.rows.set(`${entity}/${id}`, { entity, id, version, data });
  }

  deny(stage: Stage, rule: string) {
    this.findings.push({ stage, effect: 'deny', rule });
  }

  breach(stage: Stage, rule: Rule, key = rule.name) {
    if (rule.effect === 'confirm') {
      if (this.approved.some((hold) => hold.key === key && rule.approvers.includes(hold.approvedAs))) return;
      if (!this.holds.some((hold) => hold.key === key)) this.holds.push({ key, rule });
    }
    const effect = rule.effect === 'freeze' && this.proposal.dryRun ? 'deny' : rule.effect;
    this.findings.push({ stage, effect, rule: rule.name });
  }

  /** The first stage that denies, as an index, or -1. */
  get #deniedAt() {
    return stages.findIndex((stage) =>
      this.findings.some((each) => each.stage === stage && ['deny', 'freeze'].includes(each.effect)),
    );
  }

  get denied() {
    return this.#deniedAt >= 0;
  }

  /** A total that denies does not stop the rest, since the limits share its stage. */
  get stopped() {
    return this.denied && this.#deniedAt < stages.indexOf('limit');
  }

  /** A denial reports nothing of later stages, and no holds. */
  get reported(): string[] {
    const last = this.#deniedAt;
    return this.findings
      .filter(
        ({ stage, effect }) =>
          last < 0 || effect === 'override' || (effect !== 'confirm' && stages.indexOf(stage) <= last),
      )
      .map(({ effect, rule }) => `${effect} ${rule}`);
  }
}
