import { canonicalText } from '../../expression/canonical.js';
import type { Expression } from '../../expression/expression.js';
import type { ActionEffect, NamedAction } from '../../contract/contract.js';
import { quoted } from '../../contract/wording.js';
import { asCreate, callEntity } from '../reach/action-paths.js';
import { Inliner } from '../reach/inline.js';
import { loosenedConnections } from './loosened-connector.js';
import { loosenedRules } from './loosened-rules.js';
import { toldBy } from '../../contract/template.js';
import { freeVariables, membersRead } from '../../expression/walk.js';

/** What `next` cannot be shown to keep of `old`. Lets are compared where they are used, so their names do not matter. */
export function* loosenedAction(old: NamedAction, next: NamedAction): Generator<string> {
  yield* loosenedRules(callEntity(old), callEntity(next), ['create']);
  yield* loosenedConnections(old, next);
  yield* changedEffects(old, next, 'Effect');
  yield* changedEffects(old, next, 'Call');
  const toldBefore = factsToldBy(old);
  for (const part of factsToldBy(next))
    if (!toldBefore.has(part)) yield `Its messages or \`returns\` now tell the caller of ${quoted(part)}.`;
}

/** An answer shows only the records that a read grant opens anyway. But nothing else shows a fact. */
function factsToldBy(action: NamedAction): Set<string> {
  const inliner = new Inliner(action);
  const told = toldBy(action).map(({ node }) => inliner.inRule(node));
  const binds = action.input.boundFields.flatMap(({ bind }) => bind?.node ?? []);
  const nodes = told.length > 0 ? [...told, ...binds] : [];
  return new Set(
    action.facts.flatMap(({ name }) =>
      nodes.flatMap((node) => {
        const members = [...membersRead(node, name)].map((member) => `${name}.${member}`);
        return members.length === 0 && freeVariables(node).has(name) ? [name] : members;
      }),
    ),
  );
}

function* changedEffects(old: NamedAction, next: NamedAction, kind: 'Effect' | 'Call'): Generator<string> {
  const listOf = ({ effects, calls }: NamedAction): readonly ActionEffect[] =>
    kind === 'Call' ? calls.map(asCreate) : effects;
  const [was, is] = [listOf(old), listOf(next)];
  const [before, after] = [effectTexts(old, was), effectTexts(next, is)];
  // Even one effect less can allow more: it may be the one that lowers a balance.
  for (let at = 0; at < Math.max(before.length, after.length); at++) {
    const effect = is[at] ?? was[at];
    if (!effect || before[at] === after[at]) continue;
    const change =
      at >= before.length
        ? 'is new'
        : at >= after.length
          ? 'is gone'
          : 'has changed, or a let that it reads has';
    const verb = kind === 'Call' ? 'to' : effect.operation;
    yield `${kind} ${String(at + 1)} (${verb} ${quoted(effect.entity)}) ${change}.`;
  }
}

function effectTexts(action: NamedAction, effects: readonly ActionEffect[]): string[] {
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
  return effects.map(({ operation, entity, target, set, unset, when, forEach, named }) =>
    JSON.stringify([
      [operation, entity, named, forEach?.as, unset.toSorted()],
      [target, when, forEach?.list].map(text),
      [...set].map(([name, { value, ifPresent }]) => [name, text(value), ifPresent]),
    ]),
  );
}
