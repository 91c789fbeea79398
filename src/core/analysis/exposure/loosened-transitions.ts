import type { Field, Move } from '../../contract/contract.js';
import { listed, quoted } from '../../contract/wording.js';
import { implies } from './implies.js';
import { isAsStrict } from './loosened-rules.js';

/** The first values and moves that these roles may have under `next`, and did not under `old`. */
export function* loosenedTransitions(old: Field, next: Field, roles: readonly string[]): Generator<string> {
  const [before, after] = [old.transitions, next.transitions];
  const name = quoted(old.name);
  if (!before) return;
  if (!after) {
    yield `${name} no longer has transitions.`;
    return;
  }
  const values = next.shape.type === 'enum' ? next.shape.values : [];
  const first = (after.initial ?? values).filter((value) => before.initial?.includes(value) === false);
  if (first.length > 0) yield `${name} can now start as ${listed(first)}.`;
  for (const move of after.moves) {
    const movers = roles.filter((role) => move.roles?.includes(role) ?? true);
    for (const from of move.from) {
      const opened = move.to.filter((to) => {
        const earlier = before.moves.filter((each) => each.from.includes(from) && each.to.includes(to));
        return to !== from && !movers.every((role) => earlier.some((each) => allows(each, move, role)));
      });
      if (opened.length > 0)
        yield `${name} can move from ${quoted(from)} to ${listed(opened)} where it could not.`;
    }
  }
}

function allows(old: Move, next: Move, role: string): boolean {
  return (
    (old.roles?.includes(role) ?? true) &&
    implies(next.when?.node, old.when?.node) &&
    (!old.approval || (!!next.approval && isAsStrict(next.approval, old.approval)))
  );
}
