import { maxWritesPerAction } from '../contract/bounds.js';
import { approvedVariable, type ActionEffect, type Entity, type NamedAction } from '../contract/contract.js';
import type { Context } from '../expression/expression.js';
import { isList, type Value } from '../expression/value.js';
import { attributeFindings } from './attribution.js';
import { Candidate } from './candidate.js';
import { checkChosenId } from './checks.js';
import type { Proposal } from './decision.js';
import type { Draft } from './draft.js';
import { remove, save } from './write.js';

/** One effect, for one item if it repeats. */
interface Step {
  readonly draft: Draft;
  readonly action: NamedAction;
  readonly effect: ActionEffect;
  readonly entity: Entity;
  readonly context: Context;
}

/** Adds the action's writes to the draft. One denial discards them all. */
export function runEffects(draft: Draft, action: NamedAction, before: Context, approved: boolean): void {
  const locals = new Map<string, Value>([[approvedVariable, approved]]);
  const context = draft.context((name) => locals.get(name) ?? before.variable(name));
  for (const effect of action.effects) {
    const entity = draft.contract.entities.get(effect.entity);
    const { forEach, named } = effect;
    const items = forEach ? forEach.list.evaluate(context) : [true];
    if (!entity || !isList(items)) {
      deny(draft, effect, 'could not be evaluated');
      return;
    }
    for (const item of items) {
      if (forEach) locals.set(forEach.as, item);
      const id = runStep({ draft, action, effect, entity, context });
      if (named && id !== undefined) locals.set(named, id);
      // A draft with needs is thrown away, and going on finds the other items' keys in the same round.
      if (!draft.reachesLimits && draft.needs.length === 0) return;
    }
    if (forEach) locals.delete(forEach.as);
  }
}

/** Returns the id of the record that it wrote. */
function runStep(step: Step): string | undefined {
  const { draft, action, effect, entity, context } = step;
  const applies = effect.when ? effect.when.evaluate(context) : true;
  if (applies === false) return undefined;
  const proposal = applies === true ? proposalOf(step) : undefined;
  const target = effect.operation === 'create' ? undefined : draft.record(entity.name, proposal?.id ?? '');
  if (!proposal || target === null) {
    deny(draft, effect, 'could not be evaluated');
    return undefined;
  }
  if (draft.writes.length >= maxWritesPerAction) {
    deny(draft, effect, `would pass the limit of ${maxWritesPerAction} writes for one action`);
    return undefined;
  }

  const first = draft.findings.length;
  const id = proposal.id ?? draft.newRecordId();
  if (!target && proposal.id !== undefined) checkChosenId(draft, entity, id);
  if (target && effect.operation === 'delete') remove(draft, entity, target);
  else save(new Candidate(draft, entity, id, target, { action, effect }), proposal);
  attributeFindings(draft, entity, first, `In the ${entity.name} that this would ${effect.operation}: `);
  return id;
}

/** What the effect asks for, in the form that a caller would. `undefined` if a part fails to evaluate. */
function proposalOf({ effect, context }: Step): Proposal | undefined {
  const id = effect.target?.evaluate(context);
  const values = [...effect.set]
    .filter(
      ([, { value, ifPresent }]) =>
        !ifPresent || [...value.variables].every((name) => context.variable(name) !== undefined),
    )
    .map(([name, { value }]) => [name, value.evaluate(context)] as const);
  if ((effect.target && typeof id !== 'string') || values.some(([, value]) => value === undefined))
    return undefined;
  const input = Object.fromEntries(values) as Proposal['input'];
  return { action: '', id: id as string | undefined, input, unset: effect.unset, dryRun: false };
}

function deny(draft: Draft, { operation, entity }: ActionEffect, cause: string): void {
  draft.deny('check', {
    rule: 'effect',
    field: null,
    message: `The effect that ${operation}s a ${entity} ${cause}.`,
  });
}
