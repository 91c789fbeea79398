import { canonicalText } from '../../expression/canonical.js';
import type { Expression } from '../../expression/expression.js';
import type { NamedAction } from '../contract.js';
import { quoted } from '../wording.js';
import { callEntity } from './action-paths.js';
import { Inliner } from './inline.js';
import { loosenedRules } from './loosened-rules.js';

/** What `next` cannot be shown to keep of `old`. Lets are compared where they are used, so their names do not matter. */
export function* loosenedAction(old: NamedAction, next: NamedAction): Generator<string> {
  yield* loosenedRules(callEntity(old), callEntity(next), ['create']);
  const [before, after] = [effectTexts(old), effectTexts(next)];
  // Even one effect less can allow more: it may be the one that lowers a balance.
  for (let at = 0; at < Math.max(before.length, after.length); at++) {
    const effect = next.effects[at] ?? old.effects[at];
    if (!effect || before[at] === after[at]) continue;
    const change =
      at >= before.length
        ? 'is new'
        : at >= after.length
          ? 'is gone'
          : 'has changed, or a let that it reads has';
    yield `Effect ${String(at + 1)} (${effect.operation} ${quoted(effect.entity)}) ${change}.`;
  }
}

function effectTexts(action: NamedAction): string[] {
  const inliner = new Inliner(action);
  // The same read gives the stored value through a let, and the latest one in the effect itself.
  const text = (expression: Expression | undefined): unknown =>
    expression && [
      canonicalText(inliner.inRule(expression.node)),
      [...expression.variables]
        .flatMap((name) => {
          const value = action.lets.get(name);
          return value ? canonicalText(inliner.inRule(value.node)) : [];
        })
        .sort(),
    ];
  return action.effects.map(({ operation, entity, target, set, unset, when, forEach, named }) =>
    JSON.stringify([
      [operation, entity, named, forEach?.as, unset.toSorted()],
      [target, when, forEach?.list].map(text),
      [...set].map(([name, { value, ifPresent }]) => [name, text(value), ifPresent]),
    ]),
  );
}
