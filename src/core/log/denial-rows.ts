import type { DecisionLeaf, LoggedFinding } from './leaf.js';

export type StoredDenial = Omit<LoggedFinding, 'message'> &
  Pick<
    DecisionLeaf,
    'decision' | 'at' | 'actor' | 'agent' | 'action' | 'contract' | 'trace_id' | 'dry_run'
  > & {
    readonly position: number;
    readonly ordinal: number;
  };

/** A row for each finding that denied, overrode, froze or was observed. */
export function denialRowsOf(leaf: DecisionLeaf, position: number): StoredDenial[] {
  const { decision, at, actor, agent, action, contract, trace_id, dry_run } = leaf;
  return leaf.findings
    .filter(({ effect }) => effect !== 'confirm')
    .map(({ stage, rule, field, effect, value_hash, value_masked }, ordinal) => {
      return {
        position,
        ordinal,
        decision,
        at,
        actor,
        agent,
        action,
        stage,
        rule,
        field,
        effect,
        value_hash,
        value_masked,
        contract,
        trace_id,
        dry_run,
      };
    });
}
