import type { Node } from '../../expression/node.js';
import { childrenOf, freeVariables } from '../../expression/walk.js';

/** A field of a record that is reached through a reference. */
export interface RecordRead {
  readonly entity: string;
  readonly field: string;
}

export interface Reads {
  /** With each stored reference on the way: `quote.customer.credit` reads two fields. */
  readonly others: readonly RecordRead[];
  /** The record's own fields that it names, bare or as `record.x`, and its other free variables. */
  readonly own: ReadonlySet<string>;
  /** Those that it reads as `old.x`. */
  readonly old: ReadonlySet<string>;
  /** Those of `own` and `old` that it uses other than to test for them or to read a field behind them. */
  readonly taken: ReadonlySet<string>;
}

/** What an expression reads of stored data. `fields` are those of the record that it is about. */
export function readsOf(root: Node, fields: ReadonlyMap<string, unknown>): Reads {
  const others: RecordRead[] = [];
  const [own, old, taken] = [new Set<string>(), new Set<string>(), new Set<string>()];
  const free = freeVariables(root);
  const note = (set: Set<string>, names: Iterable<string>, passedThrough: boolean): void => {
    for (const name of names) {
      set.add(name);
      if (!passedThrough) taken.add(name);
    }
  };
  const wholeRecord = (node: Node): Set<string> | undefined => {
    if (node.kind !== 'variable' || !free.has(node.name)) return undefined;
    return node.name === 'old' ? old : node.name === 'record' ? own : undefined;
  };

  const visit = (node: Node, passedThrough: boolean): void => {
    if (node.kind === 'has') {
      if (!wholeRecord(node.operand)) visit(node.operand, true);
    } else if (node.kind === 'variable') {
      const whole = wholeRecord(node);
      if (whole) note(whole, fields.keys(), false);
      else if (free.has(node.name)) note(own, [node.name], passedThrough);
    } else if (node.kind === 'select') {
      const { target, member } = node;
      const whole = wholeRecord(target);
      const entity = target.type.kind === 'record' && member !== 'id' ? target.type.entity : undefined;
      if (entity !== undefined) others.push({ entity, field: member });
      if (whole) note(whole, [member], passedThrough);
      else visit(target, entity !== undefined);
    } else {
      for (const child of childrenOf(node)) visit(child, false);
    }
  };
  visit(root, false);
  return { others, own, old, taken };
}
