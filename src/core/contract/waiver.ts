export const directions = ['up', 'down'] as const;

/** A number or a time rises or falls, a boolean turns true or false, and a list gains or loses items. */
export type WriteDirection = (typeof directions)[number];

/** One part of an `agent_writable` that names its actions, its direction or both. */
export interface Waiver {
  readonly reason: string;
  /** Sorted names in `Contract.actions`. Absent: every action. */
  readonly actions?: readonly string[];
  readonly direction?: WriteDirection;
}

export interface Waivable {
  /** Why an agent may write this although a rule relies on it. */
  readonly agentWritable?: string;
  /** Present if that is so only of some writes. No two name the same action. */
  readonly waivers?: readonly Waiver[];
}

export function waiverFor({ waivers }: Waivable, action: string): Waiver | undefined {
  return waivers?.find(({ actions }) => actions?.includes(action) ?? true);
}

/** Whether the write is spared the anchor check. A direction needs a value to start from, so it spares only updates. */
export function isWaived(target: Waivable, write: { action: string; operation: string }): boolean {
  if (!target.waivers) return target.agentWritable !== undefined;
  const waiver = waiverFor(target, write.action);
  return waiver !== undefined && (!waiver.direction || write.operation === 'update');
}

/** As in `only down, by book or upgrade`. */
export function describeWaiver({ actions, direction }: Omit<Waiver, 'reason'>): string {
  const by = actions && `by ${actions.join(' or ')}`;
  return actions || direction ? `only ${[direction, by].filter(Boolean).join(', ')}` : 'any write';
}
